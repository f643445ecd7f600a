#include "model/tables/events.h"
#include "util/text.h"

#define EVENT(field, ...) COLUMN_FIELD(struct event_row, field, __VA_ARGS__)

static const struct column columns[] = {
    {TIME_COLUMN(struct event_row)},
    {INTERVAL_COLUMN(struct event_row)},
    {EVENT(kind, STORE_POINTER, UNIT_TEXT, "Kind", 5, 0, "mark, probe, lost, or a finding's kind")},
    {EVENT(device, STORE_POINTER, UNIT_TEXT, "Device", 6, 1, "A finding's device")},
    {EVENT(start, STORE_TIME, UNIT_TIME, "Start", 8, 1, "When it began")},
    {EVENT(end, STORE_TIME, UNIT_TIME, "End", 8, 2, "When it ended")},
    {EVENT(text, STORE_POINTER, UNIT_TEXT, "Text", 20, 0, "What happened")},
};

const struct schema event_schema = {COLUMNS_OF(columns), .name = "events",
                                    .row_size = sizeof(struct event_row)};
const struct schema why_note_schema = {COLUMNS_OF(columns), .row_size = sizeof(struct event_row)};

struct event_row *frame_add_event(struct frame *frame, const char *kind, const char *text)
{
    struct event_row *event = frame_add_row(frame, &event_schema);
    event->kind = arena_keep(&frame->texts, kind);
    event->text = arena_keep(&frame->texts, text);
    event->start = event->end = frame->time;
    return event;
}

bool event_is(const struct event_row *event, const char *kind)
{
    return text_equal(text_or(event->kind, ""), kind);
}

void events_set_notes_apart(struct frame *frame)
{
    if (frame_table(frame, &event_schema)->count == 0)
        return;
    struct table *events = frame_open_table(frame, &event_schema);
    struct event_row *rows = events->rows;
    size_t kept = 0;
    for (size_t i = 0; i < events->count; i++) {
        if (event_is(&rows[i], EVENT_OF_WHY))
            *(struct event_row *)frame_add_row(frame, &why_note_schema) = rows[i];
        else
            rows[kept++] = rows[i];
    }
    events->count = kept;
}
