#include "why/headroom.h"

#include "util/text.h"

/* Shares of the added reads by which the total rose. The rest was taken from the others. */
#define MOST_SATURATED_GAIN 0.35
#define LEAST_ROOMY_GAIN 0.6
/* A block that was never written may be answered at once, by a thin volume or an SSD. */
#define MOST_QUICKER_FACTOR 4.0
/* Moving so much takes a device about as long as one more request. */
#define KIB_PER_REQUEST 128.0

static double work_per_s(const struct load *load)
{
    const double requests = load->requests[OP_READ] + load->requests[OP_WRITE];
    return ratio(requests + load_moved_kib(load) / KIB_PER_REQUEST, load->seconds);
}

/* The variance of its samples' rates, as a share of their mean squared. */
static double relative_variance(const struct load *load)
{
    const double ops_s = load_shape(load).ops_s;
    return ratio(load->ops_squares / load->seconds, ops_s * ops_s) - 1;
}

static const char *doubt_about(const struct headroom_trial *trial, double gain, double added)
{
    const struct load_shape before = load_shape(&trial->before);
    const double added_share = added / work_per_s(&trial->before);
    if (!(added > 0) || !known(gain))
        return "none of them ended in time";
    if (relative_variance(&trial->before) >= added_share * added_share / 2 || gain < -1)
        return "the load itself varies as much";
    if (gain <= MOST_SATURATED_GAIN)
        return NULL;
    if (gain < LEAST_ROOMY_GAIN)
        return "it is near its limit, but not at it";
    if (before.read_share < 0.5)
        return "the load is writes, whose limit reads do not show";
    if (before.ms > MOST_QUICKER_FACTOR * trial->read_ms)
        return "they were far quicker than the load's, as reads of empty blocks are";
    return NULL;
}

void headroom_judge(struct headroom *headroom, const char *device,
                    const struct headroom_trial *trial)
{
    const double added = trial->reads_s * (1 + trial->read_kib / KIB_PER_REQUEST);
    const double gain = ratio(work_per_s(&trial->during) - work_per_s(&trial->before), added);
    const char *doubt = doubt_about(trial, gain, added);
    char *text = headroom->evidence;
    text_copy(headroom->device, sizeof headroom->device, device);
    text_format(text, sizeof headroom->evidence,
                "With %.0f more reads in flight, its total went from %s to %s ops/s", trial->depth,
                say_number(load_shape(&trial->before).ops_s).text,
                say_number(load_shape(&trial->during).ops_s).text);
    if (doubt != NULL) {
        headroom->found = HEADROOM_UNCLEAR;
        text_append(text, sizeof headroom->evidence, ", which decides nothing, since %s", doubt);
    } else if (gain <= MOST_SATURATED_GAIN) {
        headroom->found = HEADROOM_NONE;
        text_append(text, sizeof headroom->evidence, ", so more requests bring only more waiting");
    } else {
        headroom->found = HEADROOM_SOME;
        text_append(text, sizeof headroom->evidence, ", so it has more to give");
    }
}

static const char *const found_words[] = {"untried", "unclear", "none", "some"};

void headroom_add_text(struct buf *out, const struct headroom *headroom)
{
    buf_printf(out, "%s %s %s", headroom->device, found_words[headroom->found], headroom->evidence);
}

void headroom_from_text(struct headroom *headroom, const char *text)
{
    char found[16];
    *headroom = (struct headroom){.found = HEADROOM_UNTRIED};
    if (!text_next_word(&text, ' ', headroom->device, sizeof headroom->device) ||
        !text_next_word(&text, ' ', found, sizeof found))
        return;
    for (uint32_t i = 0; i < COUNT_OF(found_words); i++)
        if (text_equal(found, found_words[i]))
            headroom->found = i;
    text_copy(headroom->evidence, sizeof headroom->evidence, text + strspn(text, " "));
}
