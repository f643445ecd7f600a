#include "collect/health/source.h"

#include <string.h>

#include "util/text.h"

#define SUBJECT(field, how, unit) COLUMN_FIELD(struct subject_row, field, how, unit, "", 0, 0, "")
#define ANSWER(field, how, unit) COLUMN_FIELD(struct condition_row, field, how, unit, "", 0, 0, "")
#define FIGURE(field) ANSWER(field, STORE_NUMBER, UNIT_MEAN)

// clang-format off
static const struct column subject_columns[] = {
    {SUBJECT(type, STORE_WORD, UNIT_TEXT), .words = device_type_words},
    {SUBJECT(device, STORE_CHARS, UNIT_TEXT)}, {SUBJECT(array, STORE_CHARS, UNIT_TEXT)},
    {SUBJECT(filesystem, STORE_CHARS, UNIT_TEXT)},
    {SUBJECT(parents, STORE_POINTER, UNIT_TEXT)}, {SUBJECT(mount, STORE_POINTER, UNIT_TEXT)},
    {SUBJECT(mount_id, STORE_NUMBER, UNIT_ID)}, {SUBJECT(mount_number, STORE_NUMBER, UNIT_ID)},
    {SUBJECT(meant_writable, STORE_FLAG, UNIT_FLAG)}, {SUBJECT(automounted, STORE_FLAG, UNIT_FLAG)},
    {SUBJECT(active, STORE_FLAG, UNIT_FLAG)}, {SUBJECT(stuck, STORE_FLAG, UNIT_FLAG)},
    {SUBJECT(renewed, STORE_FLAG, UNIT_FLAG)},
};

static const struct column condition_columns[] = {
    {ANSWER(device, STORE_CHARS, UNIT_TEXT)}, {ANSWER(source, STORE_CHARS, UNIT_TEXT)},
    {ANSWER(detail, STORE_CHARS, UNIT_TEXT)}, {ANSWER(unseen, STORE_CHARS, UNIT_TEXT)},
    {ANSWER(filesystem_id, STORE_CHARS, UNIT_TEXT)}, {ANSWER(deleted_files, STORE_CHARS, UNIT_TEXT)},
    {FIGURE(health)}, {FIGURE(late_s)},
    {FIGURE(space_used_pct)}, {FIGURE(space_free_kib)}, {FIGURE(inodes_used_pct)}, {FIGURE(pool_metadata_pct)},
    {FIGURE(rebuild_pct)}, {FIGURE(temperature_c)}, {FIGURE(wear_pct)}, {FIGURE(block_cache_dirty_kib)},
    {FIGURE(error_count)}, {FIGURE(hit_count)}, {FIGURE(miss_count)},
    {FIGURE(suspect_count)}, {FIGURE(searched_s)}, {FIGURE(counts_every_s)},
    {ANSWER(sees_all_failures, STORE_FLAG, UNIT_FLAG)},
};
// clang-format on

const struct schema subject_schema = {COLUMNS_OF(subject_columns),
                                      .row_size = sizeof(struct subject_row)};
const struct schema condition_schema = {COLUMNS_OF(condition_columns),
                                        .row_size = sizeof(struct condition_row)};

void condition_add_health(struct condition_row *answer, uint32_t health)
{
    answer->health = condition_health(answer) | health;
}

void condition_say(struct condition_row *answer, uint32_t health, const char *pattern, ...)
{
    char sentence[sizeof answer->detail];
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(sentence, sizeof sentence, pattern, arguments);
    va_end(arguments);
    text_append(answer->detail, sizeof answer->detail, "%s%s",
                answer->detail[0] != '\0' ? "; " : "", sentence);
    condition_add_health(answer, health);
}

/* The copies of a sound mirror differ where a page changed while it was written, as swap's do. */
void condition_say_mismatches(struct condition_row *answer, const char *level, double sectors)
{
    if (!(sectors > 0))
        return;
    if (text_after(level, "raid1") != NULL)
        condition_say(answer, 0, "its last check found %.0f sectors that differ, as a mirror's may",
                      sectors);
    else
        condition_say(answer, HEALTH_WARNING, "its last check found %.0f sectors with wrong parity",
                      sectors);
}

void condition_clear(struct condition_row *answer)
{
    memset(answer, 0, sizeof *answer);
    for (size_t i = 0; i < COUNT_OF(condition_columns); i++)
        if (condition_columns[i].storage == STORE_NUMBER)
            memcpy((char *)answer + condition_columns[i].offset, &(double){UNKNOWN},
                   sizeof(double));
}
