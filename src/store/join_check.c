#include "store/join_check.h"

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

static uint64_t hash_of_time(const struct join_check *joins, const struct frame *frame)
{
    return mix(mix((uint64_t)frame->time.ns, joins->current->number), 0);
}

static uint64_t hash_of_contents(const struct join_check *joins, const struct frame *frame)
{
    static const struct disk_row none; /* a recording may have lost its disks' file */
    const struct disk_row *last =
        disk_count(frame) > 0 ? disk_at(frame, disk_count(frame) - 1) : &none;
    const double figures[] = {or_zero(last->interval_s), or_zero(last->op[OP_READ].per_s),
                              or_zero(last->op[OP_WRITE].per_s), (double)disk_count(frame)};
    uint64_t state = hash_of_time(joins, frame);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        state = mix(state, figures[i]);
    return state;
}

/* Adds the hash to the filter, and says whether it was there. */
static bool remember(struct join_check *joins, uint64_t state)
{
    if (joins->seen == NULL)
        joins->seen = memory_new(FILTER_BITS / 8, 1);
    bool there = true;
    for (int i = 0; i < FILTER_PROBES; i++) {
        const uint64_t bit = random_next(&state) % FILTER_BITS;
        const uint8_t mask = (uint8_t)(1U << bit % 8);
        there &= (joins->seen[bit / 8] & mask) != 0;
        joins->seen[bit / 8] |= mask;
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

static void turn_to_host(struct join_check *joins, const char *name)
{
    bool added = false;
    const struct host_spans *unnamed = joins->named_hosts == 0 ? joins->current : NULL;
    joins->hosts.record_size = sizeof(struct host_spans);
    joins->current = name_map_obtain(&joins->hosts, name, &added);
    if (!added || name[0] == '\0')
        return;
    if (unnamed != NULL)
        *joins->current = *unnamed;
    joins->current->number = joins->named_hosts++;
}

bool join_check_take(struct join_check *joins, const struct frame *frame)
{
    const struct disk_row *total = frame_total(frame);
    const char *host = total != NULL ? total->host : NULL;
    if (joins->current == NULL || (host != NULL && joins->hosts.count <= MOST_HOSTS))
        turn_to_host(joins, text_or(host, ""));
    advance(joins->current, frame);
    const bool time_seen = remember(joins, hash_of_time(joins, frame));
    const bool seen = remember(joins, hash_of_contents(joins, frame)) && time_seen;
    if (!is_covered(joins->current, frame->time.ns))
        return false;
    joins->repeats += seen;
    joins->overlaps += !seen;
    /* Two recorders can agree on the second, but hardly on the millisecond. */
    joins->variants += !seen && time_seen && frame->time.ns % NS_PER_S != 0;
    return seen;
}

bool join_check_found_extract(const struct join_check *joins)
{
    return joins->variants > 1 && 2 * joins->variants > joins->overlaps;
}

const char *join_check_host(const struct join_check *joins)
{
    return joins->current != NULL ? name_map_name(joins->current) : "";
}

static void add_hosts(const struct join_check *joins, struct buf *out)
{
    struct buf names = {0};
    size_t count = 0;
    for (size_t i = 0; i < joins->hosts.count; i++) {
        const char *name = name_map_name(name_map_at(&joins->hosts, i));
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

void join_check_add_warnings(const struct join_check *joins, bool drops_repeats, struct buf *out)
{
    add_hosts(joins, out);
    if (joins->repeats > 0)
        buf_printf(out, "%" PRIu64 " sample%s there twice, as where files were joined%s\n",
                   joins->repeats, joins->repeats == 1 ? " is" : "s are",
                   drops_repeats ? "; each counts once" : "");
    if (joins->overlaps > 0)
        buf_printf(out,
                   "%" PRIu64 " sample%s in a time that others cover, and both count: the clock "
                   "was set back, or there are two records of that time\n",
                   joins->overlaps, joins->overlaps == 1 ? " lies" : "s lie");
}

void join_check_free(struct join_check *joins)
{
    name_map_clear(&joins->hosts);
    free(joins->seen);
    *joins = (struct join_check){0};
}
