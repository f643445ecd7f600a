#include "model/history.h"

#include <stdlib.h>

#include "util/text.h"

#define HISTORY_BYTES (16 * MIB)

_Static_assert(ROW_FIGURES <= 64, "a packed row has one bit per figure");

/* A slot holds each row's offset, then the rows: this head, the texts, the other figures. */
struct packed_head {
    uint64_t known, nonzero;
    uint8_t type, state;
};

static const char *const *texts_of(const struct disk_row *row)
{
    return (const void *)((const char *)row + ROW_TEXTS_AT);
}

static void pack_row(struct buf *out, const struct disk_row *row)
{
    const double *figures = (const void *)((const char *)row + ROW_FIGURES_AT);
    struct packed_head head = {.type = (uint8_t)row->type, .state = (uint8_t)row->state};
    const size_t head_at = out->length;
    buf_repeat(out, 0, sizeof head);
    for (size_t i = 0; i < ROW_TEXTS; i++) {
        buf_add_text(out, text_or(texts_of(row)[i], ""));
        buf_add_char(out, '\0');
    }
    for (size_t i = 0; i < ROW_FIGURES; i++) {
        head.known |= (uint64_t)known(figures[i]) << i;
        if (known(figures[i]) && figures[i] != 0) {
            head.nonzero |= UINT64_C(1) << i;
            buf_add(out, &figures[i], sizeof figures[i]);
        }
    }
    memcpy(out->bytes + head_at, &head, sizeof head);
}

static const char *packed_row(const struct history_slot *slot, size_t index)
{
    uint32_t offset = 0;
    memcpy(&offset, slot->bytes + index * sizeof offset, sizeof offset);
    return slot->bytes + offset;
}

static void unpack_row(const struct history_slot *slot, size_t index, struct disk_row *row)
{
    const char **texts = (void *)((char *)row + ROW_TEXTS_AT);
    double *figures = (void *)((char *)row + ROW_FIGURES_AT);
    const char *at = packed_row(slot, index);
    struct packed_head head;
    memcpy(&head, at, sizeof head);
    at += sizeof head;
    row->time = slot->time;
    row->type = head.type;
    row->state = head.state;
    row->foreign = NULL;
    for (size_t i = 0; i < ROW_TEXTS; i++) {
        texts[i] = *at != '\0' || i == 0 ? at : NULL;
        at += *at != '\0' ? strlen(at) + 1 : 1;
    }
    for (size_t i = 0; i < ROW_FIGURES; i++) {
        figures[i] = head.known >> i & 1 ? 0 : UNKNOWN;
        if (head.nonzero >> i & 1) {
            memcpy(&figures[i], at, sizeof figures[i]);
            at += sizeof figures[i];
        }
    }
}

static void drop_oldest(struct history *history)
{
    struct history_slot *slot = &history->slots[history->first++ % HISTORY_FRAMES];
    history->bytes -= slot->capacity;
    free(slot->bytes);
    *slot = (struct history_slot){0};
}

void history_add(struct history *history, const struct frame *frame)
{
    if (history->end - history->first == HISTORY_FRAMES)
        history->first++; /* its memory serves the new frame */
    struct history_slot *slot = &history->slots[history->end++ % HISTORY_FRAMES];
    struct buf packed = {slot->bytes, 0, slot->capacity};
    buf_repeat(&packed, 0, frame->count * sizeof(uint32_t));
    for (size_t i = 0; i < frame->count; i++) {
        const uint32_t offset = (uint32_t)packed.length;
        memcpy(packed.bytes + i * sizeof offset, &offset, sizeof offset);
        pack_row(&packed, &frame->rows[i]);
    }
    history->bytes += packed.capacity - slot->capacity;
    *slot = (struct history_slot){frame->time, frame->interval_s, frame->count, packed.capacity,
                                  packed.bytes};
    while (history->bytes > HISTORY_BYTES && history->end - history->first > 2)
        drop_oldest(history);
}

void history_load(const struct history *history, uint64_t number, struct frame *frame)
{
    frame_reset(frame);
    if (number < history->first || number >= history->end)
        return;
    const struct history_slot *slot = &history->slots[number % HISTORY_FRAMES];
    frame->time = slot->time;
    frame->interval_s = slot->interval_s;
    for (size_t i = 0; i < slot->rows; i++)
        unpack_row(slot, i, ARRAY_PUSH(frame->rows, frame->count, frame->capacity));
}

bool history_row(const struct history *history, uint64_t number, const char *device, size_t *hint,
                 struct disk_row *row)
{
    if (number < history->first || number >= history->end)
        return false;
    const struct history_slot *slot = &history->slots[number % HISTORY_FRAMES];
    for (size_t tried = 0; tried < slot->rows; tried++) {
        const size_t index = (*hint + tried) % slot->rows;
        if (text_equal(packed_row(slot, index) + sizeof(struct packed_head), device)) {
            unpack_row(slot, index, row);
            *hint = index;
            return true;
        }
    }
    return false;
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

void history_copy(struct history *to, const struct history *from)
{
    *to = *from;
    for (uint64_t number = from->first; number < from->end; number++) {
        struct history_slot *slot = &to->slots[number % HISTORY_FRAMES];
        slot->bytes = memcpy(memory_new(slot->capacity, 1), slot->bytes, slot->capacity);
    }
}

void history_clear(struct history *history)
{
    while (history->first < history->end)
        drop_oldest(history);
    history->first = history->end = 0;
}
