/* Passes on the reads that touch a sampled page, for the cache's curve; see model/reuse.h. */
#pragma once

#include "collect/trace/common.bpf.h"

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, SAMPLE_RING_BYTES);
} sampled_reads SEC(".maps");
MAP(threshold, BPF_MAP_TYPE_ARRAY, __u32, __u64, 1, 0);
MAP(read_pages, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct read_pages, 1, 0);

/* A longer read is passed on untested. A disk or a CPU makes few of them. */
enum { MOST_TESTED_PAGES = 256 };

INLINE bool has_sampled_page(__u64 value, __u64 pages, __u64 limit)
{
    for (__u64 i = 0; i < MOST_TESTED_PAGES; i++, value += GOLDEN_STEP) {
        if (i == pages)
            return false;
        if (value < limit)
            return true;
    }
    return true;
}

/* `*next_page` follows this reader through this file. Small reads that go on in the same page are
 * one use of it, or a single pass would seem to have hits. */
INLINE void sample_read(__u64 file, __u64 first, __u64 last, __u64 *next_page)
{
    const __u64 *limit = bpf_map_lookup_elem(&threshold, &(__u32){0});
    struct read_pages *all = bpf_map_lookup_elem(&read_pages, &(__u32){0});
    if (first + 1 == *next_page)
        first++;
    if (!limit || !all || first > last)
        return;
    struct sampled_read read = {file + first * GOLDEN_STEP, last + 1 - first,
                                first == 0 || first == *next_page};
    *next_page = last + 1;
    if (has_sampled_page(read.value, read.pages, *limit) &&
        bpf_ringbuf_output(&sampled_reads, &read, sizeof read, BPF_RB_NO_WAKEUP) != 0)
        all->dropped++;
    all->pages += read.pages;
}
