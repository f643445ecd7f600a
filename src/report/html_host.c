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
    const size_t most =
        CLAMP(host->room_bytes / ROOM_PER_DEVICE_BYTES, FEWEST_CHARTED, MOST_CHARTED);
    for (size_t i = 0; i < all->count; i++) {
        const struct device_summary *device = all->entries[i].row;
        if (device->type == TYPE_TOTAL)
            give_place(host, device, 1);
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

void html_host_init(struct html_host *host, const struct summary *summary, size_t room_bytes)
{
    struct listing all = {0};
    *host = (struct html_host){.summary = summary, .room_bytes = room_bytes};
    host->owners = memory_new(html_period_count(host) + 1, sizeof(void *));
    for (size_t i = 0; i < html_period_count(host); i++)
        host->owners[i] = summary_device_of_finding(summary, html_period_at(host, i));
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
}
