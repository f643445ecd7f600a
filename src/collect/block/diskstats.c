#include "collect/block/diskstats.h"

#include <fcntl.h>

#include "util/clock.h"
#include "util/io.h"

enum { MAX_TRIES = 3 };
/* A read that took this much longer than its CPU time was interrupted, by SIGSTOP for one. */
#define SLOW_READ_NS (20 * NS_PER_MS)
#define NS_PER_DEVICE (10 * NS_PER_US)

void diskstats_open(struct diskstats *diskstats, const struct sysroot *root)
{
    *diskstats = (struct diskstats){.root = root};
    diskstats->fd = openat(root->fd, "proc/diskstats", O_RDONLY | O_CLOEXEC);
}

void diskstats_close(struct diskstats *diskstats)
{
    io_close(&diskstats->fd);
    buf_free(&diskstats->text);
}

bool diskstats_read_one(const struct sysroot *root, const char *device, struct counters *counters)
{
    char text[512];
    return sysfs_text(root, device, "stat", text, sizeof text) && counters_parse(counters, text);
}

static bool read_proc(struct diskstats *diskstats, struct snapshot *snapshot, struct error *error)
{
    const struct sysroot *root = diskstats->root;
    if (!root->own) { /* a file under a sysroot may have been replaced */
        io_close(&diskstats->fd);
        diskstats->fd = openat(root->fd, "proc/diskstats", O_RDONLY | O_CLOEXEC);
    }
    if (diskstats->fd < 0 || !io_read_all(diskstats->fd, &diskstats->text))
        return true;
    size_t number = 1;
    for (const char *line = buf_text(&diskstats->text); *line != '\0'; number++) {
        if (*line != '\n' && !reading_parse(snapshot_add(snapshot), line))
            return fail(error, "%s/proc/diskstats:%zu: not a line of diskstats", root->path,
                        number);
        line = strchrnul(line, '\n');
        if (*line == '\n')
            line++;
    }
    return true;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(((const struct reading *)a)->name, ((const struct reading *)b)->name);
}

/* Some containers have no diskstats, or an empty one, and still have sysfs. */
static bool read_sysfs(const struct sysroot *root, struct snapshot *snapshot)
{
    DIR *listing = io_open_directory(root->fd, "sys/class/block");
    const bool listed = listing != NULL;
    for (const struct dirent *entry; (entry = io_next_entry(listing)) != NULL;) {
        struct reading reading = {0};
        char number[32];
        uint64_t major = 0;
        uint64_t minor = 0;
        const char *at = number;
        sysfs_device_name(entry->d_name, reading.name);
        if (sysfs_text(root, reading.name, "dev", number, sizeof number) && scan_u64(&at, &major) &&
            *at == ':' && parse_u64(at + 1, &minor)) {
            reading.major = (uint32_t)major;
            reading.minor = (uint32_t)minor;
        }
        if (diskstats_read_one(root, reading.name, &reading.counters))
            *snapshot_add(snapshot) = reading;
    }
    io_close_directory(listing);
    if (snapshot->count > 1)
        qsort(snapshot->readings, snapshot->count, sizeof *snapshot->readings, by_name);
    return listed;
}

bool diskstats_read(struct diskstats *diskstats, struct snapshot *snapshot, struct error *error)
{
    const struct sysroot *root = diskstats->root;
    for (int tries = 1;; tries++) {
        snapshot_reset(snapshot);
        snapshot->steady_ns = clock_now_ns();
        snapshot->time.ns = clock_wall_ns();
        if (!read_proc(diskstats, snapshot, error))
            return false;
        if (snapshot->count == 0 && !read_sysfs(root, snapshot) && diskstats->fd < 0)
            return fail(error,
                        "cannot read %s/proc/diskstats or %s/sys/class/block; mount one of "
                        "them, or name the host's with --sysroot",
                        root->path, root->path);
        /* Counters read long after the clock would give a false rate. */
        const int64_t allowed_ns = SLOW_READ_NS + (int64_t)snapshot->count * NS_PER_DEVICE;
        if (clock_now_ns() - snapshot->steady_ns < allowed_ns || tries == MAX_TRIES)
            break;
    }
    snapshot->time = timestamp_local(snapshot->time.ns);
    return true;
}
