/* The same data through each way of writing: what the program sees, and what the device pays. */
#include <errno.h>
#include <sys/stat.h>

#include "probes/session.h"

/* The synchronous ways come first: after bulk writes, btrfs's log tree is taller until its next
 * commit, and each sync costs twice what it would cost a program that only appends. */
enum { APPEND, OVERWRITE, FWRITE, WRITE, WRITE_SYNC, DIRECT, WAYS };

static const struct step ways[WAYS] = {
    [FWRITE] = {"fwrite", &engine_stdio, .mode = MODE_BUFFERED, .block_bytes = KIB,
                .appends = true},
    [WRITE] = {"write", &engine_plain, .mode = MODE_BUFFERED, .block_bytes = KIB, .appends = true},
    [WRITE_SYNC] = {"write-sync", &engine_plain, .mode = MODE_BUFFERED, .block_bytes = KIB,
                    .appends = true, .sync = SYNC_TIMED},
    [APPEND] = {"dsync-append", &engine_plain, .mode = MODE_BUFFERED, .block_bytes = KIB,
                .appends = true, .synchronous = true},
    [OVERWRITE] = {"dsync-overwrite", &engine_plain, .mode = MODE_BUFFERED, .block_bytes = KIB,
                   .synchronous = true},
    [DIRECT] = {"direct", &engine_plain, .mode = MODE_DIRECT, .block_bytes = MIB, .appends = true},
};

static const struct probe_row *run_way(struct session *session, size_t way)
{
    struct step step = ways[way];
    struct stat status;
    step.write_pct = ALL_WRITES;
    if (session->request.blocks.count > 0 && !step.synchronous)
        step.block_bytes = session_first_block(session);
    else if (way == DIRECT)
        step.block_bytes = MAX(MIN(MIB, session->working_set_bytes / (4 * KIB) * 4 * KIB), 4 * KIB);
    if (way == OVERWRITE) { /* over what the appends have left */
        if (fstat(session->target.fd, &status) != 0) {
            error_set(&session->result.error, errno, false, "cannot examine the scratch file in %s",
                      session->target.path);
            return NULL;
        }
        step.span_bytes = (uint64_t)status.st_size;
    }
    return driver_run(session, &step, NULL);
}

static double cost_of(const struct probe_row *row)
{
    return ratio(row->device_bytes, row->bytes);
}

static bool run(struct session *session)
{
    const struct probe_row *rows[WAYS];
    struct probe_figures *summary = &session->result.summary;
    session->result.planned_rows = WAYS;
    for (size_t way = 0; way < WAYS; way++) {
        rows[way] = run_way(session, way);
        if (rows[way] == NULL)
            return false;
    }
    probe_figure_set(summary, "peak_stable_kib_s",
                     max_known(rows[WRITE_SYNC]->stable_kib_s, rows[DIRECT]->stable_kib_s));
    probe_figure_set(summary, "append_amplification", cost_of(rows[APPEND]));
    session_say(session,
                "A buffered writer sees %s, but its data reaches stable storage at %s; direct "
                "writes go at %s.",
                say_speed(rows[WRITE]->kib_s).text, say_speed(rows[WRITE]->stable_kib_s).text,
                say_speed(rows[DIRECT]->stable_kib_s).text);
    session_say(session, "A synchronous 1 kB append takes %s, and an overwrite %s.",
                say_seconds(rows[APPEND]->mean_us / 1e6).text,
                say_seconds(rows[OVERWRITE]->mean_us / 1e6).text);
    if (known(cost_of(rows[APPEND])))
        session_say(session,
                    "The device writes %.1f times the data for those appends, %.1f times for the "
                    "overwrites, and %.1f times with one sync at the end.",
                    cost_of(rows[APPEND]), cost_of(rows[OVERWRITE]), cost_of(rows[WRITE_SYNC]));
    return true;
}

const struct probe probe_seqwrite = {
    .about = {"seqwrite", "Buffered, synced and direct writes, and what each costs the device",
              true},
    .takes = TAKES_BLOCK,
    .size_bytes = 32 * MIB,
    .time_ns = NS_PER_S,
    .write_pct = ALL_WRITES,
    .starts_empty = true,
    .columns = "step,block_bytes,kib_s,stable_kib_s,real_s,user_s,sys_s,amplification",
    .bar = "stable_kib_s",
    .summary_keys = "peak_stable_kib_s,append_amplification",
    .run = run,
};
