#include "ui/state/shown.h"

#include "util/text.h"
#include "views/selected_total.h"

#define JUDGED_S 10.0
enum { LEAST_FRAMES = 3 };

void shown_load(struct shown *shown)
{
    shown->history = shown->paused ? &shown->frozen : shown->data->history;
    shown->trends = shown->paused ? &shown->frozen_trends : shown->data->trends;
    if (!shown->paused)
        shown->number = shown->history->end - (shown->history->end > 0);
    history_load(shown->history, shown->number, &shown->frame);
}

void shown_play_on(struct shown *shown)
{
    shown->paused = false;
    history_clear(&shown->frozen);
    trends_clear(&shown->frozen_trends);
}

static bool holds(const struct history *history, int64_t ns)
{
    const struct history_slot *first = history_slot(history, history->first);
    return timestamp_minus(first->time, or_zero(first->interval_s)).ns <= ns &&
           history_slot(history, history->end - 1)->time.ns >= ns;
}

static void freeze(struct shown *shown)
{
    shown_play_on(shown);
    history_add_all(&shown->frozen, shown->data->history);
    trends_add_all(&shown->frozen_trends, shown->data->trends);
    shown->number = shown->frozen.end - 1;
    shown->paused = true;
}

bool shown_pause_at(struct shown *shown, int64_t ns)
{
    if (!shown->paused || !holds(&shown->frozen, ns)) {
        if (!holds(shown->data->history, ns))
            return false;
        freeze(shown);
    }
    shown->number = history_number_at(&shown->frozen, ns);
    return true;
}

int64_t shown_step(struct shown *shown, int samples)
{
    if (!shown->paused)
        freeze(shown);
    const struct history *live = shown->data->history;
    const struct history_slot now = *history_slot(&shown->frozen, shown->number);
    if (samples < 0 && shown->number == shown->frozen.first)
        return timestamp_minus(now.time, 1.5 * or_zero(now.interval_s)).ns - NS_PER_MS;
    if (samples <= 0 || shown->number + 1 < shown->frozen.end) {
        shown->number += samples;
        return 0;
    }
    const bool is_latest = now.time.ns >= history_slot(live, live->end - 1)->time.ns;
    return is_latest || shown_pause_at(shown, now.time.ns + NS_PER_MS) ? 0
                                                                       : now.time.ns + NS_PER_MS;
}

void shown_take_past(struct shown *shown, struct history *history, struct trends *trends,
                     int64_t ns)
{
    shown_play_on(shown);
    shown->frozen = *history;
    shown->frozen_trends = *trends;
    *history = (struct history){0};
    *trends = (struct trends){0};
    shown->paused = true;
    shown->number = history_number_at(&shown->frozen, ns);
}

size_t shown_finding_count(const struct shown *shown)
{
    const struct findings *earlier = shown->data->earlier_findings;
    return shown->data->findings->count + (earlier != NULL ? earlier->count : 0);
}

const struct finding *shown_finding(const struct shown *shown, size_t index)
{
    const size_t earlier = shown_finding_count(shown) - shown->data->findings->count;
    return index < earlier ? &shown->data->earlier_findings->all[index]
                           : &shown->data->findings->all[index - earlier];
}

uint64_t shown_first_judged(const struct shown *shown)
{
    const struct history *history = shown->history;
    double seconds = 0;
    uint64_t first = shown->number;
    for (; first > history->first && !history_gap_before(history, first); first--) {
        seconds += or_zero(history->slots[first % HISTORY_FRAMES].interval_s);
        if (seconds >= JUDGED_S - 0.05 && shown->number - first + 1 >= LEAST_FRAMES)
            break;
    }
    return first;
}

void shown_begin_listing(const struct shown *shown, struct listing *listing,
                         const struct schema *schema, const char *keys)
{
    listing->indented = NULL;
    listing->speeds = shown->choices->human ? SPEED_SCALED : SPEED_IN_KB;
    listing->count = listing->columns.count = 0;
    columns_pick(&listing->columns, schema, keys);
}

const struct disk_row *shown_device(const struct shown *shown, const char *device,
                                    struct disk_row *total)
{
    const struct disk_row *row = frame_find(&shown->frame, device);
    if (row == NULL || row->type != TYPE_TOTAL)
        return row;
    struct listing rows = {0};
    selected_total_fill(&shown->choices->selection, (struct arrangement){0}, &shown->frame, &rows,
                        total);
    row = rows.entries[rows.count - 1].row;
    listing_free(&rows);
    return row;
}

const char *shown_speed_unit(const struct shown *shown)
{
    return shown->choices->human ? "B/s" : "kB/s";
}

bool shown_selects_nothing(const struct shown *shown)
{
    for (size_t i = 0; i < disk_count(&shown->frame); i++) {
        const struct disk_row *row = disk_at(&shown->frame, i);
        if (row->type != TYPE_TOTAL && selection_covers(&shown->choices->selection, row))
            return false;
    }
    return selection_narrows(&shown->choices->selection);
}

bool shown_concerns(const struct shown *shown, const char *found_on, const char *device)
{
    if (text_equal(device, "total") || text_equal(found_on, "total") ||
        text_equal(found_on, device))
        return true;
    return frame_is_over(&shown->frame, device, found_on) ||
           frame_is_over(&shown->frame, found_on, device);
}
