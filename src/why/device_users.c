#include "why/device_users.h"

#include <stdlib.h>

#include "util/text.h"
#include "why/load.h"

/* A write is charged in whole folios, and a disk may drain it more slowly than it is made. */
#define LEAST_WRITTEN_SHARE 0.125

void device_users_begin(struct device_users *users, const struct frame *frame)
{
    users->frame = frame;
    users->is_ready = false;
}

struct adding {
    struct device_users *users;
    struct device_use use;
};

static bool add_to_list(void *context, const struct disk_row *row)
{
    const struct adding *adding = context;
    struct device_users *users = adding->users;
    struct use_list *list = &users->lists[row - disk_at(users->frame, 0)];
    struct device_use *use = arena_take(&users->uses, sizeof *use);
    *use = adding->use;
    use->next = list->first;
    list->first = use;
    return true;
}

static void add_use(struct device_users *users, const struct disk_row *row, struct device_use use)
{
    if (row != NULL)
        frame_walk_down(users->frame, row, add_to_list, &(struct adding){users, use});
}

typedef bool device_test(const struct disk_row *row, const struct process_row *process);

static bool could_hold_it(const struct disk_row *row, const struct process_row *process)
{
    (void)process;
    return row_is_in_use(row) || row_is_unwell(row);
}

static bool could_give_its_reads(const struct disk_row *row, const struct process_row *process)
{
    return process->read_kib_s > 0 && row->op[OP_READ].kib_s >= process->read_kib_s / 2;
}

static bool could_take_its_writes(const struct disk_row *row, const struct process_row *process)
{
    const double kib_s = max_known(process_kept_kib_s(process), process->owed_kib_s);
    const struct op_figures *writes = &row->op[OP_WRITE];
    return kib_s > 0 &&
           (writes->kib_s >= LEAST_WRITTEN_SHARE * kib_s || in_flight(writes) >= HELD_THREADS);
}

/* Of the devices on which it has files open, the one that passes; NULL if none or several do. */
static const struct disk_row *only_device(const struct frame *frame,
                                          const struct process_row *process, device_test *passes)
{
    const struct disk_row *found = NULL;
    char name[DEVICE_NAME_MAX];
    for (const char *at = text_or(process->device, "");
         text_next_word(&at, ' ', name, sizeof name);) {
        const struct disk_row *row = frame_find(frame, name);
        if (row == NULL || !passes(row, process))
            continue;
        if (found != NULL)
            return NULL;
        found = row;
    }
    return found;
}

/* Without tracing, its figures are of all its devices together. True if one could be told. */
static bool add_scanned(struct device_users *users, const struct process_row *process)
{
    const struct frame *frame = users->frame;
    const struct disk_row *read = only_device(frame, process, could_give_its_reads);
    const struct disk_row *written = only_device(frame, process, could_take_its_writes);
    add_use(users, read, (struct device_use){process, .reads = true, .writes = read == written});
    if (written != read)
        add_use(users, written, (struct device_use){process, .writes = true});
    if (read != NULL || written != NULL)
        return true;
    if (process->read_kib_s > 0 || (process->waiting_on == NULL && !(process->wait_pct > 0)))
        return false;
    const struct disk_row *holding = only_device(frame, process, could_hold_it);
    add_use(users, holding, (struct device_use){.process = process});
    return holding != NULL;
}

static void add_process(struct device_users *users, const struct process_row *process)
{
    const struct frame *frame = users->frame;
    const char *certain = process->traced ? process->device : process->waiting_device;
    const struct disk_row *row = certain != NULL ? frame_find(frame, certain) : NULL;
    if (row != NULL)
        add_use(users, row, (struct device_use){process, .reads = true, .writes = true});
    else if (process->traced || !add_scanned(users, process))
        add_use(users, frame_total(frame), (struct device_use){.process = process});
}

static void prepare(struct device_users *users)
{
    const struct frame *frame = users->frame;
    const struct table *processes = frame_current_table(frame, &process_schema);
    const struct table *files = frame_current_table(frame, &active_file_schema);
    users->is_ready = true;
    users->lists =
        memory_grow(users->lists, &users->capacity, disk_count(frame), sizeof *users->lists);
    memset(users->lists, 0, disk_count(frame) * sizeof *users->lists);
    arena_reset(&users->uses);
    /* From the last, so that each list has the busiest first. */
    for (size_t i = files->count; i-- > 0;) {
        const struct active_file_row *file = table_row(files, i);
        if (file->device != NULL)
            add_use(users, frame_find(frame, file->device), (struct device_use){.file = file});
    }
    for (size_t i = processes->count; i-- > 0;) {
        const struct process_row *process = table_row(processes, i);
        if (!process->own && known(process->pid) && process->command != NULL)
            add_process(users, process);
    }
}

const struct device_use *device_users_of(struct device_users *users, const struct disk_row *row)
{
    if (!users->is_ready)
        prepare(users);
    return users->lists[row - disk_at(users->frame, 0)].first;
}

void device_users_free(struct device_users *users)
{
    free(users->lists);
    arena_free(&users->uses);
    *users = (struct device_users){0};
}
