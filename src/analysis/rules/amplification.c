/* The cache fetches several times what programs ask for. Page faults are no part of either figure,
 * so a scan of a mapped file never looks like waste. */
#include "analysis/rules/rule.h"
#include "util/text.h"

enum { ASKED, FETCHED, WINDOW };

#define LEAST_FACTOR 3.0
#define LEAST_KIB_S 512.0
/* Healthy read-ahead runs up to two windows ahead of its reader, so the waste must be far more. */
#define LEAST_WASTE_KIB (32.0 * 1024)
#define LEAST_WASTE_WINDOWS 4

static void look(struct rule_context *context, const struct frame *frame)
{
    for (size_t i = 0; i < disk_count(frame); i++) {
        const struct disk_row *row = disk_at(frame, i);
        if (!(row->asked_kib_s > 0) || row->type == TYPE_TOTAL)
            continue;
        /* A hole is fetched too, and costs the device nothing. */
        const bool wasteful =
            !(row->op[OP_READ].kib_s < LEAST_KIB_S) &&
            row->fetched_kib_s >= max_known(LEAST_KIB_S, LEAST_FACTOR * row->asked_kib_s);
        rule_report(
            context,
            &(struct match){
                row, wasteful, {row->asked_kib_s, row->fetched_kib_s, row->read_ahead_kib}, NULL});
    }
}

static bool is_confirmed(const struct episode *episode)
{
    const double *mean = episode->means;
    return mean[FETCHED] >= LEAST_FACTOR * mean[ASKED] &&
           (mean[FETCHED] - mean[ASKED]) * episode->length_s >=
               max_known(LEAST_WASTE_KIB, LEAST_WASTE_WINDOWS * mean[WINDOW]);
}

static void describe(const struct episode *episode, char *text, size_t size)
{
    const double *mean = episode->means;
    text_format(text, size,
                "%s fetched %.1f times what programs asked for (%s for %s, over %s): read-ahead",
                episode->device, mean[FETCHED] / mean[ASKED], say_speed(mean[FETCHED]).text,
                say_speed(mean[ASKED]).text, say_seconds(episode->length_s).text);
    if (known(mean[WINDOW]))
        text_append(text, size, " (%.0f kB)", mean[WINDOW]);
    text_append(text, size, " is wasted, so try a smaller read_ahead_kb");
}

const struct rule rule_amplification = {"amplification", READERS, 0, 3, look,
                                        is_confirmed,    describe};
