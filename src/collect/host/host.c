#include "collect/host/host.h"

#include <fcntl.h>
#include <libproc2/meminfo.h>
#include <unistd.h>

#include "util/io.h"
#include "util/text.h"

static bool is_from(size_t figure, const char *path)
{
    return text_equal(text_or(host_columns[figure].source.path, ""), path);
}

void host_open(struct host *host, const struct sysroot *root)
{
    *host = (struct host){.meminfo = NULL};
    for (size_t i = 0; i < HOST_FIGURES; i++) {
        const char *path = host_columns[i].source.path;
        bool opens = path != NULL;
        for (size_t earlier = 0; opens && earlier < i; earlier++)
            opens = !is_from(earlier, path);
        host->files[i] = opens ? openat(root->fd, path, O_RDONLY | O_CLOEXEC) : -1;
    }
    if (root->own && procps_meminfo_new(&host->meminfo) < 0)
        host->meminfo = NULL;
    io_read_line(root->fd, "proc/sys/kernel/hostname", host->name, sizeof host->name);
}

void host_close(struct host *host)
{
    for (size_t i = 0; i < HOST_FIGURES; i++)
        io_close(&host->files[i]);
    if (host->meminfo != NULL)
        procps_meminfo_unref(&host->meminfo);
    buf_free(&host->text);
}

/* The last number from there to the line's end, unless it is a fraction's decimals. */
static double last_number(const char *start)
{
    const char *at = strchrnul(start, '\n');
    uint64_t value = 0;
    while (at > start && !is_digit(at[-1]))
        at--;
    while (at > start && is_digit(at[-1]))
        at--;
    if (at == start || at[-1] == '.' || !scan_u64(&at, &value))
        return UNKNOWN;
    return (double)value;
}

static double find_number(const char *text, const char *keys)
{
    for (char key[64]; text_next_word(&keys, ' ', key, sizeof key);) {
        const size_t length = strlen(key);
        for (const char *at = text; (at = strstr(at, key)) != NULL; at += length)
            if ((at == text || at[-1] == '\n') && at[length] == ' ')
                return last_number(at + length);
    }
    return UNKNOWN;
}

void host_parse(const char *path, const char *text, double page_kib, struct host_figures *figures)
{
    for (size_t i = 0; i < HOST_FIGURES; i++) {
        const struct figure_source *source = &host_columns[i].source;
        if (is_from(i, path))
            *host_figure(figures, i) = find_number(text, source->keys) *
                                       (source->scale == PAGES ? page_kib : source->scale);
    }
}

static void read_meminfo(struct host *host, struct host_figures *memory)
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
    for (size_t i = 0; i < HOST_FIGURES; i++)
        if (host->files[i] >= 0 && io_read_all(host->files[i], &host->text))
            host_parse(host_columns[i].source.path, buf_text(&host->text),
                       (double)getpagesize() / 1024, &snapshot->machine);
    if (host->meminfo != NULL)
        read_meminfo(host, &snapshot->machine);
}
