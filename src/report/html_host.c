/* Chooses the devices that get charts, and tells whose each finding is. */
#include <stdlib.h>

#include "report/html.h"

/* More than the usual number get charts only if they have findings. */
enum { USUAL_CHARTED = 12, MOST_CHARTED = 40, FEWEST_CHARTED = 2 };
/* Twice what a device's charts take at their coarsest, since the lists may take half the room. */
enum { ROOM_PER_DEVICE_BYTES = 36000 };

size_t html_period_count(const struct html_host *host)
{
    return host->summary->findings.count + host->summary->findings.worst_count;
}

bool html_is_finding(const struct html_host *host, size_t index)
{
    return index < host->summary->findings.count;
}

const struct finding *html_period_at(const struct html_host *host, size_t index)
{
    const struct findings *findings = &host->summary->findings;
    return html_is_finding(host, index) ? &findings->all[index]
                                        : &findings->worst[index - findings->count];
}

struct phrase html_period_label(const struct html_host *host, size_t index)
{
    if (html_is_finding(host, index))
        return say_id((double)index + 1);
    return (struct phrase){{(char)('A' + index - host->summary->findings.count)}};
}

size_t html_chart_index(const struct html_host *host, const struct device_summary *device)
{
    size_t index = 0;
    while (index < host->charted && host->devices.entries[index].row != device)
        index++;
    return index;
}

static bool has_place(const struct html_host *host, const struct device_summary *device)
{
    return html_chart_index(host, device) < host->charted;
}

static void give_place(struct html_host *host, const struct device_summary *device, size_t most)
{
    if (device == NULL || host->charted >= most || has_place(host, device))
        return;
    listing_add(&host->devices, device, 0);
    host->charted++;
}

static int moved_more_first(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    const double pairs[][2] = {{summary_moved_bytes(a->row), summary_moved_bytes(b->row)},
                               {b->arrival, a->arrival}};
    return larger_first(pairs, COUNT_OF(pairs));
}

static void order_devices(struct html_host *host, const struct listing *all)
{
    /* An axis of dates would have to invent them. */
    const bool has_dates = timestamp_has_date(host->summary->timeline.last);
    const size_t most =
        has_dates ? CLAMP(host->room_bytes / ROOM_PER_DEVICE_BYTES, FEWEST_CHARTED, MOST_CHARTED)
                  : 0;
    for (size_t i = 0; i < all->count; i++) {
        const struct device_summary *device = all->entries[i].row;
        if (device->type == TYPE_TOTAL)
            give_place(host, device, MIN(most, 1));
    }
    for (size_t i = 0; i < html_period_count(host); i++)
        give_place(host, host->owners[i], most);
    for (size_t i = 0; i < all->count; i++) {
        const struct device_summary *device = all->entries[i].row;
        const bool was_used =
            summary_moved_bytes(device) > 0 || device->peaks[PEAK_OPS_S].value > 0;
        if (device->is_charted && was_used)
            give_place(host, device, MIN(most, USUAL_CHARTED));
    }
    for (size_t i = 0; i < all->count; i++)
        if (!has_place(host, all->entries[i].row))
            listing_add(&host->devices, all->entries[i].row, 0);
}

static double weight_of(const struct finding *finding)
{
    return max_known(finding->lost_s, seconds_of(finding->end.ns - finding->start.ns));
}

static int worse_first(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    const double pairs[][2] = {{weight_of(a->row), weight_of(b->row)}, {b->arrival, a->arrival}};
    return larger_first(pairs, COUNT_OF(pairs));
}

/* The worst of each kind, and then the worst of all for as long as there is room. */
static void choose_findings(struct html_host *host)
{
    enum { ROOM_PCT = 22, MARKUP_BYTES = 600 };
    const struct findings *findings = &host->summary->findings;
    struct listing all = {0};
    size_t bytes = 0;
    size_t count = 0;
    host->is_listed = memory_new(findings->count + 1, sizeof(bool));
    listing_add_array(&all, findings->all, findings->count, sizeof *findings->all);
    if (all.count > 1)
        qsort(all.entries, all.count, sizeof *all.entries, worse_first);
    for (size_t pass = 0; pass < 2; pass++)
        for (uint32_t i = 0, kinds = 0; i < all.count; i++) {
            const struct finding *finding = all.entries[i].row;
            const bool has_room = count < MOST_ITEMS && bytes < host->room_bytes / 100 * ROOM_PCT;
            const bool is_wanted = pass == 0 ? (kinds & KIND_BIT(finding->kind)) == 0 : has_room;
            kinds |= KIND_BIT(finding->kind);
            if (!is_wanted || host->is_listed[finding - findings->all])
                continue;
            host->is_listed[finding - findings->all] = true;
            bytes += MARKUP_BYTES + strlen(finding->text);
            count++;
        }
    listing_free(&all);
}

void html_host_init(struct html_host *host, const struct summary *summary, size_t room_bytes)
{
    struct listing all = {0};
    *host = (struct html_host){.summary = summary, .room_bytes = room_bytes};
    host->owners = memory_new(html_period_count(host) + 1, sizeof(void *));
    for (size_t i = 0; i < html_period_count(host); i++)
        host->owners[i] = summary_device_of_finding(summary, html_period_at(host, i));
    choose_findings(host);
    summary_fill_listing(summary, &all);
    if (all.count > 1)
        qsort(all.entries, all.count, sizeof *all.entries, moved_more_first);
    order_devices(host, &all);
    listing_free(&all);
}

void html_host_free(struct html_host *host)
{
    listing_free(&host->devices);
    free(host->owners);
    free(host->is_listed);
}
