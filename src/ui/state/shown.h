/* The moment on the screen: the present, or while paused a place in a copy of the past. Panes draw
 * from this alone. */
#pragma once

#include "ui/state/choices.h"
#include "ui/state/data.h"
#include "ui/term/canvas.h"

struct shown {
    const struct ui_data *data;
    struct ui_choices *choices;
    struct area screen;
    struct frame frame;
    uint64_t number; /* of the frame, in the history */
    const struct history *history;
    const struct trends *trends;
    bool paused;
    struct history frozen;
    struct trends frozen_trends;
};

#define NOTHING_SELECTED "No device is selected, so there is no verdict; F clears a filter."

static inline bool shown_is_replay(const struct shown *shown)
{
    return shown->data->timeline != NULL;
}

static inline bool shown_is_past(const struct shown *shown)
{
    return shown_is_replay(shown) || shown->paused;
}

/* The screen has lines to spare for what 80x24 goes without. */
static inline bool shown_is_tall(const struct shown *shown)
{
    return shown->screen.height >= 30;
}

void shown_load(struct shown *shown);
/* Live: pauses, and moves one sample back, none or one on. Returns 0; or the time of that sample,
 * if only a recording can have it. */
int64_t shown_step(struct shown *shown, int samples);
/* Live: pauses at the sample that holds the time. False if the history begins later. */
bool shown_pause_at(struct shown *shown, int64_t ns);
/* Live: takes over samples from a recording, and pauses at the time. */
void shown_take_past(struct shown *shown, struct history *history, struct trends *trends,
                     int64_t ns);
void shown_play_on(struct shown *shown);

/* Those of the recording, and then those since dmon began. */
size_t shown_finding_count(const struct shown *shown);
const struct finding *shown_finding(const struct shown *shown, size_t index);

/* The first of the samples that the verdict is about: the last ten seconds, and at least three. */
uint64_t shown_first_judged(const struct shown *shown);
/* Empties the listing, and gives it these columns and the chosen unit of speed. */
void shown_begin_listing(const struct shown *shown, struct listing *listing,
                         const struct schema *schema, const char *keys);
/* The device's row, or NULL. That of `total` may be made in the caller's. */
const struct disk_row *shown_device(const struct shown *shown, const char *device,
                                    struct disk_row *total);
/* "kB/s", or what stands for it. */
const char *shown_speed_unit(const struct shown *shown);
/* So no verdict can be given. Idle devices that are hidden count as selected. */
bool shown_selects_nothing(const struct shown *shown);
/* Whether a finding on the first device bears on the second. */
bool shown_concerns(const struct shown *shown, const char *found_on, const char *device);
