/* A disk of known speed: a FUSE filesystem with one file, "disk", served from memory, for a loop
 * device to stand on. Writing "NAME=VALUE ..." to its other file, "control", changes how it
 * behaves.
 *
 * Usage: slowdisk MOUNTPOINT SIZE_MIB */
#define FUSE_USE_VERSION 31
#include <errno.h>
#include <fuse.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>

enum { PAGE = 4096 };
enum {
    OVERHEAD_US,
    KIB_S,
    CHANNELS,
    CACHE_KIB,
    MISS_US,
    SLOW_EVERY,
    SLOW_US,
    FLUSH_US,
    DISCARD_US,
    QUOTA_OPS_S,
    QUOTA_KIB_S,
    BURST_KIB,
    SPENT_KIB_S,
    FAIL,
    HANG,
    SETTINGS
};

static const char *const names[SETTINGS] = {
    "overhead_us", /* the fixed time of a request */
    "kib_s",       /* the transfer speed; 0 for no limit */
    "channels",    /* how many requests it serves at once; 0 for any number */
    "cache_kib",   /* a drive cache of what was read last... */
    "miss_us",     /* ...and what a read outside it costs more */
    "slow_every",  /* one request in so many... */
    "slow_us",     /* ...takes this much longer */
    "flush_us",    "discard_us",
    "quota_ops_s", /* requests end no closer together than these allow, however many wait */
    "quota_kib_s", "burst_kib", /* once so much has moved since this was set... */
    "spent_kib_s",              /* ...this takes the place of quota_kib_s */
    "fail",        "hang"};

static struct {
    char *bytes;
    size_t size;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    long settings[SETTINGS];
    long serving, requests;
    long *fetched_at; /* for each page, the count of fetched pages when it was */
    long fetched;
    long quota_free_us;
    long moved; /* bytes */
} disk = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static bool misses_cache(off_t offset, size_t length)
{
    bool missed = false;
    for (size_t page = (size_t)offset / PAGE; page * PAGE < (size_t)offset + length; page++)
        if (disk.fetched_at[page] == 0 ||
            (disk.fetched - disk.fetched_at[page]) * PAGE >= disk.settings[CACHE_KIB] * 1024) {
            disk.fetched_at[page] = ++disk.fetched;
            missed = true;
        }
    return missed;
}

static long transfer_us(size_t length, long kib_s)
{
    return kib_s > 0 ? (long)((double)length * 1e6 / 1024 / (double)kib_s) : 0;
}

/* How long the request must wait for its turn. */
static long quota_wait_us(size_t length)
{
    const long *set = disk.settings;
    const long by_ops = set[QUOTA_OPS_S] > 0 ? 1000000 / set[QUOTA_OPS_S] : 0;
    const bool is_spent = set[BURST_KIB] > 0 && disk.moved >= set[BURST_KIB] * 1024;
    const long by_size = transfer_us(length, set[is_spent ? SPENT_KIB_S : QUOTA_KIB_S]);
    struct timespec now;
    if (by_ops + by_size == 0 || clock_gettime(CLOCK_MONOTONIC, &now) != 0)
        return 0;
    const long now_us = now.tv_sec * 1000000 + now.tv_nsec / 1000;
    const long turn_us = disk.quota_free_us > now_us ? disk.quota_free_us : now_us;
    disk.quota_free_us = turn_us + (by_ops > by_size ? by_ops : by_size);
    return turn_us - now_us;
}

/* Holds the request for its time, of which the setting `cost` gives the fixed part. Returns 0 or
 * -errno. */
static int serve(off_t offset, size_t length, int cost, bool reading)
{
    const long *set = disk.settings;
    pthread_mutex_lock(&disk.lock);
    while (set[HANG] != 0 || (set[CHANNELS] > 0 && disk.serving >= set[CHANNELS]))
        pthread_cond_wait(&disk.changed, &disk.lock);
    disk.serving++;
    long us = set[cost] + quota_wait_us(length) + transfer_us(length, set[KIB_S]);
    disk.moved += (long)length;
    us += reading && set[CACHE_KIB] > 0 && misses_cache(offset, length) ? set[MISS_US] : 0;
    us += set[SLOW_EVERY] > 0 && ++disk.requests % set[SLOW_EVERY] == 0 ? set[SLOW_US] : 0;
    const int result = set[FAIL] != 0 ? -EIO : 0;
    pthread_mutex_unlock(&disk.lock);
    if (us > 0)
        nanosleep(&(struct timespec){us / 1000000, us % 1000000 * 1000}, NULL);
    pthread_mutex_lock(&disk.lock);
    disk.serving--;
    pthread_cond_signal(&disk.changed);
    pthread_mutex_unlock(&disk.lock);
    return result;
}

