#include "collect/files/held_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "collect/collector.h"
#include "collect/files/residency.h"
#include "model/tables/files.h"
#include "util/io.h"
#include "util/name_map.h"
#include "util/text.h"

enum { MOST_CACHED_PER_DEVICE = 32, MOST_CACHED_FILES = 256, MOST_OPENED_FILES = 512 };
#define OLDEST_LEASES_NS (100 * NS_PER_MS)

const struct file_finder *file_finder_get(void)
{
    static struct sysroot root = {.own = true, .path = ""};
    static struct mounts mounts;
    static struct foreign_mounts foreign;
    static struct leases leases;
    static struct file_finder finder = {-1, &root, &mounts, &foreign, &leases};
    static int mounts_watch;
    if (finder.proc < 0) { /* if these fail, so does every look, and its figures are unknown */
        root.fd = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
        finder.proc = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
        mounts_watch = mounts_open_watch(&root);
    }
    if (mounts.count == 0 || poll(&(struct pollfd){mounts_watch, POLLPRI, 0}, 1, 0) > 0)
        mounts_load(&mounts, &root);
    return &finder;
}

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
    char devices[PATH_MAX];
    char device[DEVICE_NAME_MAX];
    locate(finder, held, devices, sizeof devices);
    for (const char *at = devices; text_next_word(&at, ' ', device, sizeof device);)
        if (!text_has_word(buf_text(all), ' ', device)) {
            buf_separate(all, " ");
            buf_add_text(all, device);
        }
}

void held_devices(const struct file_finder *finder, int32_t pid, struct buf *devices)
{
    devices->length = 0;
    if (visit_open(finder, pid, note_devices, devices))
        visit_mapped(finder, pid, false, note_devices, devices);
}

/* Returns false if the holder has a lease on the file. */
static bool read_descriptor(const struct file_finder *finder, const struct held *held,
                            struct file_row *row)
{
    static const char *const access_words[] = {"r", "w", "rw", NULL};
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
        row->access = access_words[strtoul(flags + 6, NULL, 8) & O_ACCMODE];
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

struct file_search {
    struct frame *frame;
    struct table *table;
    struct name_map seen;
    struct file_row rest;
};

static void add_file(const struct file_finder *finder, const struct held *held, void *context)
{
    const struct file_search *search = context;
    struct arena *texts = &search->frame->texts;
    char text[PATH_MAX];
    const struct mount *mount = locate(finder, held, text, sizeof text);
    /* Files on no device are those of /proc, /sys, tmpfs and servers, which are best left unopened.
     */
    const bool stored = text[0] != '\0' ||
                        (mount != NULL && text_has_word("overlay zfs nfs nfs4", ' ', mount->type));
    if (!stored || search->table->count >= MOST_OPENED_FILES)
        return;
    struct file_row *row = frame_add_row(search->frame, search->table->schema);
    row->device = arena_keep(texts, text);
    row->access = "map";
    row->pid = held->pid;
    if (held->descriptor == NULL || read_descriptor(finder, held, row))
        measure(finder, held, row);
    if (held->mapped_path == NULL)
        io_read_link(finder->proc, held->link, text, sizeof text);
    row->path = arena_keep(texts, text_or(held->mapped_path, text));
    char comm[32];
    text_format(comm, sizeof comm, "%d/comm", held->pid);
    io_read_line(finder->proc, comm, text, sizeof text);
    row->command = arena_keep(texts, text);
}

static void collect_open_files(void *state, const struct collect_request *request,
                               struct frame *frame)
{
    (void)state;
    const struct file_finder *finder = file_finder_get();
    struct file_search search = {frame, .table = frame_open_table(frame, &open_file_schema)};
    search.table->state.partial = !visit_open(finder, request->opened_pid, add_file, &search);
    if (!search.table->state.partial)
        visit_mapped(finder, request->opened_pid, false, add_file, &search);
}

const struct collector collector_open_files = {
    "dmon-open", &open_file_schema, .of_opened_process = true, .collect = collect_open_files};

static int more_cached_first(const void *a, const void *b)
{
    const double x = or_zero(((const struct file_row *)a)->cached_bytes);
    const double y = or_zero(((const struct file_row *)b)->cached_bytes);
    return (x < y) - (x > y);
}

static void add_to_rest(struct file_row *rest, const struct file_row *file)
{
    rest->size_bytes = add_known(rest->size_bytes, file->size_bytes);
    rest->cached_bytes = add_known(rest->cached_bytes, file->cached_bytes);
    rest->dirty_bytes = add_known(rest->dirty_bytes, file->dirty_bytes);
}

static void keep_most_cached(struct file_search *search)
{
    struct table *table = search->table;
    struct file_row *files = table->rows;
    if (table->count > 1)
        qsort(files, table->count, sizeof *files, more_cached_first);
    /* Some of each device, so that the screen has files to show whichever is selected. */
    struct name_map counts = NAME_MAP_OF(size_t, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < table->count; i++) {
        size_t *on_device = name_map_obtain(&counts, text_or(files[i].device, ""), NULL);
        if (++*on_device <= MOST_CACHED_PER_DEVICE && kept < MOST_CACHED_FILES)
            files[kept++] = files[i];
        else
            add_to_rest(&search->rest, &files[i]);
    }
    table->count = kept;
    name_map_clear(&counts);
}

static void count_file(const struct file_finder *finder, const struct held *held, void *context)
{
    struct file_search *search = context;
    char identity[64];
    bool added = false;
    text_format(identity, sizeof identity, "%x:%x:%llx", held->status.stx_dev_major,
                held->status.stx_dev_minor, (unsigned long long)held->status.stx_ino);
    name_map_obtain(&search->seen, identity, &added);
    if (added && S_ISREG(held->status.stx_mode))
        add_file(finder, held, search);
    if (search->table->count == MOST_OPENED_FILES)
        keep_most_cached(search);
}

/* Among the files of all processes that may be read, those that hold the most cache. */
static void collect_most_cached(void *state, const struct collect_request *request,
                                struct frame *frame)
{
    (void)state, (void)request;
    const struct file_finder *finder = file_finder_get();
    struct file_search search = {frame, frame_open_table(frame, &file_schema),
                                 .rest = file_row_unknown(REST_NAME)};
    DIR *listing = io_open_directory(finder->proc, ".");
    for (const struct dirent *entry; (entry = io_next_entry(listing)) != NULL;) {
        uint64_t pid = 0;
        if (!parse_u64(entry->d_name, &pid) || (pid_t)pid == getpid())
            continue;
        if (visit_open(finder, (int32_t)pid, count_file, &search))
            visit_mapped(finder, (int32_t)pid, true, count_file, &search);
    }
    io_close_directory(listing);
    keep_most_cached(&search);
    if (known(search.rest.size_bytes))
        *(struct file_row *)frame_add_row(frame, &file_schema) = search.rest;
    search.table->state.partial = geteuid() != 0;
    name_map_clear(&search.seen);
}

const struct collector collector_files = {"dmon-files", &file_schema, .pause_ns = 3 * NS_PER_S,
                                          .collect = collect_most_cached};
