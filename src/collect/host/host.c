#include "collect/host/host.h"

#include <fcntl.h>
#include <libproc2/meminfo.h>
#include <unistd.h>

#include "util/io.h"
#include "util/text.h"

void host_open(struct host *host, const struct sysroot *root)
{
    *host = (struct host){
        .vmstat = openat(root->fd, "proc/vmstat", O_RDONLY | O_CLOEXEC),
        .pressure = openat(root->fd, "proc/pressure/io", O_RDONLY | O_CLOEXEC),
        .arcstats = openat(root->fd, "proc/spl/kstat/zfs/arcstats", O_RDONLY | O_CLOEXEC),
        .page_kib = (double)getpagesize() / 1024,
    };
    if (root->own && procps_meminfo_new(&host->meminfo) < 0)
        host->meminfo = NULL;
    io_read_line(root->fd, "proc/sys/kernel/hostname", host->name, sizeof host->name);
}

void host_close(struct host *host)
{
    io_close(&host->vmstat);
    io_close(&host->pressure);
    io_close(&host->arcstats);
    if (host->meminfo != NULL)
        procps_meminfo_unref(&host->meminfo);
    buf_free(&host->text);
}

static const char *next_line(const char *line)
{
    line = strchrnul(line, '\n');
    return line + (*line == '\n');
}

static double number_at(const char *text)
{
    uint64_t value = 0;
    return text != NULL && scan_u64(&text, &value) ? (double)value : UNKNOWN;
}

void host_parse_vmstat(const char *text, double page_kib, struct snapshot *snapshot)
{
    double *const counter = snapshot->host_counters;
#define KEY(name) name " ", sizeof name
    const struct {
        const char *key;
        size_t length;
        double *to;
        double scale;
    } fields[] = {
        {KEY("nr_active_file"), &snapshot->memory.active_kib, page_kib},
        {KEY("nr_dirty"), &snapshot->memory.dirty_kib, page_kib},
        {KEY("nr_writeback"), &snapshot->memory.writeback_kib, page_kib},
        {KEY("nr_dirty_threshold"), &snapshot->memory.dirty_limit_kib, page_kib},
        {KEY("nr_dirty_background_threshold"), &snapshot->memory.dirty_background_kib, page_kib},
        {KEY("nr_dirtied"), &counter[HOST_DIRTIED_KIB], page_kib},
        {KEY("nr_written"), &counter[HOST_WRITTEN_KIB], page_kib},
        {KEY("pgsteal_file"), &counter[HOST_EVICTED_KIB], page_kib},
        {KEY("workingset_refault_file"), &counter[HOST_REFAULT_KIB], page_kib},
        {KEY("workingset_refault"), &counter[HOST_REFAULT_KIB], page_kib}, /* before Linux 5.9 */
        {KEY("pswpin"), &counter[HOST_SWAP_IN_KIB], page_kib},
        {KEY("pswpout"), &counter[HOST_SWAP_OUT_KIB], page_kib},
        {KEY("pgpgin"), &counter[HOST_READ_IN_KIB], 1},
    };
#undef KEY
    for (const char *line = text; *line != '\0'; line = next_line(line)) {
        const size_t length = strcspn(line, " \n") + 1;
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            if (fields[i].length == length && memcmp(line, fields[i].key, length) == 0)
                *fields[i].to = number_at(line + length) * fields[i].scale;
    }
}

void host_parse_pressure(const char *text, struct snapshot *snapshot)
{
    for (const char *line = text; *line != '\0'; line = next_line(line)) {
        const char *total = memmem(line, strcspn(line, "\n"), "total=", 6);
        if (total != NULL && text_after(line, "some ") != NULL)
            snapshot->host_counters[HOST_SOME_WAIT_US] = number_at(total + 6);
        else if (total != NULL && text_after(line, "full ") != NULL)
            snapshot->host_counters[HOST_FULL_WAIT_US] = number_at(total + 6);
    }
}

/* A line is a name, a type number and a value. */
static void take_kstat(const char *line, const char *name, double scale, double *to)
{
    const char *rest = text_after(line, name);
    uint64_t type = 0;
    if (rest != NULL && scan_u64(&rest, &type))
        *to = number_at(rest) * scale;
}

void host_parse_arcstats(const char *text, struct snapshot *snapshot)
{
    for (const char *line = text; *line != '\0'; line = next_line(line)) {
        take_kstat(line, "hits ", 1, &snapshot->host_counters[HOST_ARC_HITS]);
        take_kstat(line, "misses ", 1, &snapshot->host_counters[HOST_ARC_MISSES]);
        take_kstat(line, "size ", 1.0 / 1024, &snapshot->memory.arc_kib);
    }
}

static void read_meminfo(struct host *host, struct memory_levels *memory)
{
    enum { TOTAL, FREE, CACHED, BUFFERS, SHARED, ITEMS };
    enum meminfo_item items[ITEMS] = {MEMINFO_MEM_TOTAL, MEMINFO_MEM_FREE, MEMINFO_MEM_CACHED,
                                      MEMINFO_MEM_BUFFERS, MEMINFO_MEM_SHARED};
    /* select reads afresh; the GET calls do so at most once a second. */
    const struct meminfo_stack *stack = procps_meminfo_select(host->meminfo, items, ITEMS);
    if (stack == NULL)
        return;
    double kib[ITEMS];
    for (size_t i = 0; i < ITEMS; i++)
        kib[i] = (double)stack->head[i].result.ul_int;
    memory->memory_kib = kib[TOTAL];
    memory->free_kib = kib[FREE];
    memory->tmpfs_kib = kib[SHARED];
    /* Cached includes tmpfs, and leaves out the cache of the block devices themselves. */
    memory->cached_kib = max_known(0, kib[CACHED] + kib[BUFFERS] - kib[SHARED]);
}

void host_read(struct host *host, struct snapshot *snapshot)
{
    if (host->vmstat >= 0 && io_read_all(host->vmstat, &host->text))
        host_parse_vmstat(buf_text(&host->text), host->page_kib, snapshot);
    if (host->pressure >= 0 && io_read_all(host->pressure, &host->text))
        host_parse_pressure(buf_text(&host->text), snapshot);
    if (host->arcstats >= 0 && io_read_all(host->arcstats, &host->text))
        host_parse_arcstats(buf_text(&host->text), snapshot);
    if (host->meminfo != NULL)
        read_meminfo(host, &snapshot->memory);
}
