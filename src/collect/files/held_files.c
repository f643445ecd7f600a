#include "collect/files/held_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "model/tables/files.h"
#include "util/io.h"
#include "util/name_map.h"
#include "util/text.h"

const struct file_finder *file_finder_get(void)
{
    static struct sysroot root = {.own = true, .path = ""};
    static struct mounts mounts;
    static struct foreign_mounts foreign;
    static struct file_finder finder = {-1, &root, &mounts, &foreign};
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

bool held_examine(const struct file_finder *finder, struct held *held)
{
    /* Without DONT_SYNC, NFS would first write out the file's dirty pages. */
    return statx(finder->proc, held->link, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, HELD_STATUS,
                 &held->status) == 0 &&
           (S_ISREG(held->status.stx_mode) || S_ISBLK(held->status.stx_mode) ||
            S_ISDIR(held->status.stx_mode));
}

bool held_visit_open(const struct file_finder *finder, int32_t pid, held_visitor *visit,
                     void *context)
{
    char link[NAME_MAX + 32];
    text_format(link, sizeof link, "%d/fd", pid);
    DIR *listing = io_open_directory(finder->proc, link);
    const bool readable = listing != NULL;
    for (const struct dirent *entry; (entry = io_next_entry(listing)) != NULL;) {
        struct held held = {.pid = pid, .link = link, .descriptor = entry->d_name};
        text_format(link, sizeof link, "%d/fd/%s", pid, entry->d_name);
        if (held_examine(finder, &held))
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

void held_visit_mapped(const struct file_finder *finder, int32_t pid, held_visitor *visit,
                       void *context)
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
        if (is_program(end, line, path))
            continue;
        struct held held = {.pid = pid, .link = link, .mapped_path = path};
        /* map_files reaches deleted files too, but needs a capability. */
        char *dash = NULL;
        const uint64_t from = strtoull(line, &dash, 16);
        text_format(link, sizeof link, "%d/map_files/%" PRIx64 "-%llx", pid, from,
                    strtoull(dash + 1, NULL, 16));
        bool found = held_examine(finder, &held);
        if (!found) {
            text_format(link, sizeof link, "%d/root%s", pid, path);
            found = held_examine(finder, &held);
        }
        if (found)
            visit(finder, &held, context);
    }
    buf_free(&maps);
}

void held_visit_all(const struct file_finder *finder, bool mapped, held_visitor *visit,
                    void *context)
{
    const pid_t own = getpid();
    DIR *listing = io_open_directory(finder->proc, ".");
    for (const struct dirent *entry; (entry = io_next_entry(listing)) != NULL;) {
        uint64_t pid = 0;
        if (!parse_u64(entry->d_name, &pid) || (pid_t)pid == own)
            continue;
        if (mapped)
            held_visit_mapped(finder, (int32_t)pid, visit, context);
        else
            held_visit_open(finder, (int32_t)pid, visit, context);
    }
    io_close_directory(listing);
}

/* Gives the file's devices, and its mount or NULL. */
static const struct mount *locate(const struct file_finder *finder, const struct held *held,
                                  char *devices, size_t size)
{
    const struct mount *mount = mounts_of_file(finder->mounts, &held->status);
    mounts_devices_of_file(finder->mounts, finder->root, &held->status, devices, size);
    if (mount != NULL || devices[0] != '\0')
        return mount;
    mount = held_mount(finder, held);
    if (mount != NULL)
        text_copy(devices, size, mounts_devices_under(finder->mounts, mount));
    return mount;
}

const struct mount *held_mount(const struct file_finder *finder, const struct held *held)
{
    const struct mount *mount = mounts_of_file(finder->mounts, &held->status);
    if (mount != NULL)
        return mount;
    const struct mounts *foreign = foreign_mounts_of(finder->foreign, finder->root, held->pid);
    return foreign != NULL ? mounts_of_file(foreign, &held->status) : NULL;
}

static void note_devices(const struct file_finder *finder, const struct held *held, void *context)
{
    struct buf *all = context;
    char devices[PATH_MAX];
    locate(finder, held, devices, sizeof devices);
    text_add_new_words(all, devices);
}

void held_devices(const struct file_finder *finder, int32_t pid, struct buf *devices)
{
    devices->length = 0;
    if (held_visit_open(finder, pid, note_devices, devices))
        held_visit_mapped(finder, pid, note_devices, devices);
}

void held_read_descriptor(const struct file_finder *finder, const struct held *held,
                          struct descriptor *descriptor)
{
    static const char *const access_words[] = {"r", "w", "rw", NULL};
    char path[64];
    char info[512];
    uint64_t position = 0;
    text_format(path, sizeof path, "%d/fdinfo/%s", held->pid, held->descriptor);
    io_read_line(finder->proc, path, info, sizeof info);
    const char *at = text_after(info, "pos:");
    const char *flags_line = strstr(info, "flags:");
    const uint64_t flags = flags_line != NULL ? strtoul(flags_line + 6, NULL, 8) : 0;
    *descriptor =
        (struct descriptor){UNKNOWN, flags_line != NULL ? access_words[flags & O_ACCMODE] : NULL,
                            (flags & O_ACCMODE) != O_RDONLY, (flags & O_DIRECT) != 0,
                            strstr(info, "FLOCK") != NULL || strstr(info, "OFDLCK") != NULL ||
                                strstr(info, "LEASE") != NULL};
    if (at != NULL && scan_u64(&at, &position))
        descriptor->position_bytes = (double)position;
}

bool held_is_stored(const struct file_finder *finder, const struct held *held, char *devices,
                    size_t size)
{
    const struct mount *mount = locate(finder, held, devices, size);
    return devices[0] != '\0' ||
           (mount != NULL && text_has_word("overlay zfs nfs nfs4", ' ', mount->type));
}

struct phrase held_identity(const struct held *held)
{
    struct phrase identity = {""};
    text_format(identity.text, sizeof identity.text, "%x:%x:%llx", held->status.stx_dev_major,
                held->status.stx_dev_minor, (unsigned long long)held->status.stx_ino);
    return identity;
}

const char *held_command(const struct file_finder *finder, const struct held *held,
                         struct arena *texts)
{
    char path[32];
    char name[64];
    text_format(path, sizeof path, "%d/comm", held->pid);
    io_read_line(finder->proc, path, name, sizeof name);
    return arena_keep(texts, name);
}
