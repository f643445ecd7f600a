#include "loop/probe_menu.h"

#include <stdlib.h>

#include "util/text.h"

static void add_entry(struct probe_menu *menu, const struct probe *probe, bool write)
{
    if (menu->count == MOST_PROBES)
        return;
    const size_t at = menu->count++;
    struct probe_offer *offer = &menu->offers[at];
    menu->entries[at].probe = probe;
    menu->entries[at].write = write;
    *offer = (struct probe_offer){
        probe->about, probe->takes, probe == probe_default() && !write,
        .defaults = {probe->size_bytes, probe->time_ns, probe->blocks, probe->depths,
                     .mix = {probe->about.writes, ALL_WRITES - probe->write_pct}}};
    if (!write)
        return;
    text_format(menu->entries[at].name, PROBE_WORD, "%s-w", probe->about.name);
    offer->about = (struct probe_about){
        menu->entries[at].name, "The same probe with --write: writes in place of reads", true};
}

/* Each probe, and then once more each that can write instead of read. */
void probe_menu_make(struct probe_menu *menu)
{
    for (size_t i = 0; i < probe_count; i++)
        if ((probes[i]->takes & TAKES_INPUT) == 0) /* the screen has no way to name one */
            add_entry(menu, probes[i], false);
    for (size_t i = 0; i < probe_count; i++)
        if ((probes[i]->takes & TAKES_WRITE) != 0 && probes[i]->write_pct == 0)
            add_entry(menu, probes[i], true);
}

/* A run that was cut short is nothing to compare with. */
static void make_way(struct probe_offer *offer)
{
    if (offer->latest == NULL || offer->latest->failed) {
        free(offer->latest);
    } else {
        free(offer->previous);
        offer->previous = offer->latest;
    }
}

bool probe_menu_start(struct probe_menu *menu, size_t index, const char *target,
                      const struct probe_choices *choices, struct error *error)
{
    struct probe_offer *offer = &menu->offers[index];
    struct probe_request wanted = {.probe = menu->entries[index].probe,
                                   .write = menu->entries[index].write,
                                   .size_bytes = choices->size_bytes,
                                   .time_ns = choices->time_ns};
    text_copy(wanted.target, sizeof wanted.target, target);
    if ((offer->takes & TAKES_BLOCK) != 0)
        wanted.blocks = choices->blocks;
    if ((offer->takes & TAKES_DEPTH) != 0)
        wanted.depths = choices->depths;
    if ((offer->takes & TAKES_JOBS) != 0)
        wanted.jobs = choices->jobs;
    if ((offer->takes & TAKES_MIX) != 0)
        wanted.mix = choices->mix;
    if (probe_job_is_running(&menu->job))
        return fail(error, "A probe is running; Esc cancels it.");
    menu->job.result = NULL; /* its offer keeps it */
    if (!probe_job_start(&menu->job, &wanted, error))
        return false;
    make_way(offer);
    offer->latest = menu->job.result;
    return true;
}

void probe_menu_free(struct probe_menu *menu)
{
    for (size_t i = 0; i < menu->count; i++) {
        free(menu->offers[i].latest);
        free(menu->offers[i].previous);
    }
}
