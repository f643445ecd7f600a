#include "collect/files/held_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "collect/files/residency.h"
#include "util/io.h"
#include "util/name_map.h"
#include "util/text.h"

enum { MOST_CACHED_PER_DEVICE = 32, MOST_CACHED_FILES = 256, MOST_OPENED_FILES = 512 };
#define OLDEST_LEASES_NS (100 * NS_PER_MS)

struct held {
    int32_t pid;
    const char *link;       /* under /proc, or absolute */
    const char *descriptor; /* its number, or NULL for a mapping */
    const char *mapped_path;
    struct statx status;
};

typedef void held_visitor(const struct file_finder *finder, const struct held *held, void *context);

static bool examine(const struct file_finder *finder, struct held *held)
{
    /* DONT_SYNC: what is cached will do, and an NFS server need not be asked. */
    return statx(finder->proc, held->link, AT_STATX_DONT_SYNC,
                 STATX_TYPE | STATX_INO | STATX_MNT_ID, &held->status) == 0 &&
           (S_ISREG(held->status.stx_mode) || S_ISBLK(held->status.stx_mode) ||
            S_ISDIR(held->status.stx_mode));
}

static bool visit_open(const struct file_finder *finder, int32_t pid, held_visitor *visit,
                       void *context)
{
    char link[NAME_MAX + 32];
    text_format(link, sizeof link, "%d/fd", pid);
    DIR *listing = io_open_directory(finder->proc, link);
    const bool readable = listing != NULL;
    for (const struct dirent *entry; (entry = io_next_entry(listing)) != NULL;) {
        struct held held = {.pid = pid, .link = link, .descriptor = entry->d_name};
        text_format(link, sizeof link, "%d/fd/%s", pid, entry->d_name);
        if (examine(finder, &held))
            visit(finder, &held, context);
    }
    io_close_directory(listing);
    return readable;
}

/* Every process maps its code and its locale, which would put the root disk on every row. */
static bool is_program(const char *end, const char *line, const char *path)
{
    static const char *const runtime[] = {"/usr/lib/locale/", "/usr/share/locale/", "/gconv/",
                                          "/etc/ld.so"};
    for (size_t i = 0; i < COUNT_OF(runtime); i++)
        if (strstr(path, runtime[i]) != NULL)
            return true;
    /* A file's mappings follow each other, and one of a program's is executable. */
    for (; line < end; line += strlen(line) + 1) {
        const char *its_path = strchr(line, '/');
        const char *permissions = strchr(line, ' ');
        if (its_path != NULL && !text_equal(its_path, path))
            break;
        if (its_path != NULL && permissions != NULL && permissions[3] == 'x')
            return true;
    }
    return false;
}

static void visit_mapped(const struct file_finder *finder, int32_t pid, bool with_programs,
                         held_visitor *visit, void *context)
{
    char link[PATH_MAX + 32];
    struct buf maps = {0};
    text_format(link, sizeof link, "%d/maps", pid);
    io_read_file(finder->proc, link, &maps);
    char *const end = buf_text(&maps) + maps.length;
    for (char *at = maps.bytes; (at = strchr(at, '\n')) != NULL;)
        *at++ = '\0';
    const char *previous = "";
    for (const char *line = maps.bytes; line < end; line += strlen(line) + 1) {
        const char *path = strchr(line, '/');
        if (path == NULL || text_equal(path, previous))
            continue;
        previous = path;
        if (!with_programs && is_program(end, line, path))
            continue;
        struct held held = {.pid = pid, .link = link, .mapped_path = path};
        /* map_files reaches deleted files too, but needs a capability. */
        char *dash = NULL;
        const uint64_t from = strtoull(line, &dash, 16);
        text_format(link, sizeof link, "%d/map_files/%" PRIx64 "-%llx", pid, from,
                    strtoull(dash + 1, NULL, 16));
        bool found = examine(finder, &held);
        if (!found) {
            text_format(link, sizeof link, "%d/root%s", pid, path);
            found = examine(finder, &held);
        }
        if (found)
            visit(finder, &held, context);
    }
    buf_free(&maps);
}

/* Gives the file's devices, and its mount or NULL. */
static const struct mount *locate(const struct file_finder *finder, const struct held *held,
                                  char *devices, size_t size)
{
    const struct mount *mount = mounts_of_file(finder->mounts, &held->status);
    mounts_devices_of_file(finder->mounts, finder->root, &held->status, devices, size);
    if (mount != NULL || devices[0] != '\0')
        return mount;
    const struct mounts *foreign = foreign_mounts_of(finder->foreign, finder->root, held->pid);
    mount = foreign != NULL ? mounts_of_file(foreign, &held->status) : NULL;
    if (mount != NULL)
        text_copy(devices, size, mounts_devices_under(finder->mounts, mount));
    return mount;
}

static void note_devices(const struct file_finder *finder, const struct held *held, void *context)
{
    struct buf *all = context;
    char devices[256];
    char device[DEVICE_NAME_MAX];
    locate(finder, held, devices, sizeof devices);
    for (const char *at = devices; text_next_word(&at, ' ', device, sizeof device);)
        if (!text_has_word(buf_text(all), ' ', device)) {
            buf_separate(all, " ");
            buf_add_text(all, device);
        }
}

void held_devices(const struct file_finder *finder, int32_t pid, char *devices, size_t size)
{
    struct buf all = {0};
    if (visit_open(finder, pid, note_devices, &all))
        visit_mapped(finder, pid, false, note_devices, &all);
    /* A name that is cut could be another device's. */
    while (all.length >= size)
        all.length = (size_t)(strrchr(buf_text(&all), ' ') - all.bytes);
    text_copy(devices, size, buf_text(&all));
    buf_free(&all);
}