static int take_settings(const char *text, size_t length)
{
    char *copy = strndup(text, length);
    char *rest = copy;
    int result = copy != NULL ? (int)length : -ENOMEM;
    pthread_mutex_lock(&disk.lock);
    for (char *word; (word = strsep(&rest, " \n")) != NULL;) {
        const char *name = strsep(&word, "=");
        size_t i = 0;
        while (i < SETTINGS && strcmp(name, names[i]) != 0)
            i++;
        if (i == BURST_KIB)
            disk.moved = 0;
        if (i < SETTINGS && word != NULL)
            disk.settings[i] = strtol(word, NULL, 10);
        else if (name[0] != '\0')
            result = -EINVAL;
    }
    pthread_cond_broadcast(&disk.changed);
    pthread_mutex_unlock(&disk.lock);
    free(copy);
    return result;
}

static bool is_disk(const char *path)
{
    return strcmp(path, "/disk") == 0;
}

static int on_getattr(const char *path, struct stat *status, struct fuse_file_info *file)
{
    (void)file;
    const bool is_root = strcmp(path, "/") == 0;
    *status = (struct stat){.st_mode = is_root ? S_IFDIR | 0700 : S_IFREG | 0600,
                            .st_nlink = 1,
                            .st_size = is_disk(path) ? (off_t)disk.size : 0};
    return is_root || is_disk(path) || strcmp(path, "/control") == 0 ? 0 : -ENOENT;
}

static size_t within(off_t offset, size_t length)
{
    return (size_t)offset >= disk.size           ? 0
           : length < disk.size - (size_t)offset ? length
                                                 : disk.size - (size_t)offset;
}

static int on_read(const char *path, char *out, size_t length, off_t offset,
                   struct fuse_file_info *file)
{
    (void)file;
    length = is_disk(path) ? within(offset, length) : 0;
    const int result = length > 0 ? serve(offset, length, OVERHEAD_US, true) : 0;
    if (length > 0)
        memcpy(out, disk.bytes + offset, length);
    return result != 0 ? result : (int)length;
}

static int on_write(const char *path, const char *in, size_t length, off_t offset,
                    struct fuse_file_info *file)
{
    (void)file;
    if (!is_disk(path))
        return take_settings(in, length);
    length = within(offset, length);
    const int result = length > 0 ? serve(offset, length, OVERHEAD_US, false) : -ENOSPC;
    if (result == 0)
        memcpy(disk.bytes + offset, in, length);
    return result != 0 ? result : (int)length;
}

static int on_open(const char *path, struct fuse_file_info *file)
{
    (void)file;
    return is_disk(path) ? serve(0, 0, FLUSH_US, false) : 0;
}

static int on_fsync(const char *path, int data_only, struct fuse_file_info *file)
{
    (void)data_only, (void)file;
    return is_disk(path) ? serve(0, 0, FLUSH_US, false) : 0;
}

/* A loop device's discards come as this. */
static int on_fallocate(const char *path, int mode, off_t offset, off_t length,
                        struct fuse_file_info *file)
{
    (void)mode, (void)file;
    if (!is_disk(path) || disk.settings[DISCARD_US] == 0)
        return -EOPNOTSUPP;
    memset(disk.bytes + offset, 0, within(offset, (size_t)length));
    return serve(offset, 0, DISCARD_US, false);
}

static void *on_init(struct fuse_conn_info *connection, struct fuse_config *config)
{
    config->direct_io = 1; /* or the backing file's cache would answer */
    config->attr_timeout = config->entry_timeout = 3600;
    connection->max_background = connection->congestion_threshold = 256;
    return NULL;
}

int main(int argc, char **argv)
{
    static const struct fuse_operations operations = {.init = on_init,
                                                      .getattr = on_getattr,
                                                      .open = on_open,
                                                      .read = on_read,
                                                      .write = on_write,
                                                      .fsync = on_fsync,
                                                      .fallocate = on_fallocate};
    if (argc != 3)
        return 2;
    disk.size = strtoul(argv[2], NULL, 10) << 20;
    disk.bytes = mmap(NULL, disk.size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    disk.fetched_at = calloc(disk.size / PAGE + 1, sizeof *disk.fetched_at);
    if (disk.bytes == MAP_FAILED || disk.fetched_at == NULL || prctl(PR_SET_TIMERSLACK, 1) != 0) {
        perror("slowdisk");
        return 1;
    }
    char *arguments[] = {argv[0], argv[1], "-f", "-o", "max_threads=200", NULL};
    return fuse_main(5, arguments, &operations, NULL);
}
