#include "collect/trace/read_samples.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "model/row_sum.h"

/* Nobody can buy more than so many times the memory that they have. */
enum { HORIZON_IN_MEMORIES = 16 };
/* The ring should be no more than half full at a sample. A record has a header of 8 bytes. */
enum { MOST_PER_SAMPLE = SAMPLE_RING_BYTES / (sizeof(struct sampled_read) + 8) / 2 };
enum { MOST_PER_SECOND = 50000 };

static const uint32_t only_entry = 0;

static int take_read(void *context, void *data, size_t size)
{
    (void)size;
    struct read_samples *reads = context;
    const struct sampled_read *read = data;
    reuse_take(reads->reuse, read->value, read->pages, read->sequential);
    /* Readers could otherwise keep the loop here. The rest waits for the next sample. */
    return ++reads->taken > 4 * MOST_PER_SAMPLE ? -EAGAIN : 0;
}

static bool tell_threshold(const struct read_samples *reads, const struct programs *programs)
{
    const uint64_t threshold = reuse_threshold(reads->reuse);
    return bpf_map_update_elem(programs_map(programs, "threshold"), &only_entry, &threshold,
                               BPF_ANY) == 0;
}

bool read_samples_open(struct read_samples *reads, const struct programs *programs, size_t cpus,
                       struct error *error)
{
    const uint64_t page_bytes = (uint64_t)getpagesize();
    if (!programs_see_reads(programs))
        return true;
    const long memory_pages = sysconf(_SC_PHYS_PAGES);
    reads->cpus = cpus;
    reads->per_cpu = memory_new(cpus, sizeof *reads->per_cpu);
    reads->reuse = reuse_new(page_bytes, HORIZON_IN_MEMORIES * page_bytes * (uint64_t)memory_pages);
    reads->ring = ring_buffer__new(programs_map(programs, "sampled_reads"), take_read, reads, NULL);
    if (memory_pages <= 0 || reads->ring == NULL || !tell_threshold(reads, programs))
        return fail_errno(error, errno, "cannot trace: the ring of sampled reads cannot be set up");
    return true;
}

static bool count_pages(struct read_samples *reads, const struct programs *programs,
                        struct read_pages *grown)
{
    struct read_pages now = {0};
    if (bpf_map_lookup_elem(programs_map(programs, "read_pages"), &only_entry, reads->per_cpu) != 0)
        return false;
    for (size_t cpu = 0; cpu < reads->cpus; cpu++) {
        now.pages += reads->per_cpu[cpu].pages;
        now.dropped += reads->per_cpu[cpu].dropped;
    }
    *grown =
        (struct read_pages){now.pages - reads->before.pages, now.dropped - reads->before.dropped};
    reads->before = now;
    return true;
}

static void estimate(struct read_samples *reads, struct frame *frame)
{
    const struct disk_row *total = frame_total(frame);
    struct curve_row *curve = &reads->curve;
    *curve = (struct curve_row){frame->time, frame->interval_s, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN,
                                UNKNOWN,     UNKNOWN,           UNKNOWN, UNKNOWN, UNKNOWN, NULL};
    /* The cache grows into free memory, so that is as good as cache. */
    if (total != NULL)
        curve->cache_bytes = 1024 * (total->machine.cached_kib + total->machine.free_kib);
    curve->missed_pct = 100 - hit_pct_of(reads->fetched_bytes, reads->asked_bytes);
    arena_reset(&reads->texts);
    reuse_estimate(reads->reuse, curve, &reads->texts);
}

static void publish(const struct curve_row *curve, struct frame *frame)
{
    struct disk_row *total = frame_total(frame);
    struct curve_row *row = frame_add_row(frame, &curve_schema);
    *row = *curve;
    row_copy_texts(&curve_schema, row, &frame->texts);
    if (total == NULL)
        return;
    const double wanted_bytes = curve_wanted_bytes(curve);
    total->machine.working_set_kib = rounded(curve->working_set_bytes / 1024);
    total->machine.wanted_cache_kib = rounded(wanted_bytes / 1024);
    total->machine.avoidable_miss_pct =
        wanted_bytes > 0 ? rounded(curve->enough_hit_pct - curve->hit_pct) : wanted_bytes;
}

bool read_samples_take(struct read_samples *reads, const struct trace_sample *sample,
                       double asked_bytes, double fetched_bytes)
{
    const double seconds = or_zero(sample->frame->interval_s);
    const bool follows = sample->request->follows;
    struct read_pages grown;
    if (reads->ring == NULL)
        return true;
    const double kept = follows ? 1 : reuse_age(reads->reuse, seconds);
    reads->asked_bytes = reads->asked_bytes * kept + asked_bytes;
    reads->fetched_bytes = reads->fetched_bytes * kept + fetched_bytes;
    reads->taken = 0;
    const int result = ring_buffer__consume(reads->ring);
    if ((result < 0 && result != -EAGAIN) || !count_pages(reads, sample->programs, &grown))
        return false;
    reuse_end_batch(reads->reuse, grown.dropped == 0 ? (double)grown.pages : UNKNOWN);
    const double load = (double)(reads->taken + grown.dropped) /
                        min_known(MOST_PER_SAMPLE, MOST_PER_SECOND * max_known(seconds, 0.1));
    if (load > 1)
        reuse_sample_less(reads->reuse, 0.8 / load);
    estimate(reads, sample->frame);
    if (!follows)
        publish(&reads->curve, sample->frame);
    return tell_threshold(reads, sample->programs);
}

void read_samples_close(struct read_samples *reads)
{
    ring_buffer__free(reads->ring);
    reuse_free(reads->reuse);
    free(reads->per_cpu);
    arena_free(&reads->texts);
}
