#include "why/pasted.h"

#include "util/text.h"

struct disk_row pasted_row_to_judge(const struct disk_row *row)
{
    struct disk_row copy = *row;
    if (!known(row->interval_s) || row->time.ns >= NUMBERED_NS)
        copy.interval_s = 1;
    for (enum op op = OP_READ; op <= OP_WRITE; op++) {
        struct op_figures *each = &copy.op[op];
        if (!known(each->per_s))
            each->per_s = row->ops_s * ratio(each->kib_s, row->kib_s);
        if (!known(each->ms))
            each->ms = row->op_ms;
    }
    copy.queue = known(row->queue) ? row->queue : rounded(row->avg_queue);
    return copy;
}

const struct frame *pasted_frame_to_judge(const struct frame *frame, struct frame *copy)
{
    if (frame->printed_by == NULL)
        return frame;
    frame_reset(copy);
    copy->time = frame->time;
    copy->printed_by = frame->printed_by;
    copy->before_period = frame->before_period;
    copy->lacks_states = frame->lacks_states;
    for (size_t i = 0; i < disk_count(frame); i++) {
        const struct disk_row row = pasted_row_to_judge(disk_at(frame, i));
        *frame_add(copy, row.device, row.type) = row;
        copy->interval_s = row.interval_s;
    }
    return copy;
}

struct phrase say_length(struct timestamp end, double seconds)
{
    struct phrase length = say_seconds(seconds);
    if (end.ns >= NUMBERED_NS)
        text_format(length.text, sizeof length.text, "%.0f sample%s", seconds,
                    rounded(seconds) == 1 ? "" : "s");
    return length;
}
