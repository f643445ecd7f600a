#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/recording/folder.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/safe_path.h"
#include "util/text.h"

#define FORMAT_LINE "dmon recording, format 1"
/* A reader must get through one segment for its first frame. */
#define LARGEST_SEGMENT (8 * MIB)
#define KEEP_FILE ".dmon-keep"
#define NEW_FOLDER_KEEPS "30d,2G"
enum { PRIVATE_FOLDER = 0700, LOCK_TRIES = 30 };

uint64_t folder_segment_bytes(const struct folder *folder)
{
    uint64_t bytes = LARGEST_SEGMENT;
    if (folder->keep.bytes > 0)
        bytes = MIN(bytes, folder->keep.bytes / 4);
    /* Room for it is made by deleting, so it should be small. */
    if (folder->ceiling_bytes > 0)
        bytes = MIN(bytes, CLAMP(folder->ceiling_bytes / 64, 64 * KIB, MIB));
    return bytes;
}

int64_t folder_segment_ns(const struct folder *folder)
{
    const int64_t age_ns = folder->keep.age_ns;
    return age_ns > 0 ? CLAMP(age_ns / 8, NS_PER_S / 4, NS_PER_HOUR) : NS_PER_HOUR;
}

uint64_t folder_closed_bytes(const struct folder *folder)
{
    uint64_t bytes = folder->keep.bytes > 0 ? folder->keep.bytes : UINT64_MAX;
    if (folder->ceiling_bytes > 0)
        bytes = MIN(bytes, folder->ceiling_bytes);
    /* Room for the segment that is being written, and for the last one until it is compressed. */
    return bytes - 2 * folder_segment_bytes(folder);
}

uint64_t folder_bytes_of(const struct folder *folder, const struct segment *segment)
{
    uint64_t bytes = 0;
    for (size_t table = 0; table < folder->tables->count; table++)
        for (enum file_form form = FORM_OPEN; form <= FORM_GZIPPED; form++) {
            if (!segment->has[table][form])
                continue;
            struct stat status;
            const struct file_name name =
                segment_file_name(folder->tables->at[table], segment->start_ns, form);
            if (fstatat(folder->directory, name.text, &status, AT_SYMLINK_NOFOLLOW) == 0)
                bytes += (uint64_t)MAX(status.st_size, status.st_blocks * 512);
        }
    return bytes;
}

/* An empty folder of the user's was made for this. One with other uses keeps its mode. */
static bool make_private(int directory)
{
    struct stat status;
    DIR *listing = io_open_directory(directory, ".");
    const bool empty = listing != NULL && io_next_entry(listing) == NULL;
    io_close_directory(listing);
    if (fstat(directory, &status) != 0)
        return false;
    if (!empty || status.st_uid != geteuid() || (status.st_mode & S_ISVTX) != 0)
        return true;
    return fchmod(directory, PRIVATE_FOLDER) == 0 || errno == EPERM; /* FAT has no modes */
}

static bool open_directory(struct folder *folder, bool makes, struct error *error)
{
    struct safe_path where;
    if (!safe_path_find(&where, folder->path, error))
        return false;
    if (makes && mkdirat(where.directory, where.name, PRIVATE_FOLDER) != 0 && errno != EEXIST)
        error_set(error, errno, false, "cannot make the folder %s", folder->path);
    else
        folder->directory = safe_path_open(&where, folder->path, O_RDONLY | O_DIRECTORY, 0, error);
    safe_path_close(&where);
    if (folder->directory < 0)
        return false;
    return !makes || make_private(folder->directory) ||
           fail_errno(error, errno, "cannot make %s private", folder->path);
}

