#include "report/hosts.h"

#include <stdlib.h>

#include "util/text.h"

double host_lost_s(const struct summary *host)
{
    double lost_s = 0;
    for (size_t i = 0; i < host->findings.count; i++)
        lost_s += host->findings.all[i].counts_samples ? 0 : host->findings.all[i].lost_s;
    return lost_s;
}

bool host_is_healthy(const struct summary *host)
{
    const bool was_judged = host->samples > 0 && !host->lacks_states;
    return was_judged && host->findings.count == 0 && !summary_has_unwell(host);
}

static int worse_first(const void *left, const void *right)
{
    const struct summary *a = *(const struct summary *const *)left;
    const struct summary *b = *(const struct summary *const *)right;
    const double keys[][2] = {{host_lost_s(a), host_lost_s(b)},
                              {host_is_healthy(b), host_is_healthy(a)},
                              {(double)b->place, (double)a->place}};
    return larger_first(keys, COUNT_OF(keys));
}

void hosts_rank(struct summary **hosts, size_t count)
{
    qsort(hosts, count, sizeof(void *), worse_first);
}

void host_add_line(struct buf *out, const struct summary *host)
{
    const struct findings *findings = &host->findings;
    const struct finding *worst = findings->all;
    if (findings->count == 0) {
        buf_add_text(out, summary_has_unwell(host) ? "no time lost, but a device is unwell"
                                                   : "its figures are too few to judge it by");
        return;
    }
    for (size_t i = 1; i < findings->count; i++)
        worst = findings->all[i].lost_s > worst->lost_s ? &findings->all[i] : worst;
    buf_printf(out, "%s lost: %s on ", say_seconds(host_lost_s(host)).text,
               kind_words[worst->kind]);
    text_add_visible(out, worst->device);
    buf_printf(out, " at %s", timestamp_plain(worst->start).text);
    if (findings->count > 1)
        buf_printf(out, ", and %zu more", findings->count - 1);
}
