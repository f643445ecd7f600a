#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "store/dates.h"
#include "store/recording/upkeep.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

#define TEMPORARY ".dmon-compressing"
#define HEADER_START "time,interval_s,"

struct upkeep {
    struct folder folder;
    struct segments segments;
    struct buf text;
};

static struct file_name name_of(const struct upkeep *upkeep, const struct segment *segment,
                                size_t table, enum file_form form)
{
    return segment_file_name(upkeep->folder.tables->at[table], segment->start_ns, form);
}

/* -1 unless it is a plain file of the user who owns the recording. */
static int open_own(const struct upkeep *upkeep, const char *name, struct stat *status)
{
    struct stat marker;
    if (fstatat(upkeep->folder.directory, name, status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status->st_mode))
        return -1;
    if (fstat(upkeep->folder.marker, &marker) != 0 ||
        (status->st_uid != marker.st_uid && status->st_uid != geteuid()))
        return -1;
    return openat(upkeep->folder.directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

/* A name is no proof: the file must also begin as dmon's do, or as what a crash leaves of that. */
static bool is_dmons(const struct upkeep *upkeep, const char *name)
{
    struct stat status;
    char start[sizeof HEADER_START] = "";
    int fd = open_own(upkeep, name, &status);
    gzFile file = fd >= 0 ? gzdopen(fd, "rb") : NULL;
    if (file == NULL) {
        io_close(&fd);
        return false;
    }
    const int got = gzread(file, start, sizeof start - 1);
    (void)gzclose(file); /* it was only read */
    return got >= 0 && text_after(HEADER_START, start) != NULL;
}

static bool is_being_written(const struct upkeep *upkeep, const struct segment *segment)
{
    struct stat status;
    if (!segment->has[0][FORM_OPEN])
        return false;
    int fd = open_own(upkeep, name_of(upkeep, segment, 0, FORM_OPEN).text, &status);
    const bool locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0;
    io_close(&fd);
    return locked;
}

static bool remove_file(const struct upkeep *upkeep, const char *name, struct error *error)
{
    return unlinkat(upkeep->folder.directory, name, 0) == 0 || errno == ENOENT ||
           fail_errno(error, errno, "cannot delete %s/%s", upkeep->folder.path, name);
}

/* One rename takes the whole segment out of the recording, and only then do its files go. */
static bool delete_segment(const struct upkeep *upkeep, const struct segment *segment,
                           struct error *error)
{
    const int directory = upkeep->folder.directory;
    const struct file_name doomed = name_of(upkeep, segment, 0, FORM_DOOMED);
    for (size_t table = 0; table < upkeep->folder.tables->count; table++)
        for (enum file_form form = FORM_OPEN; form <= FORM_GZIPPED; form++) {
            const struct file_name name = name_of(upkeep, segment, table, form);
            if (!segment->has[table][form] || !is_dmons(upkeep, name.text))
                continue;
            if (table == 0 && renameat(directory, name.text, directory, doomed.text) != 0)
                return fail_errno(error, errno, "cannot delete %s/%s", upkeep->folder.path,
                                  name.text);
            if (!remove_file(upkeep, name.text, error))
                return false;
        }
    return !is_dmons(upkeep, doomed.text) || remove_file(upkeep, doomed.text, error);
}

/* A walk from the newest segment to the oldest. */
struct walk {
    uint64_t bytes, most_bytes;
    int64_t age_ns;
    int64_t edge_ns; /* the earliest time so far, by the wall clock */
    bool ok;
};

/* The newest closed segment stays whatever its size. */
static void judge_segment(const struct upkeep *upkeep, const struct segment *segment,
                          struct walk *walk, struct error *error)
{
    const int64_t most_age_ns = upkeep->folder.keep.age_ns;
    walk->edge_ns = MIN(walk->edge_ns, segment->start_ns);
    if (is_being_written(upkeep, segment))
        return;
    const bool is_newest = walk->bytes == 0;
    walk->bytes += folder_bytes_of(&upkeep->folder, segment);
    const bool too_much = !is_newest && walk->bytes > walk->most_bytes;
    const bool too_old = most_age_ns > 0 && walk->age_ns > most_age_ns;
    if (too_much || too_old || segment->has[0][FORM_DOOMED])
        walk->ok &= delete_segment(upkeep, segment, error_while(walk->ok, error));
}

/* The wall clock is not trusted with the past. This writer's own segments are aged by a clock that
 * nobody sets. The earlier ones are aged by the time that was recorded since, and by the gaps. A
 * long gap may be a machine that was off, or a clock that is wrong, so it counts for no more than
 * the time that has passed since it. */
static bool delete_excess(const struct upkeep *upkeep, int64_t now_ns, uint64_t most_bytes,
                          struct error *error)
{
    const struct folder *folder = &upkeep->folder;
    const struct segments *segments = &upkeep->segments;
    bool *judged = memory_new(segments->count + 1, sizeof *judged);
    struct walk walk = {.most_bytes = most_bytes, .edge_ns = now_ns, .ok = true};
    for (size_t own = folder->own_count; own-- > 0;) {
        walk.age_ns = clock_read_ns(CLOCK_BOOTTIME) - folder->own[own].closed_ns;
        for (size_t i = 0; i < segments->count; i++)
            if (!judged[i] && segments->all[i].start_ns == folder->own[own].start_ns) {
                judge_segment(upkeep, &segments->all[i], &walk, error);
                judged[i] = true;
            }
    }
    for (size_t i = segments->count; i-- > 0;) {
        if (judged[i])
            continue;
        const struct segment *segment = &segments->all[i];
        const int64_t end_ns = segment_likely_end_ns(segments, i, folder->directory);
        const int64_t gap_ns = MAX(0, walk.edge_ns - end_ns);
        const bool is_long = gap_ns > folder->keep.age_ns / 16;
        const bool is_ahead = segment->start_ns > now_ns;
        walk.age_ns += is_long ? MIN(gap_ns, walk.age_ns) : gap_ns;
        judge_segment(upkeep, segment, &walk, error);
        walk.age_ns += is_ahead ? 0 : MIN(end_ns, now_ns) - segment->start_ns;
    }
    free(judged);
    return walk.ok;
}

/* Cuts the text back to the end of its last whole sample. `whole_ns` is that sample's time: the
 * disks' text sets it, or leaves it as it is if it has none. */
static void cut_to_whole_samples(struct buf *text, bool of_disks, int64_t *whole_ns)
{
    for (const char *end; (end = memrchr(buf_text(text), '\n', text->length)) != NULL;) {
        const char *before = memrchr(text->bytes, '\n', (size_t)(end - text->bytes));
        text->length = (size_t)(end + 1 - text->bytes);
        if (before == NULL)
            return; /* the header */
        const char *at = before + 1;
        char cells[3][64];
        for (size_t i = 0; i < COUNT_OF(cells); i++)
            text_next_word(&at, ',', cells[i], sizeof cells[i]);
        struct timestamp time;
        const bool timed =
            date_parse(cells[0], &(enum date_order){ORDER_UNKNOWN}, &time) == DATE_WITH_OFFSET;
        if (timed && of_disks && text_equal(cells[2], "total"))
            *whole_ns = time.ns;
        if (timed && time.ns <= *whole_ns)
            return;
        text->length = (size_t)(before + 1 - text->bytes);
    }
    text->length = 0;
}

/* It keeps the time of the last change, by which a reader knows where the recording ends. */
static bool write_gzipped(int fd, const struct buf *text, const struct stat *original)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 3);
    gzFile file = copy >= 0 ? gzdopen(copy, "wb9") : NULL;
    if (file == NULL) {
        io_close(&copy);
        return false;
    }
    const bool written = gzfwrite(text->bytes, 1, text->length, file) == text->length;
    if (gzclose(file) != Z_OK || !written)
        return false;
    (void)futimens(fd, (struct timespec[]){original->st_atim, original->st_mtim}); /* a hint only */
    return fsync(fd) == 0;
}

