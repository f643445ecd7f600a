/* The worker that counts each thread's time and I/O. It reads nothing of a process's memory and
 * opens none of its files, so it goes on while they hang. */
#include <inttypes.h>

#include "collect/files/held_files.h"
#include "collect/waits/ledger.h"
#include "model/tables/events.h"
#include "model/tables/procs.h"
#include "util/clock.h"
#include "util/text.h"

struct counter {
    struct census censuses[2];
    size_t turn;
    struct kernel_census *kernel; /* NULL where it is refused */
    enum census_level level;
    bool has_tried, owes_refusal;
    struct error refusal;
};

static enum census_level level_of(uint64_t needs)
{
    if ((needs & NEED_TIMED_WAITS) == 0)
        return CENSUS_LOOKS;
    return (needs & NEED_WAKERS) != 0 ? CENSUS_FOLLOWS_WAKERS : CENSUS_TIMES;
}

/* The iterator's ids would mean nothing in the /proc of another PID namespace. */
static void choose_source(struct counter *counter, enum census_level level)
{
    if (counter->has_tried && counter->level == level)
        return;
    kernel_census_close(counter->kernel);
    counter->kernel = NULL;
    counter->level = level;
    counter->has_tried = true;
    counter->censuses[counter->turn].timed = false; /* what the hooks had counted is gone */
    if (task_ids_are_own(file_finder_get()->proc))
        counter->kernel = kernel_census_open(level, &counter->refusal);
    else
        error_set(&counter->refusal, 0, false, "/proc is of another PID namespace");
    counter->owes_refusal = counter->kernel == NULL && level >= CENSUS_TIMES;
}

static void note_loss(struct frame *frame, uint64_t count, const char *what)
{
    char text[128];
    text_format(text, sizeof text, "%" PRIu64 " %s that a map had no room for", count, what);
    if (count > 0)
        frame_add_event(frame, "lost", text);
}

static void count(void *state, const struct collect_request *request, struct frame *frame)
{
    struct counter *counter = state;
    const enum census_level level = level_of(request->needs);
    choose_source(counter, level);
    const struct census *before = &counter->censuses[counter->turn];
    counter->turn ^= 1;
    struct census *now = &counter->censuses[counter->turn];
    now->task_count = now->wait_count = 0;
    now->lost_waits = now->lost_tasks = now->lost_files = 0;
    now->timed = now->partial = false;
    arena_reset(&now->texts);
    now->taken_ns = clock_now_ns();
    now->since_boot_ns = clock_read_ns(CLOCK_BOOTTIME);
    if (counter->kernel == NULL || !kernel_census_take(counter->kernel, now))
        proc_census_take(now);
    ledger_fill(now, before, request, frame);
    struct table *tables[] = {frame_open_table(frame, &wait_schema),
                              frame_open_table(frame, &counted_schema)};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        tables[i]->state.partial = now->partial;
        tables[i]->state.fresh = known(frame->interval_s);
    }
    note_loss(frame, now->lost_waits, "waits, counted as unknown,");
    note_loss(frame, now->lost_tasks, "threads");
    note_loss(frame, now->lost_files, "names of files");
    if (counter->owes_refusal && known(frame->interval_s)) {
        counter->owes_refusal = false;
        char text[sizeof counter->refusal.text + 40];
        text_format(text, sizeof text, "the timing of waits: %s", counter->refusal.text);
        frame_add_event(frame, "lost", text);
    }
}

const struct collector collector_waits = {"dmon-waits", &wait_schema, .hands_on = &counted_schema,
                                          .state_size = sizeof(struct counter), .collect = count};
