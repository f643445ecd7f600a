#include "views/process_groups.h"

#include "model/row_sum.h"
#include "util/text.h"

const char *const grouping_words[] = {"name", "user", "cgroup", NULL};

const struct column *grouping_column(enum grouping grouping)
{
    static const char *const keys[GROUPINGS] = {"pid", "command", "user", "cgroup"};
    return schema_find(&process_schema, keys[grouping]);
}

/* A traced process has a row for each device, and counts once. */
static double count_members(struct name_map *seen, const struct process_row *row)
{
    bool added = false;
    if (!known(row->pid))
        return or_zero(row->count);
    const struct phrase pid = say_id(row->pid);
    name_map_obtain(seen, pid.text, &added);
    return added;
}

static const char *join_devices(const char *devices, const char *more, struct arena *texts)
{
    char name[DEVICE_NAME_MAX];
    char all[512];
    while (text_next_word(&more, ' ', name, sizeof name)) {
        if (text_has_word(text_or(devices, ""), ' ', name) ||
            strlen(text_or(devices, "")) + strlen(name) + 2 > sizeof all)
            continue;
        text_format(all, sizeof all, "%s%s%s", text_or(devices, ""), devices != NULL ? " " : "",
                    name);
        devices = arena_keep(texts, all);
    }
    return devices;
}

/* What is left of the rows before one is joined to them. */
static void complete(struct process_row *group, const struct process_row *before,
                     const struct process_row *row, struct arena *texts)
{
    const bool is_busier = before->waiting_on == NULL || row->wait_pct > before->wait_pct;
    group->waiting_on =
        is_busier ? text_or(row->waiting_on, before->waiting_on) : before->waiting_on;
    group->idle_s = min_known(before->idle_s, row->idle_s);
    group->device = join_devices(before->device, row->device, texts);
}

void process_groups_make(struct listing *listing, enum grouping grouping, struct frame *groups)
{
    const struct column *column = grouping_column(grouping);
    struct name_map places = NAME_MAP_OF(size_t, NULL);
    struct name_map seen = {0};
    frame_reset(groups);
    struct table *table = frame_open_table(groups, &process_schema);
    for (size_t i = 0; i < listing->count; i++) {
        struct process_row row = *(const struct process_row *)listing->entries[i].row;
        if (grouping == GROUP_BY_NAME)
            row.command = process_program(&row);
        const char *key = text_or(column_value(column, &row).text, "");
        const size_t *place = name_map_find(&places, key);
        struct process_row before = {.idle_s = UNKNOWN};
        if (place != NULL)
            before = *(const struct process_row *)table_row(table, *place);
        struct process_row *group = row_fold(groups, &process_schema, &places, key, &row);
        group->count = before.count + count_members(&seen, &row);
        complete(group, &before, &row, &groups->texts);
    }
    name_map_clear(&places);
    name_map_clear(&seen);
    processes_sort(table);
    listing->count = 0;
    listing_add_array(listing, table->rows, table->count, sizeof(struct process_row));
}