static bool read_whole_samples(struct upkeep *upkeep, const char *name, bool of_disks,
                               int64_t *whole_ns, struct stat *status)
{
    int fd = open_own(upkeep, name, status);
    const bool read = fd >= 0 && io_read_all(fd, &upkeep->text);
    io_close(&fd);
    if (read)
        cut_to_whole_samples(&upkeep->text, of_disks, whole_ns);
    return read;
}

/* The original goes only when its copy is on the disk under its name. */
static bool compress_file(struct upkeep *upkeep, const struct segment *segment, size_t table,
                          int64_t whole_ns, struct error *error)
{
    const int directory = upkeep->folder.directory;
    const struct file_name name = name_of(upkeep, segment, table, FORM_OPEN);
    struct stat status;
    if (!segment->has[table][FORM_OPEN] || !is_dmons(upkeep, name.text))
        return true;
    int fd =
        openat(directory, TEMPORARY, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, RECORDING_FILE_MODE);
    bool ok = fd >= 0 && read_whole_samples(upkeep, name.text, false, &whole_ns, &status);
    if (ok)
        ok = write_gzipped(fd, &upkeep->text, &status);
    if (ok)
        ok = renameat(directory, TEMPORARY, directory,
                      name_of(upkeep, segment, table, FORM_GZIPPED).text) == 0;
    io_close(&fd);
    if (ok && (fsync(directory) == 0 || errno == EINVAL))
        return remove_file(upkeep, name.text, error);
    error_set(error, errno, false, "cannot compress %s/%s", upkeep->folder.path, name.text);
    (void)unlinkat(directory, TEMPORARY, 0); /* the next run tries again */
    return false;
}