/* Returns false if the holder has a lease on the file. */
static bool read_descriptor(const struct file_finder *finder, const struct held *held,
                            struct file_row *row)
{
    static const char *const access_words[] = {"r", "w", "rw", ""};
    char path[64];
    char info[512];
    uint64_t position = 0;
    text_format(path, sizeof path, "%d/fdinfo/%s", held->pid, held->descriptor);
    io_read_line(finder->proc, path, info, sizeof info);
    const char *at = text_after(info, "pos:");
    const char *flags = strstr(info, "flags:");
    if (at != NULL && scan_u64(&at, &position))
        row->position_bytes = (double)position;
    if (flags != NULL)
        text_copy(row->access, sizeof row->access,
                  access_words[strtoul(flags + 6, NULL, 8) & O_ACCMODE]);
    return strstr(info, "LEASE") == NULL;
}

static void measure(const struct file_finder *finder, const struct held *held, struct file_row *row)
{
    /* By way of a handle, in case the descriptor has meanwhile become a FIFO or a device. */
    char path[32];
    struct stat status;
    int handle = openat(finder->proc, held->link, O_PATH | O_CLOEXEC);
    int fd = -1;
    if (handle >= 0 && fstat(handle, &status) == 0 && S_ISREG(status.st_mode)) {
        row->size_bytes = (double)status.st_size;
        text_format(path, sizeof path, "self/fd/%d", handle);
        leases_refresh(finder->leases, OLDEST_LEASES_NS);
        if (status.st_size > 0 && !leases_cover(finder->leases, &status))
            fd = openat(finder->proc, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    }
    if (fd >= 0)
        residency_measure(fd, &status, false, row);
    io_close(&fd);
    io_close(&handle);
}

static void add_file(const struct file_finder *finder, const struct held *held, void *context)
{
    struct file_list *list = context;
    struct held_file file = {.row = file_row_unknown(NULL)};
    text_copy(file.row.access, sizeof file.row.access, "map");
    const struct mount *mount = locate(finder, held, file.row.device, sizeof file.row.device);
    /* Files on no device are those of /proc, /sys, tmpfs and servers, which are best left unopened.
     */
    const bool stored = file.row.device[0] != '\0' ||
                        (mount != NULL && text_has_word("overlay zfs nfs nfs4", ' ', mount->type));
    if (!stored || list->count >= MOST_OPENED_FILES)
        return;
    if (held->descriptor == NULL || read_descriptor(finder, held, &file.row))
        measure(finder, held, &file.row);
    if (held->mapped_path != NULL)
        text_copy(file.path, sizeof file.path, held->mapped_path);
    else
        io_read_link(finder->proc, held->link, file.path, sizeof file.path);
    char comm[32];
    char name[32];
    text_format(comm, sizeof comm, "%d/comm", held->pid);
    io_read_line(finder->proc, comm, name, sizeof name);
    text_format(file.row.holder, sizeof file.row.holder, "%s[%d]", name, held->pid);
    *ARRAY_PUSH(list->files, list->count, list->capacity) = file;
}

bool held_files_of(const struct file_finder *finder, int32_t pid, struct file_list *list)
{
    list->count = 0;
    if (!visit_open(finder, pid, add_file, list))
        return false;
    visit_mapped(finder, pid, false, add_file, list);
    return true;
}

static int more_cached_first(const void *a, const void *b)
{
    const double x = or_zero(((const struct held_file *)a)->row.cached_bytes);
    const double y = or_zero(((const struct held_file *)b)->row.cached_bytes);
    return (x < y) - (x > y);
}

static void keep_most_cached(struct file_list *list)
{
    if (list->count > 1)
        qsort(list->files, list->count, sizeof *list->files, more_cached_first);
    /* Some of each device, so that the screen has files to show whichever is selected. */
    struct name_map counts = NAME_MAP_OF(size_t, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < list->count && kept < MOST_CACHED_FILES; i++) {
        size_t *on_device = name_map_obtain(&counts, list->files[i].row.device, NULL);
        if (++*on_device <= MOST_CACHED_PER_DEVICE)
            list->files[kept++] = list->files[i];
    }
    list->count = kept;
    name_map_clear(&counts);
}

struct census {
    struct name_map seen;
    struct file_list *list;
};

static void count_file(const struct file_finder *finder, const struct held *held, void *context)
{
    struct census *census = context;
    char identity[64];
    bool added = false;
    text_format(identity, sizeof identity, "%x:%x:%llx", held->status.stx_dev_major,
                held->status.stx_dev_minor, (unsigned long long)held->status.stx_ino);
    name_map_obtain(&census->seen, identity, &added);
    if (added && S_ISREG(held->status.stx_mode))
        add_file(finder, held, census->list);
    if (census->list->count == MOST_OPENED_FILES)
        keep_most_cached(census->list);
}

void held_most_cached(const struct file_finder *finder, struct file_list *list)
{
    struct census census = {.list = list};
    DIR *listing = io_open_directory(finder->proc, ".");
    list->count = 0;
    for (const struct dirent *entry; (entry = io_next_entry(listing)) != NULL;) {
        uint64_t pid = 0;
        if (parse_u64(entry->d_name, &pid) && (pid_t)pid != getpid() &&
            visit_open(finder, (int32_t)pid, count_file, &census))
            visit_mapped(finder, (int32_t)pid, true, count_file, &census);
    }
    io_close_directory(listing);
    keep_most_cached(list);
    name_map_clear(&census.seen);
}
