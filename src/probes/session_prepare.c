/* Before the first step: opens the target, sizes the working set, says the plan, and fills the
 * file. */
#include <sys/utsname.h>

#include "probes/session.h"
#include "util/clock.h"
#include "util/text.h"
#include "util/worker.h"

/* Without --size, the scratch file is as large as the disk can write in this time. */
#define FILL_TIME_NS (2 * NS_PER_S)
#define LEAST_SCRATCH MIB

/* A probe that need not write only reads a file or a device, unless it is told to write. */
static uint32_t choose_write_pct(const struct session *session)
{
    const struct probe_request *request = &session->request;
    if (request->write)
        return ALL_WRITES;
    if (request->mix.is_given)
        return ALL_WRITES - request->mix.read_pct;
    if (session->target.kind != TARGET_DIRECTORY && !request->probe->about.writes)
        return 0;
    return request->probe->write_pct;
}

static bool overwrites(const struct session *session)
{
    return session->write_pct > 0 || session->request.probe->may_overwrite;
}

/* Such a filesystem frees an extent only when all of it has been overwritten. */
static bool may_take_twice(const struct session *session)
{
    return session->target.copies_on_write && overwrites(session);
}

static bool size_scratch(struct session *session, struct error *error)
{
    const struct target *target = &session->target;
    if (!room_find(&session->room, target, &session->verifier.devices.reached, error))
        return false;
    const struct reservoir *under = room_tightest(&session->room);
    const uint64_t copies = may_take_twice(session) ? 2 : 1;
    const uint64_t share = under != NULL ? reservoir_share(under) / copies : UINT64_MAX;
    const uint64_t room_bytes = target->free_bytes / copies;
    const uint64_t most_unasked = MIN(room_bytes / 2, share) / MIB * MIB;
    const uint64_t usual = CLAMP(session->request.probe->size_bytes, LEAST_SCRATCH, most_unasked);
    const uint64_t wanted = session->request.size_bytes;
    session->working_set_bytes = wanted > 0 ? wanted : usual;

    const struct phrase needed = say_bytes((double)session->working_set_bytes);
    /* Leave a little, for metadata and for whoever else writes here. */
    if (session->working_set_bytes >= room_bytes - room_bytes / 20)
        return fail(
            error, "too little free space in %s: the scratch file needs %s%s, and %s is %s; %s",
            target->path, needed.text, copies > 1 ? " and as much again for its overwrites" : "",
            say_bytes((double)target->free_bytes).text,
            target->under_quota ? "left of the quota" : "free",
            wanted > 0 ? "try a smaller --size" : "free some");
    if (under != NULL && session->working_set_bytes > share)
        return fail(error,
                    "too little room under %s: %s has %s free, of which a probe may take %s, and "
                    "the scratch file needs %s; %s",
                    target->path, under->words, say_bytes(under->free_bytes).text,
                    share > 0 ? say_bytes((double)share).text : "nothing", needed.text,
                    share >= LEAST_SCRATCH ? "try a smaller --size"
                                           : "name an existing file to read instead");
    return !overwrites(session) || room_watch(&session->room, error);
}

static bool size_existing(struct session *session, struct error *error)
{
    const struct probe_request *request = &session->request;
    const struct target *target = &session->target;
    if (session->write_pct > 0)
        return fail(error,
                    "%s%s writes, and dmon never writes to an existing file or device such as %s; "
                    "name a directory",
                    request->probe->about.name, request->write ? " --write" : "", target->path);
    /* Spreading direct reads over all of it is free, and keeps them out of a drive's cache. */
    const bool direct = request->mode == MODE_DIRECT && request->probe->ranges_widely;
    const uint64_t usual = direct ? UINT64_MAX : request->probe->size_bytes;
    session->working_set_bytes =
        MIN(target->length_bytes, request->size_bytes > 0 ? request->size_bytes : usual);
    if (request->size_bytes > target->length_bytes)
        probe_result_warn(&session->result, "the target has only %s, which is the working set",
                          say_bytes((double)target->length_bytes).text);
    return true;
}

/* Before anything is written, and again with the result of a probe that had a pool under it. */
static void say_who_keeps_space(struct session *session)
{
    const struct target *target = &session->target;
    const bool can_discard =
        sysfs_number(&target->root, target->disk, "queue/discard_max_bytes") > 0;
    for (size_t i = 0; i < session->room.count; i++) {
        const struct reservoir *under = &session->room.all[i];
        const bool for_good = under->is_snapshot || !can_discard;
        char words[256];
        if (target->discards && !for_good)
            continue;
        text_format(words, sizeof words, "%s, with %s free, keeps the space that the probe takes%s",
                    under->words, say_bytes(under->free_bytes).text,
                    for_good ? "" : " until fstrim is run");
        text_append(session->result.plan, sizeof session->result.plan, "; %s", words);
        if (under->file < 0)
            probe_result_warn(&session->result, "%s", words);
    }
}

