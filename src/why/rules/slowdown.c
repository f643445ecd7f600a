/* The device takes many times longer than it did earlier, under like load. baseline.c compares. */
#include "why/rules/rule.h"

enum { NOW_MS, BEFORE_MS, NOW_OPS_S, BEFORE_OPS_S };

#define LEAST_SECONDS 2.4
/* Hiccups that recur are a tail. */
#define LEAST_STEADY_SHARE 0.7

static void look(struct rule_context *context, const struct frame *frame)
{
    const struct disk_list rows = rule_rows(context);
    for (size_t i = 0; i < rows.count; i++) {
        const struct disk_row *row = rows.rows[i];
        const struct past_load *faster = rule_comparison(context, row).faster;
        if (faster == NULL || !row_is_in_use(row) || !layer_takes_time(frame, row))
            continue;
        const struct load_shape now = row_shape(row);
        if (!layer_may_lack_cpu(frame, row, now.ms / now.depth))
            rule_report(context, &(struct match){row, true,
                                                 .figures = {now.ms, faster->shape.ms, now.ops_s,
                                                             faster->shape.ops_s}});
    }
}

static bool is_confirmed(const struct episode *episode)
{
    return episode->matched_s >= LEAST_SECONDS && episode->matches > 1 &&
           episode->matched_s >= LEAST_STEADY_SHARE * episode_length_s(episode);
}

static void describe(const struct subject *subject, struct draft *draft)
{
    const struct load_shape shape = load_shape(&subject->episode->load);
    const double *mean = subject->means;
    draft_say(
        draft,
        "%s has become slower. Since %s its %s of %s take %s, where like ones took %s, and it "
        "does %s a second after %s",
        subject->place, timestamp_clock(subject->episode->worse_since).text,
        say_requests(shape.read_share), say_bytes(shape.size_kib * 1024).text,
        say_ms(shape.ms).text, say_ms(mean[BEFORE_MS]).text, say_number(mean[NOW_OPS_S]).text,
        say_number(mean[BEFORE_OPS_S]).text);
    draft_say_layer(draft, subject);
    if (subject->episode->type == TYPE_NFS)
        draft_advise(draft, "check the server, and the network to it");
    else
        draft_advise(draft,
                     "check the drive's health and temperature; on a cloud volume, its burst "
                     "credit; on an SSD, whether its write cache is used up");
}

const struct rule rule_slowdown = {.pause_s = 5,
                                   .explains = KIND(writeback) | ANY_LIMIT,
                                   .look = look,
                                   .is_confirmed = is_confirmed,
                                   .describe = describe};
