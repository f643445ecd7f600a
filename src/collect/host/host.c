#include "collect/host/host.h"

#include <fcntl.h>
#include <unistd.h>

#include "util/io.h"
#include "util/text.h"

static bool is_from(size_t figure, const char *path)
{
    return text_equal(text_or(host_columns[figure].source.path, ""), path);
}

void host_open(struct host *host, const struct sysroot *root)
{
    *host = (struct host){.name = ""};
    for (size_t i = 0; i < HOST_FIGURES; i++) {
        const char *path = host_columns[i].source.path;
        bool opens = path != NULL;
        for (size_t earlier = 0; opens && earlier < i; earlier++)
            opens = !is_from(earlier, path);
        host->files[i] = opens ? openat(root->fd, path, O_RDONLY | O_CLOEXEC) : -1;
    }
    io_read_line(root->fd, "proc/sys/kernel/hostname", host->name, sizeof host->name);
}

void host_close(struct host *host)
{
    for (size_t i = 0; i < HOST_FIGURES; i++)
        io_close(&host->files[i]);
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

void host_read(struct host *host, struct snapshot *snapshot)
{
    for (size_t i = 0; i < HOST_FIGURES; i++)
        if (host->files[i] >= 0 && io_read_all(host->files[i], &host->text))
            host_parse(host_columns[i].source.path, buf_text(&host->text),
                       (double)getpagesize() / 1024, &snapshot->machine);
    /* Cached includes tmpfs, and leaves out the cache of the block devices themselves. */
    struct host_figures *memory = &snapshot->machine;
    const double cached_kib = memory->file_pages_kib + memory->buffers_kib - memory->tmpfs_kib;
    memory->cached_kib = cached_kib < 0 ? 0 : cached_kib;
}
