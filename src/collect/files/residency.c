#include "collect/files/residency.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

/* cachestat(2) came with Linux 6.5, and has this number on all but Alpha and MIPS. */
enum { CACHESTAT = 451, WINDOW_PAGES = 65536 };

struct pages {
    double cached, dirty;
};

struct examined {
    int fd;
    bool layered; /* on overlayfs cachestat sees the overlay's own, empty, mapping */
    bool may_see; /* otherwise mincore claims that every page is cached */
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
        void *window = mmap(NULL, span, PROT_READ, MAP_SHARED, file->fd, (off_t)offset);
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

static bool may_see_pages(int fd, const struct stat *status)
{
    /* Setting O_NOATIME takes what mincore takes: to own the file, or the capability to act so. */
    const int flags = fcntl(fd, F_GETFL);
    if (status->st_uid == geteuid())
        return true;
    if (flags >= 0 && fcntl(fd, F_SETFL, flags | O_NOATIME) == 0)
        return true;
    return faccessat(fd, "", W_OK, AT_EMPTY_PATH | AT_EACCESS) == 0;
}

static struct pages count_pages(struct examined *file, const struct stat *status, uint64_t offset,
                                uint64_t length)
{
    struct pages pages = {0, 0};
    if (length == 0 || (!file->layered && ask_cachestat(file->fd, offset, length, &pages)))
        return pages;
    file->may_see = file->may_see || may_see_pages(file->fd, status);
    return (struct pages){file->may_see ? ask_mincore(file, offset, length) : UNKNOWN, UNKNOWN};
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
