/* The cache fetches several times what programs ask for. Page faults are no part of either figure,
 * so a scan of a mapped file never looks like waste. */
#include "why/faults/rule.h"

enum { ASKED, FETCHED, WINDOW };

#define LEAST_FACTOR 3.0
#define LEAST_KIB_S 512.0
/* Healthy read-ahead runs up to two windows ahead of its reader, so the waste must be far more. */
#define LEAST_WASTE_KIB (32.0 * 1024)
#define LEAST_WASTE_WINDOWS 4
/* The kernel's default. A window that is no larger is cut to a quarter, in whole pages. */
#define USUAL_WINDOW_KIB 128.0

static void look(struct rule_context *context, const struct frame *frame)
{
    (void)frame;
    const struct disk_list rows = rule_rows(context);
    for (size_t i = 0; i < rows.count; i++) {
        const struct disk_row *row = rows.rows[i];
        if (!(row->asked_kib_s > 0))
            continue;
        /* A hole is fetched too, and costs the device nothing. */
        const bool wasteful =
            !(row->op[OP_READ].kib_s < LEAST_KIB_S) &&
            row->fetched_kib_s >= max_known(LEAST_KIB_S, LEAST_FACTOR * row->asked_kib_s);
        rule_report(context, &(struct match){row, wasteful,
                                             .figures = {row->asked_kib_s, row->fetched_kib_s,
                                                         row->read_ahead_kib}});
    }
}

static bool is_confirmed(const struct episode *episode)
{
    const double asked = episode_mean(episode, ASKED);
    const double fetched = episode_mean(episode, FETCHED);
    return fetched >= LEAST_FACTOR * asked &&
           (fetched - asked) * episode_length_s(episode) >=
               max_known(LEAST_WASTE_KIB, LEAST_WASTE_WINDOWS * episode_mean(episode, WINDOW));
}

static void describe(const struct subject *subject, struct draft *draft)
{
    const double *mean = subject->means;
    draft_say(draft,
              "%s fetched %.1f times what programs asked for (%s for %s, over %s), so read-ahead",
              subject->episode->device, mean[FETCHED] / mean[ASKED], say_speed(mean[FETCHED]).text,
              say_speed(mean[ASKED]).text, subject->length.text);
    if (known(mean[WINDOW]))
        draft_say(draft, " (%.0f kB)", mean[WINDOW]);
    draft_say(draft, " is wasted");
    const double window_kib = subject->episode->lasts[WINDOW];
    advise_read_ahead(draft, &subject->where, window_kib,
                      window_kib > USUAL_WINDOW_KIB ? USUAL_WINDOW_KIB
                                                    : floor(window_kib / 16) * 4);
}

const struct rule rule_amplification = {.pause_s = 3,
                                        .explains = KIND(thrashing) | SLOWNESS,
                                        .look = look,
                                        .is_confirmed = is_confirmed,
                                        .describe = describe,
                                        .suspicion = suspect_reader};
