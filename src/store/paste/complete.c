#include "store/paste/complete.h"

#include "store/disk_reader.h"
#include "util/text.h"

static void complete_requests(struct disk_row *row)
{
    double ops_s = UNKNOWN;
    double time_ms = 0;
    for (enum op op = 0; op < OP_KINDS; op++) {
        struct op_figures *each = &row->op[op];
        /* A time of 0 is either no request, or one too short for the digits. */
        each->ms = each->ms > 0 && each->per_s != 0 ? each->ms : UNKNOWN;
        /* Megabytes have too few digits for a light load. */
        if (each->kib_s == 0 && each->size_kib * each->per_s > 0)
            each->kib_s = each->size_kib * each->per_s;
        if (!(each->size_kib > 0) || each->per_s == 0)
            each->size_kib = ratio(each->kib_s, each->per_s);
        if (op == OP_FLUSH)
            continue;
        ops_s = add_known(ops_s, each->per_s);
        time_ms += each->per_s > 0 ? each->per_s * each->ms : 0;
    }
    if (!known(row->ops_s) && known(row->op[OP_READ].per_s + row->op[OP_WRITE].per_s))
        row->ops_s = ops_s;
    if (!known(row->kib_s))
        row->kib_s = row->op[OP_READ].kib_s + row->op[OP_WRITE].kib_s;
    if (!(row->op_ms > 0) || row->ops_s == 0)
        row->op_ms = time_ms > 0 && known(row->ops_s) ? time_ms / ops_s : UNKNOWN;
    if (row->busy_pct > 100)
        row->busy_pct = 100;
}

static enum state state_of(const struct frame *frame, const struct disk_row *row)
{
    if (frame->since_boot)
        return STATE_SINCE_BOOT;
    if (row->state != STATE_OK || row->ops_s != 0 || row->kib_s > 0 || !(row->busy_pct >= 90))
        return row->state;
    /* Some kernels call an idle device busy. A short interval proves no stall. */
    const bool has_queue = row->avg_queue >= 0.9 || row->queue >= 1;
    if (!has_queue)
        return STATE_SUSPECT;
    return frame->interval_s < 0.9 ? STATE_OK : STATE_STALLED;
}

static void guess_type(struct frame *frame, struct disk_row *row)
{
    char disk[DEVICE_NAME_MAX];
    row->type = disk_guess_type(frame, row->device);
    if (row->type == TYPE_PART && row->parents == NULL &&
        device_disk_of_partition(row->device, disk, &(bool){false}))
        row->parents = arena_keep(&frame->texts, disk);
    /* FreeBSD lists a disk again under each of its labels, such as gpt/data. */
    if (row->type == TYPE_DISK && strchr(row->device, '/') != NULL &&
        text_after(row->device, "cciss/") == NULL)
        row->type = TYPE_OTHER;
}

static double mean_of_both(double ms, double per_s, double other_ms, double other_per_s)
{
    if (!(per_s > 0) || !(other_per_s > 0))
        return per_s > 0 ? ms : other_ms;
    return (ms * per_s + other_ms * other_per_s) / (per_s + other_per_s);
}

static void add_to_total(struct disk_row *total, const struct disk_row *row)
{
    for (enum op op = 0; op < OP_KINDS; op++) {
        struct op_figures *sum = &total->op[op];
        sum->ms = mean_of_both(sum->ms, sum->per_s, row->op[op].ms, row->op[op].per_s);
        sum->per_s = add_known(sum->per_s, row->op[op].per_s);
        sum->kib_s = add_known(sum->kib_s, row->op[op].kib_s);
    }
    total->op_ms = mean_of_both(total->op_ms, total->ops_s, row->op_ms, row->ops_s);
    total->ops_s = add_known(total->ops_s, row->ops_s);
    total->kib_s = add_known(total->kib_s, row->kib_s);
    total->queue = add_known(total->queue, row->queue);
    total->avg_queue = add_known(total->avg_queue, row->avg_queue);
    total->busy_pct = max_known(total->busy_pct, row->busy_pct);
}

void paste_complete(struct frame *frame, const char *host)
{
    bool has_times = false;
    for (size_t i = 0; i < disk_count(frame); i++) {
        struct disk_row *row = disk_at(frame, i);
        has_times |= known(row->op_ms) || known(row->op[OP_READ].ms) ||
                     known(row->op[OP_WRITE].ms) || known(row->busy_pct);
        row->time = frame->time;
        row->interval_s = frame->interval_s;
        complete_requests(row);
        row->state = state_of(frame, row);
        if (row->type == TYPE_DISK)
            guess_type(frame, row);
    }
    frame->lacks_states = !has_times && disk_count(frame) > 0;
    frame_reindex(frame);
    if (frame_total(frame) != NULL)
        return;
    struct disk_row *total = frame_add(frame, "total", TYPE_TOTAL);
    total->state = frame->since_boot ? STATE_SINCE_BOOT : STATE_OK;
    total->host = arena_keep(&frame->texts, host);
    for (size_t i = 0; i + 1 < disk_count(frame); i++)
        if (disk_at(frame, i)->type == TYPE_DISK)
            add_to_total(total, disk_at(frame, i));
    complete_requests(total);
}
