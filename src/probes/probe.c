#include "probes/probe.h"

#include "util/text.h"

extern const struct probe probe_seqread, probe_latency, probe_overhead, probe_layers,
    probe_seqwrite, probe_metadata, probe_readahead, probe_queue, probe_checkup;

const struct probe *const probes[] = {
    &probe_seqread,  &probe_latency,   &probe_overhead, &probe_layers,  &probe_seqwrite,
    &probe_metadata, &probe_readahead, &probe_queue,    &probe_checkup,
};
const size_t probe_count = COUNT_OF(probes);

const char *const cache_mode_words[] = {"direct", "cold", "warm", "buffered", "", NULL};

const struct probe *probe_find(const char *name)
{
    for (size_t i = 0; i < probe_count; i++)
        if (text_equal(probes[i]->about.name, name))
            return probes[i];
    return NULL;
}

const struct probe *probe_default(void)
{
    return &probe_checkup;
}
