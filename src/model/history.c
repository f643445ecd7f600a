#include <stdlib.h>

#include "model/history.h"

#define HISTORY_BYTES (16 * MIB)

/* The packed table follows it. */
struct shared_table {
    size_t users;
};

static const struct packed_table *packed_of(const struct shared_table *shared)
{
    return (const void *)(shared + 1);
}

static void empty_slot(struct history *history, uint64_t number)
{
    struct history_slot *slot = &history->slots[number % HISTORY_FRAMES];
    for (size_t i = 0; i < MOST_TABLES; i++) {
        struct shared_table *shared = slot->tables[i];
        slot->tables[i] = NULL;
        if (shared == NULL || --shared->users > 0)
            continue;
        history->bytes -= packed_of(shared)->size;
        free(shared);
    }
}

void history_drop_first(struct history *history)
{
    empty_slot(history, history->first++);
}

/* `before` is the same table in the frame before, or NULL. */
static struct shared_table *keep_table(struct history *history, const struct table *table,
                                       struct shared_table *before)
{
    struct buf *packed = &history->scratch;
    packed->length = 0;
    table_pack(table, packed);
    if (before != NULL && packed_of(before)->size == packed->length &&
        memcmp(packed_of(before), packed->bytes, packed->length) == 0) {
        before->users++;
        return before;
    }
    struct shared_table *shared = memory_new(1, sizeof *shared + packed->length);
    shared->users = 1;
    memcpy(shared + 1, packed->bytes, packed->length);
    history->bytes += packed->length;
    return shared;
}

void history_add(struct history *history, const struct frame *frame)
{
    if (history->end - history->first == HISTORY_FRAMES)
        history_drop_first(history);
    const struct history_slot *before =
        &history->slots[(history->end + HISTORY_FRAMES - 1) % HISTORY_FRAMES];
    struct history_slot *slot = &history->slots[history->end++ % HISTORY_FRAMES];
    slot->time = frame->time;
    slot->interval_s = frame->interval_s;
    for (size_t i = 0; i < frame->table_count; i++)
        if (frame->tables[i].state.collected)
            slot->tables[i] = keep_table(history, &frame->tables[i], before->tables[i]);
    while (history->bytes > HISTORY_BYTES && history->end - history->first > 2)
        history_drop_first(history);
}

void history_replace_last(struct history *history, const struct frame *frame)
{
    if (history->end > history->first)
        empty_slot(history, --history->end);
    history_add(history, frame);
}

void history_load(const struct history *history, uint64_t number, struct frame *frame)
{
    frame_reset(frame);
    if (number < history->first || number >= history->end)
        return;
    const struct history_slot *slot = &history->slots[number % HISTORY_FRAMES];
    frame->time = slot->time;
    frame->interval_s = slot->interval_s;
    for (size_t i = 0; i < MOST_TABLES; i++)
        if (slot->tables[i] != NULL)
            table_unpack(packed_of(slot->tables[i]), frame);
}

const struct packed_table *history_table(const struct history *history, uint64_t number,
                                         const struct schema *schema)
{
    if (number < history->first || number >= history->end)
        return NULL;
    const struct history_slot *slot = &history->slots[number % HISTORY_FRAMES];
    for (size_t i = 0; i < MOST_TABLES; i++)
        if (slot->tables[i] != NULL && packed_of(slot->tables[i])->schema == schema)
            return packed_of(slot->tables[i]);
    return NULL;
}

bool is_gap(struct timestamp before, struct timestamp after, double interval_s)
{
    /* The slack lets pass times that a spreadsheet has cut to whole seconds. */
    const double apart_s = seconds_of(after.ns - before.ns);
    const bool whole_seconds = before.ns % NS_PER_S == 0 && after.ns % NS_PER_S == 0;
    return apart_s < 0 || apart_s > 1.5 * interval_s + (whole_seconds ? 1 : 0.01);
}

bool history_gap_before(const struct history *history, uint64_t number)
{
    if (number <= history->first || number >= history->end)
        return false;
    const struct history_slot *slot = &history->slots[number % HISTORY_FRAMES];
    return is_gap(history->slots[(number - 1) % HISTORY_FRAMES].time, slot->time, slot->interval_s);
}

uint64_t history_number_at(const struct history *history, int64_t ns)
{
    uint64_t number = history->first;
    while (number + 1 < history->end && history_slot(history, number)->time.ns < ns)
        number++;
    return number;
}

void history_add_all(struct history *to, const struct history *from)
{
    struct frame frame = {0};
    if (to->first == to->end)
        to->first = to->end = from->first;
    for (uint64_t number = from->first; number < from->end; number++) {
        history_load(from, number, &frame);
        history_add(to, &frame);
    }
    frame_free(&frame);
}

void history_clear(struct history *history)
{
    while (history->first < history->end)
        history_drop_first(history);
    history->first = history->end = 0;
    buf_free(&history->scratch);
}
