#include "ui/state/waiting.h"

#include "model/tables/procs.h"

static struct frame sample;

/* NULL if the sample has no waits. The rows last until the next call. */
static const struct listing *list_waits(const struct shown *shown, uint64_t number)
{
    static struct listing waits;
    const struct view_filter filter = {&shown->choices->selection,
                                       .idle_too = shown->choices->idle_too};
    const struct schema *const needed[] = {&wait_schema, &disk_schema, &process_schema};
    const size_t count = selection_narrows(filter.selection) ? COUNT_OF(needed) : 1;
    if (history_table(shown->history, number, &wait_schema) == NULL)
        return NULL;
    frame_reset(&sample);
    for (size_t i = 0; i < count; i++)
        if (history_table(shown->history, number, needed[i]) != NULL)
            table_unpack(history_table(shown->history, number, needed[i]), &sample);
    waits.count = 0;
    views[view_named("waits")]->list(&filter, &sample, &waits);
    return &waits;
}

struct waiting waiting_read(const struct shown *shown)
{
    struct waiting waiting = {.is_exact = true};
    for (uint64_t number = shown_first_judged(shown); number <= shown->number; number++) {
        const struct listing *waits = list_waits(shown, number);
        if (waits == NULL)
            continue;
        const double interval_s = or_zero(history_slot(shown->history, number)->interval_s);
        waiting.seconds += interval_s;
        for (size_t i = 0; i < waits->count; i++) {
            struct wait_row wait = *(const struct wait_row *)waits->entries[i].row;
            wait.interval_s = interval_s;
            waiting.is_exact &= wait.exact;
            accounts_take_wait(&waiting.accounts, &sample, &wait);
        }
    }
    return waiting;
}

void waiting_threads(const struct waiting *waiting, const struct program_account *account,
                     double threads[WAIT_CLASSES])
{
    for (enum wait_class kind = 0; kind < WAIT_CLASSES; kind++)
        threads[kind] = account->seconds[kind] / waiting->seconds;
    threads[WAIT_OTHER] = 0;
    threads[WAIT_UNKNOWN] = account->blocked_s / waiting->seconds;
}

bool waiting_in_sample(const struct shown *shown, uint64_t number, double threads[WAIT_CLASSES])
{
    const struct listing *waits = list_waits(shown, number);
    memset(threads, 0, WAIT_CLASSES * sizeof *threads);
    for (size_t i = 0; waits != NULL && i < waits->count; i++)
        wait_add_if_held(waits->entries[i].row, threads);
    return waits != NULL;
}
