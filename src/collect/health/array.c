/* An md array's state, members and progress. These files answer with a hung member too. */
#include <string.h>

#include "collect/block/stack.h"
#include "collect/health/source.h"
#include "util/number.h"
#include "util/text.h"

static bool read_member_state(const struct sysroot *root, const char *array, const char *member,
                              char *state, size_t size)
{
    char file[DEVICE_NAME_MAX + 16];
    text_format(file, sizeof file, "md/dev-%s/state", member);
    return sysfs_text(root, array, file, state, size);
}

static void name_faulty_members(const struct sysroot *root, const struct subject_row *subject,
                                struct condition_row *answer)
{
    char member[DEVICE_NAME_MAX];
    char state[128];
    for (const char *at = subject->parents; text_next_word(&at, ' ', member, sizeof member);)
        if (read_member_state(root, subject->device, member, state, sizeof state) &&
            text_has_word(state, ',', "faulty"))
            condition_say(answer, 0, "%s is faulty", member);
}

/* sync_completed is "DONE / ALL", or "none" or "delayed". */
static void take_progress(const struct sysroot *root, const char *array, const char *action,
                          struct condition_row *answer)
{
    char text[64];
    uint64_t done = 0;
    sysfs_text(root, array, "md/sync_completed", text, sizeof text);
    const char *at = text;
    const bool is_check = text_has_word("check repair", ' ', action);
    const char *work = text_equal(action, "recover") ? "recovery" : action;
    const double all = number_after(text, "/ ");
    if (!scan_u64(&at, &done) || !(all > 0)) {
        condition_say(answer, is_check ? HEALTH_CHECKING : HEALTH_REBUILDING,
                      "a %s is about to begin", work);
        return;
    }
    answer->rebuild_pct = rounded(1e4 * (double)done / all) / 100;
    condition_say(answer, is_check ? HEALTH_CHECKING : HEALTH_REBUILDING, "a %s is running", work);
    const double kib_s = sysfs_number(root, array, "md/sync_speed");
    if (kib_s > 0)
        text_append(answer->detail, sizeof answer->detail, " at %s, with %s to go",
                    say_speed(kib_s).text, say_seconds((all - (double)done) / 2 / kib_s).text);
}

/* An Intel RST or DDF container only holds arrays, and is inactive all its life. Its version is
 * "external:imsm", and that of an array in it "external:/md127/0", or with a dash for the slash. */
static bool is_container(const struct sysroot *root, const char *array)
{
    char version[64];
    sysfs_text(root, array, "md/metadata_version", version, sizeof version);
    const char *kind = text_after(version, "external:");
    return kind != NULL && kind[0] != '/' && kind[0] != '-';
}

/* array_state says "clean" while it is degraded or rebuilding. */
static bool ask_array(const struct sysroot *root, const struct subject_row *subject,
                      const struct condition_row *before, struct condition_row *answer)
{
    (void)before;
    const char *array = subject->device;
    char state[32];
    char action[32];
    if (!sysfs_text(root, array, "md/array_state", state, sizeof state))
        return false;
    if (is_container(root, array))
        return true;
    condition_add_health(answer, HEALTH_CHECKED);
    if (text_has_word("inactive broken", ' ', state))
        condition_say(answer, HEALTH_OFFLINE, "the array is %s", state);
    else if (text_equal(state, "readonly")) /* only a command makes it so, and no error */
        condition_say(answer, 0, "the array was set read-only");
    const double missing = sysfs_number(root, array, "md/degraded");
    if (missing > 0) {
        condition_say(answer, HEALTH_DEGRADED, "it lacks %.0f of its %s members", missing,
                      say_number(sysfs_number(root, array, "md/raid_disks")).text);
        name_faulty_members(root, subject, answer);
    }
    if (sysfs_text(root, array, "md/sync_action", action, sizeof action) &&
        !text_has_word("idle frozen", ' ', action))
        take_progress(root, array, action, answer);
    /* After a repair or a resync, the count is of what was put right. */
    char level[16];
    sysfs_text(root, array, "md/level", level, sizeof level);
    if (sysfs_text(root, array, "md/last_sync_action", action, sizeof action) &&
        text_equal(action, "check"))
        condition_say_mismatches(answer, level, sysfs_number(root, array, "md/mismatch_cnt"));
    return true;
}

static bool is_array(const struct subject_row *subject)
{
    return subject->type == TYPE_MD;
}

const struct condition_source source_array = {"array", NEED_FAULTS | NEED_HEALTH,
                                              .applies = is_array, .ask = ask_array};

static bool ask_member(const struct sysroot *root, const struct subject_row *subject,
                       const struct condition_row *before, struct condition_row *answer)
{
    (void)before;
    char state[128];
    char file[DEVICE_NAME_MAX + 16];
    if (!read_member_state(root, subject->array, subject->device, state, sizeof state))
        return true; /* it has just been removed, and may be back in a moment */
    text_format(file, sizeof file, "md/dev-%s/errors", subject->device);
    answer->suspect_count = sysfs_number(root, subject->array, file); /* reads that md has mended */
    condition_add_health(answer, HEALTH_CHECKED);
    if (text_has_word(state, ',', "faulty"))
        condition_say(answer, HEALTH_FAULTY, "%s has given it up", subject->array);
    else if (text_has_word(state, ',', "write_error"))
        condition_say(answer, HEALTH_WARNING, "a write of %s has failed on it", subject->array);
    return true;
}

static bool is_member(const struct subject_row *subject)
{
    return subject->array[0] != '\0';
}

const struct condition_source source_member = {"member", NEED_FAULTS | NEED_HEALTH,
                                               .applies = is_member, .ask = ask_member};
