#include "formats/read/join_check.h"

#include <inttypes.h>
#include <stdlib.h>

#include "model/history.h"
#include "util/random.h"
#include "util/text.h"

/* The filter is asked only about a time that is covered already, so its false answers, 3% in a
 * month at 5 s, can cost samples only just after the clock was set back. */
enum { FILTER_BITS = 1 << 22, FILTER_PROBES = 2, MOST_SPANS = 128, NAMED_HOSTS = 8 };

struct span {
    int64_t first_ns, last_ns;
};

struct host_spans {
    struct span open, closed[MOST_SPANS];
    size_t count;
    int64_t covered_until_ns;
    uint32_t number; /* samples that come before any host is named are the first one's */
};

static uint64_t mix(uint64_t state, double figure)
{
    uint64_t bits = 0;
    memcpy(&bits, &figure, sizeof bits);
    return random_next(&state) ^ bits;
}

static uint64_t hash_of_time(const struct survey *survey, const struct frame *frame)
{
    return mix(mix((uint64_t)frame->time.ns, survey->current->number), 0);
}

static uint64_t hash_of_contents(const struct survey *survey, const struct frame *frame)
{
    const struct row *last = &frame->rows[frame->count - 1];
    const double figures[] = {or_zero(last->interval_s), or_zero(last->op[OP_READ].per_s),
                              or_zero(last->op[OP_WRITE].per_s), (double)frame->count};
    uint64_t state = hash_of_time(survey, frame);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        state = mix(state, figures[i]);
    return state;
}

/* Adds the hash to the filter, and says whether it was there. */
static bool remember(struct survey *survey, uint64_t state)
{
    if (survey->seen == NULL)
        survey->seen = memory_new(FILTER_BITS / 8, 1);
    bool there = true;
    for (int i = 0; i < FILTER_PROBES; i++) {
        const uint64_t bit = random_next(&state) % FILTER_BITS;
        const uint8_t mask = (uint8_t)(1U << bit % 8);
        there &= (survey->seen[bit / 8] & mask) != 0;
        survey->seen[bit / 8] |= mask;
    }
    return there;
}

static void close_span(struct host_spans *host)
{
    host->covered_until_ns = MAX(host->covered_until_ns, host->open.last_ns);
    if (host->count < MOST_SPANS) {
        host->closed[host->count++] = host->open;
        return;
    }
    struct span *last = &host->closed[MOST_SPANS - 1];
    *last = (struct span){MIN(last->first_ns, host->open.first_ns),
                          MAX(last->last_ns, host->open.last_ns)};
}

/* Samples can share a time that a spreadsheet has cut to the second or the minute. */
static bool has_time_of_its_own(const struct frame *frame)
{
    if (frame->time.ns % (60 * NS_PER_S) == 0)
        return false;
    return frame->interval_s >= (frame->time.ns % NS_PER_S == 0 ? 1 : 0.01);
}

static void advance(struct host_spans *host, const struct frame *frame)
{
    const int64_t ns = frame->time.ns;
    const struct timestamp last = {host->open.last_ns, 0};
    const bool breaks =
        ns == last.ns ? has_time_of_its_own(frame) : is_gap(last, frame->time, frame->interval_s);
    if (last.ns != 0 && breaks)
        close_span(host);
    if (last.ns == 0 || breaks)
        host->open.first_ns = ns;
    host->open.last_ns = ns;
}

static bool is_covered(const struct host_spans *host, int64_t ns)
{
    for (size_t i = 0; ns <= host->covered_until_ns && i < host->count; i++)
        if (ns >= host->closed[i].first_ns && ns <= host->closed[i].last_ns)
            return true;
    return false;
}

static void turn_to_host(struct survey *survey, const char *name)
{
    bool added = false;
    const struct host_spans *unnamed = survey->named_hosts == 0 ? survey->current : NULL;
    survey->hosts.record_size = sizeof(struct host_spans);
    survey->current = registry_obtain(&survey->hosts, name, &added);
    if (!added || name[0] == '\0')
        return;
    if (unnamed != NULL)
        *survey->current = *unnamed;
    survey->current->number = survey->named_hosts++;
}

bool survey_take(struct survey *survey, const struct frame *frame)
{
    const struct row *total = frame_total(frame);
    const char *host = total != NULL ? total->host : NULL;
    if (survey->current == NULL || (host != NULL && survey->hosts.count <= MOST_HOSTS))
        turn_to_host(survey, text_or(host, ""));
    advance(survey->current, frame);
    const bool time_seen = remember(survey, hash_of_time(survey, frame));
    const bool seen = remember(survey, hash_of_contents(survey, frame)) && time_seen;
    if (!is_covered(survey->current, frame->time.ns))
        return false;
    survey->repeats += seen;
    survey->overlaps += !seen;
    /* Two recorders can agree on the second, but hardly on the millisecond. */
    survey->variants += !seen && time_seen && frame->time.ns % NS_PER_S != 0;
    return seen;
}

bool survey_found_extract(const struct survey *survey)
{
    return survey->variants > 1 && 2 * survey->variants > survey->overlaps;
}

const char *survey_host(const struct survey *survey)
{
    return survey->current != NULL ? registry_name(survey->current) : "";
}

static void add_hosts(const struct survey *survey, struct buf *out)
{
    struct buf names = {0};
    size_t count = 0;
    for (size_t i = 0; i < survey->hosts.count; i++) {
        const char *name = registry_name(registry_at(&survey->hosts, i));
        if (name[0] == '\0' || ++count > NAMED_HOSTS)
            continue;
        buf_separate(&names, ", ");
        text_add_visible(&names, name);
    }
    if (count > 1)
        buf_printf(out, "the samples are of %zu hosts, whose devices may share names: %s%s\n",
                   count, buf_text(&names), count > NAMED_HOSTS ? ", ..." : "");
    buf_free(&names);
}

void survey_add_warnings(const struct survey *survey, bool drops_repeats, struct buf *out)
{
    add_hosts(survey, out);
    if (survey->repeats > 0)
        buf_printf(out, "%" PRIu64 " sample%s there twice, as where files were joined%s\n",
                   survey->repeats, survey->repeats == 1 ? " is" : "s are",
                   drops_repeats ? "; each counts once" : "");
    if (survey->overlaps > 0)
        buf_printf(out,
                   "%" PRIu64 " sample%s in a time that others cover, and both count: the clock "
                   "was set back, or there are two records of that time\n",
                   survey->overlaps, survey->overlaps == 1 ? " lies" : "s lie");
}

void survey_free(struct survey *survey)
{
    registry_clear(&survey->hosts);
    free(survey->seen);
    *survey = (struct survey){0};
}
