#include "store/paste/reading.h"

#include "util/text.h"

const struct column *paste_first_figure(const struct paste_header *header)
{
    for (size_t i = 0; i < header->count; i++)
        if (header->fields[i].column != NULL && header->fields[i].column->storage == STORE_NUMBER)
            return header->fields[i].column;
    return NULL;
}

void paste_begin_block(struct paste *paste, struct frame *frame, const char *program)
{
    struct paste_context *context = &paste->context;
    const bool is_iostat = text_equal(program, "iostat");
    if (paste->has_block)
        return;
    paste->has_block = true;
    paste->first_figure = paste_first_figure(&paste->header);
    frame->printed_by = program;
    frame->since_boot = is_iostat && context->is_at_start && !context->omits_boot;
    frame->may_be_since_boot = is_iostat && !context->is_at_start && context->count == 0;
    context->is_at_start = false;
}

void paste_add_row(struct frame *frame, const struct disk_row *row)
{
    struct disk_row *same = frame_find(frame, row->device);
    if (known(row->interval_s) && !known(frame->interval_s))
        frame->interval_s = row->interval_s;
    if (same == NULL && disk_count(frame) < MAX_DEVICES)
        same = frame_add(frame, row->device, TYPE_DISK);
    if (same != NULL)
        *same = *row;
}

struct disk_row paste_blank_row(struct frame *frame)
{
    struct disk_row row = *(const struct disk_row *)frame_open_table(frame, &disk_schema)->blank;
    row.interval_s = UNKNOWN;
    return row;
}

bool paste_take_stamp(struct paste *paste, const char *stamp)
{
    struct paste_context context = paste->context;
    if (!context_take_time(&context, stamp))
        return true;
    if (paste->has_block && paste->context.has_time && context.time.ns != paste->context.time.ns)
        return false;
    paste->context = context;
    return true;
}
