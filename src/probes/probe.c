#include "probes/probe.h"

#include "util/text.h"

#define EACH_PROBE(DO) \
    DO(seqread) \
    DO(latency) \
    DO(overhead) \
    DO(layers) \
    DO(seqwrite) \
    DO(metadata) \
    DO(readahead) DO(queue) DO(mixed) DO(commit) DO(sustain) DO(neighbour) DO(like) DO(checkup)

#define DECLARE(name) extern const struct probe probe_##name;
#define POINT_AT(name) &probe_##name,
EACH_PROBE(DECLARE)
const struct probe *const probes[] = {EACH_PROBE(POINT_AT)};
const size_t probe_count = COUNT_OF(probes);

const char *const cache_mode_words[] = {"direct", "cold", "warm", "buffered", "", NULL};

const struct probe *probe_find(const char *name)
{
    for (size_t i = 0; i < probe_count; i++)
        if (text_equal(probes[i]->about.name, name))
            return probes[i];
    return NULL;
}

void probe_add_summary_keys(const struct probe *probe, struct probe_figures *summary)
{
    char key[PROBE_WORD];
    for (const char *at = text_or(probe->summary_keys, "");
         text_next_word(&at, ',', key, sizeof key);)
        probe_figure_set(summary, key, UNKNOWN);
    for (const char *at = text_or(probe->later_keys, "");
         text_next_word(&at, ',', key, sizeof key);)
        probe_figure_set(summary, key, UNKNOWN)->came_later = true;
}

const struct probe *probe_default(void)
{
    return &probe_checkup;
}
