/* reread FILE uniform|tiers|zipf|loop READS [SIZE_BYTES...]
 *
 * Reads single pages of the file in that pattern, without read-ahead. With sizes it reads nothing,
 * and prints as JSON the hits that the same reads have in an exact LRU cache that starts empty. */
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAGE = 4096 };

static void *must(void *memory)
{
    if (memory == NULL)
        abort();
    return memory;
}

static double chance(void)
{
    static unsigned short seed[3] = {1, 2, 3};
    return erand48(seed);
}

/* `harmonic` has the sums of 1/rank. Ranks are scattered over the file by a large prime. */
static uint32_t zipf_page(const double *harmonic, uint32_t pages)
{
    const double wanted = chance() * harmonic[pages - 1];
    uint32_t low = 0;
    for (uint32_t high = pages - 1; low < high;) {
        const uint32_t middle = (low + high) / 2;
        if (harmonic[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)(low * UINT64_C(1000003) % pages);
}

static uint32_t *make_trace(const char *pattern, uint32_t pages, uint32_t reads)
{
    uint32_t *trace = must(calloc(reads, sizeof *trace));
    double *harmonic = must(calloc(pages, sizeof *harmonic));
    for (uint32_t i = 0; i < pages; i++)
        harmonic[i] = (i > 0 ? harmonic[i - 1] : 0) + 1.0 / (i + 1);
    for (uint32_t i = 0; i < reads; i++) {
        if (strcmp(pattern, "uniform") == 0)
            trace[i] = (uint32_t)(chance() * pages);
        else if (strcmp(pattern, "tiers") == 0) /* 80% of the reads go to a tenth */
            trace[i] = (uint32_t)(chance() * pages / (chance() < 0.8 ? 10 : 1));
        else if (strcmp(pattern, "zipf") == 0)
            trace[i] = zipf_page(harmonic, pages);
        else
            trace[i] = i % pages;
    }
    free(harmonic);
    return trace;
}

/* The cache is the pages whose latest read is at `oldest` or after it. */
static double lru_hit_pct(const uint32_t *trace, uint32_t reads, uint32_t pages, uint64_t room)
{
    uint32_t *latest = must(calloc(pages, sizeof *latest)); /* plus one */
    uint32_t oldest = 0;
    uint64_t held = 0;
    uint64_t hits = 0;
    for (uint32_t i = 0; i < reads; i++) {
        const bool hit = latest[trace[i]] > oldest;
        hits += hit;
        held += !hit;
        latest[trace[i]] = i + 1;
        for (; held > room; oldest++)
            held -= latest[trace[oldest]] == oldest + 1;
    }
    free(latest);
    return 100.0 * (double)hits / reads;
}

int main(int argc, char **argv)
{
    static char buffer[PAGE];
    const int fd = argc >= 4 ? open(argv[1], O_RDONLY) : -1;
    const off_t size = lseek(fd, 0, SEEK_END);
    if (size < PAGE || posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM) != 0) {
        perror("reread");
        return 1;
    }
    const uint32_t pages = (uint32_t)(size / PAGE);
    const uint32_t reads = (uint32_t)strtoul(argv[3], NULL, 10);
    uint32_t *trace = make_trace(argv[2], pages, reads);
    bool failed = false;
    for (uint32_t i = 0; argc == 4 && i < reads && !failed; i++)
        failed = pread(fd, buffer, PAGE, (off_t)trace[i] * PAGE) != PAGE;
    for (int i = 4; i < argc; i++)
        printf("{\"cache_bytes\":%s,\"hit_pct\":%.1f}\n", argv[i],
               lru_hit_pct(trace, reads, pages, strtoull(argv[i], NULL, 10) / PAGE));
    free(trace);
    return failed;
}
