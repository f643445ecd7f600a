#include <stdlib.h>

#include "model/shares.h"
#include "model/tables/procs.h"
#include "util/text.h"

#define SHARE(field, how, unit) \
    { \
        COLUMN_FIELD(struct share_row, field, how, unit, #field, 6, 0, "") \
    }

static const struct column columns[] = {
    SHARE(command, STORE_POINTER, UNIT_TEXT), SHARE(pid, STORE_NUMBER, UNIT_ID),
    SHARE(read_kib_s, STORE_NUMBER, UNIT_KIB_S), SHARE(write_kib_s, STORE_NUMBER, UNIT_KIB_S)};

const struct schema share_schema = {COLUMNS_OF(columns), .row_size = sizeof(struct share_row)};

struct share_row *shares_add(struct frame *frame, struct disk_row *disk)
{
    if (disk->share_count++ == 0)
        disk->first_share = frame_table(frame, &share_schema)->count;
    struct share_row *share = frame_add_row(frame, &share_schema);
    share->disk = disk;
    return share;
}

const struct share_row *share_of(const struct frame *frame, const struct disk_row *disk,
                                 size_t index)
{
    return table_row(frame_table(frame, &share_schema), disk->first_share + index);
}

struct process_name process_name_of(const char *command, double pid)
{
    struct process_name name = {""};
    if (known(pid))
        text_format(name.text, sizeof name.text, "%.64s[%.0f]", command, pid);
    else
        text_format(name.text, sizeof name.text, "%.64s[several]", command);
    return name;
}

struct walk {
    struct frame *frame;
    const struct process_row *process;
};

static bool add_share(void *context, const struct disk_row *disk)
{
    const struct walk *walk = context;
    const size_t index = (size_t)(disk - disk_at(walk->frame, 0));
    struct share_row *share = shares_add(walk->frame, disk_at(walk->frame, index));
    share->command = text_or(walk->process->command, "");
    share->pid = walk->process->pid;
    share->read_kib_s = or_zero(walk->process->read_kib_s);
    share->write_kib_s = process_kept_kib_s(walk->process);
    return true;
}

static int by_disk_and_program(const void *left, const void *right)
{
    const struct share_row *a = left;
    const struct share_row *b = right;
    if (a->disk != b->disk)
        return a->disk < b->disk ? -1 : 1;
    if (!text_equal(a->command, b->command))
        return strcmp(a->command, b->command);
    return (or_zero(a->pid) > or_zero(b->pid)) - (or_zero(a->pid) < or_zero(b->pid));
}

static int busier_first(const void *left, const void *right)
{
    const struct share_row *a = left;
    const struct share_row *b = right;
    const double difference = b->read_kib_s + b->write_kib_s - a->read_kib_s - a->write_kib_s;
    if (difference == 0)
        return by_disk_and_program(a, b);
    return difference > 0 ? 1 : -1;
}

/* Adds up the neighbours that are one process, or one program. Returns how many are left. */
static size_t fold(struct share_row *shares, size_t count, bool by_program)
{
    size_t last = 0;
    for (size_t i = 1; i < count; i++) {
        struct share_row *sum = &shares[last];
        const bool same_pid = shares[i].pid == sum->pid;
        if (!text_equal(shares[i].command, sum->command) || !(same_pid || by_program)) {
            shares[++last] = shares[i];
            continue;
        }
        sum->read_kib_s += shares[i].read_kib_s;
        sum->write_kib_s += shares[i].write_kib_s;
        sum->pid = same_pid ? sum->pid : UNKNOWN;
    }
    return last + 1;
}

static void arrange(struct table *table)
{
    struct share_row *shares = table->rows;
    const size_t count = table->count;
    if (count > 1)
        qsort(shares, count, sizeof *shares, by_disk_and_program);
    table->count = 0;
    for (size_t first = 0; first < count;) {
        struct disk_row *disk = shares[first].disk;
        struct share_row *own =
            memmove(shares + table->count, shares + first, disk->share_count * sizeof *shares);
        first += disk->share_count;
        disk->first_share = table->count;
        disk->share_count = fold(own, disk->share_count, false);
        /* If the log cannot name all, a program's are added up, or a hundred short runs would be
         * lost. */
        if (disk->share_count > NAMED_SHARES)
            disk->share_count = fold(own, disk->share_count, true);
        qsort(own, disk->share_count, sizeof *own, busier_first);
        table->count += disk->share_count;
    }
}

void shares_derive(struct frame *frame, const struct selection *selection)
{
    const struct table *processes = frame_table(frame, &process_schema);
    const struct disk_row *total = frame_total(frame);
    for (size_t i = 0; processes->state.fresh && i < processes->count; i++) {
        const struct process_row *process = table_row(processes, i);
        struct walk walk = {frame, process};
        if (!(process_storage_kib_s(process) > 0) ||
            text_equal(text_or(process->command, ""), REST_NAME))
            continue;
        const struct disk_row *used =
            process->traced ? frame_find(frame, text_or(process->device, "")) : NULL;
        if (used != NULL)
            frame_walk_down(frame, used, add_share, &walk);
        if (total != NULL &&
            selection_covers_user(selection, frame, process->command, process->device))
            add_share(&walk, total);
    }
    arrange(frame_open_table(frame, &share_schema));
}