/* The disks come last, since their open file says where the others end. */
static bool compress_segment(struct upkeep *upkeep, const struct segment *segment,
                             struct error *error)
{
    const struct file_name disks = name_of(upkeep, segment, 0, FORM_OPEN);
    int64_t whole_ns = segment->has[0][FORM_OPEN] ? 0 : INT64_MAX;
    struct stat status;
    if (segment->has[0][FORM_DOOMED] || is_being_written(upkeep, segment))
        return true;
    if (segment->has[0][FORM_OPEN]) {
        if (!is_dmons(upkeep, disks.text) ||
            !read_whole_samples(upkeep, disks.text, true, &whole_ns, &status))
            return true;
        if (whole_ns == 0)
            return delete_segment(upkeep, segment, error);
    }
    for (size_t table = upkeep->folder.tables->count; table-- > 0;)
        if (!compress_file(upkeep, segment, table, whole_ns, error))
            return false;
    return true;
}

static bool list(struct upkeep *upkeep, struct error *error)
{
    return segments_list(&upkeep->segments, upkeep->folder.directory, upkeep->folder.tables) ||
           fail_errno(error, errno, "cannot list %s", upkeep->folder.path);
}

/* A segment that was closed while the others were compressed would count at many times its final
 * size, and push out older ones for nothing. The next run compresses and counts it. */
static void forget_uncompressed(struct segments *segments)
{
    size_t kept = 0;
    for (size_t i = 0; i < segments->count; i++)
        if (!segments->all[i].has[0][FORM_OPEN])
            segments->all[kept++] = segments->all[i];
    segments->count = kept;
}

/* What is too old goes first, which may make room. Size is judged once all is compressed. */
static bool tidy(struct upkeep *upkeep, int64_t now_ns, struct error *error)
{
    if (!remove_file(upkeep, TEMPORARY, error) || !list(upkeep, error))
        return false;
    bool ok = delete_excess(upkeep, now_ns, UINT64_MAX, error);
    for (size_t i = 0; i < upkeep->segments.count; i++)
        ok &= compress_segment(upkeep, &upkeep->segments.all[i], error_while(ok, error));
    if (!list(upkeep, error_while(ok, error)))
        return false;
    if (ok)
        forget_uncompressed(&upkeep->segments);
    const uint64_t most_bytes = folder_closed_bytes(&upkeep->folder);
    return delete_excess(upkeep, now_ns, most_bytes, error_while(ok, error)) && ok;
}

bool upkeep_run(struct folder folder, int64_t now_ns, struct error *error)
{
    struct upkeep upkeep = {.folder = folder};
    const bool ok = folder_open(&upkeep.folder, ROLE_UPKEEP, error) && tidy(&upkeep, now_ns, error);
    folder_close(&upkeep.folder);
    free(upkeep.segments.all);
    buf_free(&upkeep.text);
    return ok;
}