static bool open_marker(struct folder *folder, bool makes, struct error *error)
{
    struct stat status;
    const int flags = O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC | (makes ? O_CREAT : 0);
    folder->marker = openat(folder->directory, RECORDING_MARKER, flags, RECORDING_FILE_MODE);
    if (folder->marker < 0 || fstat(folder->marker, &status) != 0)
        return fail_errno(error, errno, "cannot record into %s", folder->path);
    if (!S_ISREG(status.st_mode) || status.st_nlink > 1)
        return fail(error,
                    "will not record into %s: its " RECORDING_MARKER " is a link or no plain file",
                    folder->path);
    return true;
}

/* Each role locks a byte of its own. The writer of a dmon that was just killed may still be at its
 * last sample, so a writer tries for a moment. */
static bool lock(const struct folder *folder, enum folder_role role, struct error *error)
{
    const struct flock byte = {
        .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = role, .l_len = 1};
    const int command = role == ROLE_WRITER ? F_OFD_SETLK : F_OFD_SETLKW;
    for (int tries = 0; fcntl(folder->marker, command, &byte) != 0; tries++) {
        if (errno != EAGAIN && errno != EACCES && errno != EINTR)
            return fail_errno(error, errno, "cannot lock %s", folder->path);
        if (tries == LOCK_TRIES)
            return fail(error,
                        "%s is locked: another dmon is recording into it; choose another folder",
                        folder->path);
        clock_pause(10 * NS_PER_MS);
    }
    return true;
}

static bool check_format(const struct folder *folder, struct error *error)
{
    char line[sizeof FORMAT_LINE + 8];
    io_read_line(folder->directory, RECORDING_MARKER, line, sizeof line);
    /* On a full disk it stays empty until the next start, which must not keep this one from trying.
     */
    if (line[0] == '\0')
        (void)io_write_all(folder->marker, FORMAT_LINE "\n", strlen(FORMAT_LINE "\n"));
    if (text_after(line, "dmon recording, format ") == NULL || text_equal(line, FORMAT_LINE))
        return true;
    return fail(error, "%s was begun by a later dmon; choose another folder", folder->path);
}

/* Only a folder without samples gets the default. One that has samples and no limit, as those of
 * release 2.0 do, keeps them all until somebody chooses. */
static bool settle_keep(struct folder *folder, struct error *error)
{
    char text[sizeof folder->keep.text];
    struct keep remembered;
    io_read_line(folder->directory, KEEP_FILE, text, sizeof text);
    if (keep_parse(text, &remembered) && folder->keep.text[0] == '\0')
        folder->keep = remembered;
    if (folder->keep.text[0] == '\0') {
        struct segments segments = {0};
        if (segments_list(&segments, folder->directory, folder->tables) && segments.count == 0)
            keep_parse(NEW_FOLDER_KEEPS, &folder->keep);
        free(segments.all);
    }
    if (text_equal(folder->keep.text, remembered.text))
        return true;
    /* The old limit goes first, so that it cannot outlive a failure here. */
    if (unlinkat(folder->directory, KEEP_FILE, 0) != 0 && errno != ENOENT)
        return fail_errno(error, errno, "cannot replace %s/" KEEP_FILE, folder->path);
    int fd = openat(folder->directory, KEEP_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                    RECORDING_FILE_MODE);
    text_format(text, sizeof text, "%s\n", folder->keep.text);
    const bool written = fd >= 0 && io_write_all(fd, text, strlen(text));
    io_close(&fd);
    /* On a full disk the limit holds for this run only, which must go on to make room. */
    return written || errno == ENOSPC || errno == EDQUOT ||
           fail_errno(error, errno, "cannot write %s/" KEEP_FILE, folder->path);
}

bool folder_open(struct folder *folder, enum folder_role role, struct error *error)
{
    const bool writes = role == ROLE_WRITER;
    folder->directory = folder->marker = -1;
    if (!open_directory(folder, writes, error) || !open_marker(folder, writes, error))
        return false;
    if (!lock(folder, role, error) || !check_format(folder, error))
        return false;
    return !writes || settle_keep(folder, error);
}

void folder_close(struct folder *folder)
{
    io_close(&folder->marker);
    io_close(&folder->directory);
}
