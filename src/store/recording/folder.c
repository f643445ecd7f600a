#include <errno.h>
#include <fcntl.h>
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
enum { PRIVATE_FOLDER = 0700, LOCK_TRIES = 30 };

uint64_t folder_segment_bytes(const struct folder *folder)
{
    return MIN(LARGEST_SEGMENT, folder->keep.bytes / 4);
}

int64_t folder_segment_ns(const struct folder *folder)
{
    return CLAMP(folder->keep.age_ns / 8, NS_PER_S / 4, NS_PER_HOUR);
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

bool folder_open(struct folder *folder, enum folder_role role, struct error *error)
{
    const bool writes = role == ROLE_WRITER;
    folder->directory = folder->marker = -1;
    if (!open_directory(folder, writes, error) || !open_marker(folder, writes, error))
        return false;
    return lock(folder, role, error) && check_format(folder, error);
}

void folder_close(struct folder *folder)
{
    io_close(&folder->marker);
    io_close(&folder->directory);
}
