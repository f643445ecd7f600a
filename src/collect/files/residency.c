#include "collect/files/residency.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "util/clock.h"

/* cachestat(2) came with Linux 6.5, and has this number on all but Alpha and MIPS. */
enum { CACHESTAT = 451, WINDOW_PAGES = 65536 };

struct pages {
    double cached, dirty;
};

struct examined {
    int fd;
    bool layered; /* on overlayfs cachestat sees the overlay's own, empty, mapping */
    bool may_map;
    uint64_t page;
};

static bool ask_cachestat(int fd, uint64_t offset, uint64_t length, struct pages *pages)
{
    const uint64_t range[2] = {offset, length};
    uint64_t answer[5] = {0}; /* cached, dirty, under writeback, evicted, recently evicted */
    if (syscall(CACHESTAT, fd, range, answer, 0) != 0)
        return false;
    /* A page that is written to during its writeback counts as both. */
    *pages = (struct pages){(double)answer[0], (double)MIN(answer[1] + answer[2], answer[0])};
    return true;
}

/* A window at a time, so that a sparse file of any length needs little memory. */
static double ask_mincore(const struct examined *file, uint64_t offset, uint64_t length)
{
    static uint8_t resident[WINDOW_PAGES];
    uint64_t count = 0;
    for (const uint64_t end = offset + length; offset < end; offset += WINDOW_PAGES * file->page) {
        const size_t span = MIN(end - offset, WINDOW_PAGES * file->page);
        void *window = mmap(NULL, span, PROT_READ, MAP_PRIVATE, file->fd, (off_t)offset);
        if (window == MAP_FAILED)
            return UNKNOWN;
        const bool answered = mincore(window, span, resident) == 0;
        if (munmap(window, span) != 0 || !answered)
            return UNKNOWN;
        for (size_t i = 0; i < (span + file->page - 1) / file->page; i++)
            count += resident[i] & 1;
    }
    return (double)count;
}

/* mincore needs a mapping, and making one counts as an access. With relatime, an access is noted if
 * the last one noted is a day old or no later than the last change. */
static bool keeps_access_time(int fd, const struct stat *status)
{
    enum { NEARLY_A_DAY_S = 23 * 3600 };
    struct statfs mount;
    const int flags = fcntl(fd, F_GETFL);
    if (flags >= 0 && (flags & O_NOATIME) != 0)
        return true;
    if (fstatfs(fd, &mount) != 0)
        return false;
    if ((mount.f_flags & (ST_NOATIME | ST_RDONLY)) != 0)
        return true;
    const time_t accessed = status->st_atime;
    return (mount.f_flags & ST_RELATIME) != 0 && accessed > status->st_mtime &&
           accessed > status->st_ctime && clock_wall_ns() / NS_PER_S - accessed < NEARLY_A_DAY_S;
}

/* To a user who neither owns the file nor may write it, mincore claims that every page is cached,
 * even one far past the end. */
static bool may_map(const struct examined *file, const struct stat *status)
{
    const uint64_t past_the_end = ((uint64_t)status->st_size / GIB + 2) * GIB;
    return keeps_access_time(file->fd, status) && ask_mincore(file, past_the_end, file->page) == 0;
}

static struct pages count_pages(struct examined *file, const struct stat *status, uint64_t offset,
                                uint64_t length)
{
    struct pages pages = {0, 0};
    if (length == 0 || (!file->layered && ask_cachestat(file->fd, offset, length, &pages)))
        return pages;
    file->may_map = file->may_map || may_map(file, status);
    return (struct pages){file->may_map ? ask_mincore(file, offset, length) : UNKNOWN, UNKNOWN};
}

static int64_t filesystem_type(int fd, const struct stat *status)
{
    /* Neighbours in a walk share their filesystem, which saves a call for each. */
    static dev_t last_device;
    static int64_t last_type;
    struct statfs filesystem;
    if (S_ISBLK(status->st_mode)) /* its cache is its own, wherever its node is */
        return 0;
    if (status->st_dev != last_device) {
        last_type = fstatfs(fd, &filesystem) == 0 ? filesystem.f_type : 0;
        last_device = status->st_dev;
    }
    return last_type;
}

static void draw_map(struct examined *file, const struct stat *status, double cached_pages,
                     char *map)
{
    const uint64_t total = ((uint64_t)status->st_size + file->page - 1) / file->page;
    for (uint64_t cell = 0; cell < FILE_MAP_CELLS; cell++) {
        const uint64_t first = cell * total / FILE_MAP_CELLS;
        const uint64_t count = MAX((cell + 1) * total / FILE_MAP_CELLS - first, 1);
        double share = cached_pages / (double)total;
        if (share > 0 && share < 1)
            share = count_pages(file, status, first * file->page, count * file->page).cached /
                    (double)count;
        if (share >= 0.5)
            map[cell] = share >= 1 ? '#' : '+';
        else
            map[cell] = share > 0 ? ':' : '.';
    }
    map[FILE_MAP_CELLS] = '\0';
}

void residency_measure(int fd, const struct stat *status, bool with_map, struct file_row *row)
{
    const int64_t type = filesystem_type(fd, status);
    struct examined file = {fd, type == OVERLAYFS_SUPER_MAGIC, false, (uint64_t)getpagesize()};
    row->size_bytes = (double)status->st_size;
    /* ZFS caches in its ARC, of which neither cachestat nor mincore knows. */
    if (type == ZFS_SUPER_MAGIC) {
        row->concealed = CONCEALED_IN_ARC;
        return;
    }
    const struct pages pages = count_pages(&file, status, 0, (uint64_t)status->st_size);
    row->cached_bytes = pages.cached * (double)file.page;
    row->dirty_bytes = pages.dirty * (double)file.page;
    if (with_map && known(pages.cached) && status->st_size > 0)
        draw_map(&file, status, pages.cached, row->map);
}

bool residency_evict(int fd, uint64_t offset, uint64_t length)
{
    /* DONTNEED frees no dirty page. This is no fsync, so it sends the device no flush. */
    const uint32_t wait =
        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    int written = 0;
    if (S_ISREG(status.st_mode) && filesystem_type(fd, &status) == OVERLAYFS_SUPER_MAGIC)
        written = fdatasync(fd);
    else if (S_ISREG(status.st_mode))
        written = sync_file_range(fd, (off_t)offset, (off_t)length, wait);
    if (written != 0)
        return false;
    errno = posix_fadvise(fd, (off_t)offset, (off_t)length, POSIX_FADV_DONTNEED);
    return errno == 0;
}