static void announce(struct session *session)
{
    const struct probe_request *request = &session->request;
    const struct target *target = &session->target;
    char *plan = session->result.plan;
    const size_t size = sizeof session->result.plan;
    const struct phrase amount = say_bytes((double)session->working_set_bytes);
    text_format(plan, size, "%s on %s (%s%s%s): ", request->probe->about.name, target->path,
                text_or(session->result.device, "device unknown"),
                target->filesystem[0] != '\0' ? ", " : "", target->filesystem);
    const bool evicts = request->mode == MODE_COLD || request->probe->evicts;
    if (session->write_pct > 0 && request->probe->describe_writes != NULL)
        request->probe->describe_writes(session, plan, size);
    else if (target->kind == TARGET_DIRECTORY)
        text_append(plan, size, "writes %s%s of scratch data and %s",
                    request->size_bytes > 0 ? "" : "up to ", amount.text,
                    session->write_pct > 0 ? "rewrites it for as long as each step lasts"
                                           : "reads it");
    else
        text_append(plan, size, "reads %s of it and writes nothing%s", amount.text,
                    evicts ? "; it is dropped from the cache" : "");
    if (target->kind == TARGET_DIRECTORY && may_take_twice(session))
        text_append(plan, size, "; on %s overwritten data can take twice its size",
                    target->filesystem);
    text_append(plan, size, "%s%s", request->probe->also != NULL ? "; " : "",
                text_or(request->probe->also, ""));
    say_who_keeps_space(session);
    text_append(plan, size, ".");
}

static void describe_setup(struct session *session)
{
    struct probe_figures *setup = &session->result.setup;
    const struct target *target = &session->target;
    struct utsname system;
    char schedulers[128];
    sysfs_text(&target->root, target->disk, "queue/scheduler", schedulers, sizeof schedulers);
    char *bracket = strchr(schedulers, '[');
    char *chosen = bracket != NULL ? bracket + 1 : schedulers;
    chosen[strcspn(chosen, "]")] = '\0';
    probe_figure_set_text(setup, "kernel", uname(&system) == 0 ? system.release : "");
    probe_figure_set_text(setup, "filesystem", target->filesystem);
    probe_figure_set_text(setup, "scheduler", chosen);
    probe_figure_set(setup, "read_ahead_kib", target->read_ahead_kib);
    probe_figure_set(setup, "working_set_bytes", (double)session->working_set_bytes);
    probe_figure_set_text(setup, "engine", "");
    if ((session->request.probe->takes & TAKES_MIX) != 0)
        probe_figure_set(setup, "read_pct", ALL_WRITES - session->write_pct);
}

/* What the counters cannot verify on this target, and what may hold the probe back. */
static void warn_of_target(struct session *session)
{
    const struct device_sets *devices = &session->verifier.devices;
    struct probe_result *result = &session->result;
    if (devices->in_memory[0] != '\0')
        return;
    if (session->target.on_zfs && devices->sets[SET_OWN].count == 0)
        probe_result_warn(
            result,
            "no disk's counters can be had for this ZFS pool, so nothing vouches for the result");
    else if (session->target.on_zfs)
        probe_result_warn(result, "the device figures are the whole ZFS pool's, and others' load "
                                  "on that pool goes unnoticed");
    else if (devices->sets[SET_OWN].count == 0)
        probe_result_warn(result, "no device's counters can be had for this target, so only the "
                                  "probe's own vouch for the result");
    else if (devices->on_nfs)
        probe_result_warn(
            result,
            "the counters show that the NFS server was asked, which may answer from its memory");
    for (size_t i = 0; i < devices->limits.count; i++)
        probe_result_warn(result, "the probe runs under an I/O limit: %s",
                          devices->limits.all[i].text);
    if (devices->through_cache[0] != '\0')
        probe_result_warn(result,
                          "%s keeps its backing file in the page cache, so this may be the speed "
                          "of memory; see 'losetup --direct-io'",
                          devices->through_cache);
}

bool session_prepare(struct session *session, struct error *error)
{
    const struct probe_request *request = &session->request;
    struct target *target = &session->target;
    if (!target_open(target, request->target, error))
        return false;
    session->write_pct = choose_write_pct(session);
    verifier_init(&session->verifier, target);
    const bool has_scratch = target->kind == TARGET_DIRECTORY;
    const bool sized = has_scratch ? size_scratch(session, error) : size_existing(session, error);
    if (!sized)
        return false;
    text_copy_elided(session->result.device, sizeof session->result.device, target->devices);
    warn_of_target(session);
    announce(session);
    describe_setup(session);
    const bool fills =
        has_scratch && !(request->probe->starts_empty && session->write_pct == ALL_WRITES);
    session->result.activity_s = request->size_bytes > 0 ? 0 : seconds_of(FILL_TIME_NS);
    session_report(session, fills ? "filling the scratch file" : "starting");
    if (!fills)
        return true;
    const int64_t deadline_ns = request->size_bytes > 0 ? INT64_MAX : clock_now_ns() + FILL_TIME_NS;
    if (!target_fill(target, session->working_set_bytes, deadline_ns, request->seed, error))
        return false;
    session->working_set_bytes = target->length_bytes;
    probe_figure_set(&session->result.setup, "working_set_bytes",
                     (double)session->working_set_bytes);
    return !worker_cancelled;
}
