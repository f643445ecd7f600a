#include "store/log_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <strings.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/tables/disks.h"
#include "output/formats/format.h"
#include "store/csv_reader.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

enum { BLOCK = 8192, LOCK_TRIES = 30 };

static const char first_format[] =
    "time,interval_s,device,label,id,type,parents,state,queue,avg_queue,busy_pct,ops_s,kib_s,op_ms,"
    "reads_s,read_kib_s,read_ms,read_size_kib,read_merges_s,writes_s,write_kib_s,write_ms,"
    "write_size_kib,write_merges_s,discards_s,discard_kib_s,discard_ms,discard_size_kib,flushes_s,"
    "flush_ms,read_ahead_kib,host,cached_kib,active_kib,dirty_kib,writeback_kib,"
    "dirty_background_kib,dirty_limit_kib,dirtied_kib_s,written_kib_s,evicted_kib_s,refault_kib_s,"
    "swap_in_kib_s,swap_out_kib_s,pressure_some_pct,pressure_full_pct,p50_ms,p99_ms,max_ms,"
    "read_p99_ms,write_p99_ms,flush_p99_ms,oldest_ms,throttled_ms,asked_kib_s,fetched_kib_s,hit_"
    "pct,"
    "faulted_kib_s,top,note";

void log_columns(struct column_list *list)
{
    columns_pick(list, &disk_schema, first_format);
    for (size_t i = 0; i < disk_schema.count; i++)
        if (disk_schema.columns[i].logged)
            columns_add(list, &disk_schema.columns[i]);
}

/* Where a key is among today's columns, or -1. */
static int16_t position_of(const struct log_writer *log, const char *key)
{
    for (size_t i = 0; i < log->columns.count; i++)
        if (strcasecmp(log->columns.at[i]->key, key) == 0)
            return (int16_t)i;
    return -1;
}

/* The worker of a dmon that was just killed may still be writing its last sample. */
static bool lock(const struct log_writer *log, struct error *error)
{
    for (int tries = 1; flock(log->fd, LOCK_EX | LOCK_NB) != 0; tries++) {
        const struct timespec pause = timespec_of(10 * NS_PER_MS);
        if (errno != EWOULDBLOCK)
            return fail_errno(error, errno, "cannot lock %s", log->path);
        if (tries == LOCK_TRIES || nanosleep(&pause, NULL) != 0)
            return fail(error, "%s is locked: another dmon is writing it; choose another file",
                        log->path);
    }
    return true;
}

static bool read_at(struct log_writer *log, off_t offset, size_t length, struct error *error)
{
    const ssize_t got = pread(log->fd, buf_room(&log->scratch, length), length, offset);
    return got == (ssize_t)length ||
           fail_errno(error, got < 0 ? errno : EIO, "cannot read %s", log->path);
}

static bool adopt_header(struct log_writer *log, char *header)
{
    char *cells[MAX_COLUMNS];
    bool open_quote = false;
    uint32_t essentials = 0;
    header += text_after(header, "\xef\xbb\xbf") != NULL ? 3 : 0;
    log->width = csv_split(text_trim(header), ',', cells, &open_quote);
    log->remaps = log->width != log->columns.count;
    for (size_t i = 0; i < log->width && log->width <= MAX_COLUMNS; i++) {
        log->cell_for[i] = position_of(log, cells[i]);
        log->remaps |= log->cell_for[i] != (int16_t)i;
        /* The first three are time, interval_s and device. */
        essentials += log->cell_for[i] >= 0 && log->cell_for[i] < 3;
    }
    return essentials == 3;
}

static bool check_header(struct log_writer *log, off_t size, struct error *error)
{
    const size_t length = (size_t)MIN(size, BLOCK);
    if (!read_at(log, 0, length, error))
        return false;
    char *start = log->scratch.bytes;
    char *end = memchr(start, '\n', length);
    struct buf own = {0};
    csv_add_header(&own, &log->columns);
    const bool torn_own =
        end == NULL && length < own.length && memcmp(start, own.bytes, length) == 0;
    buf_free(&own);
    if (end != NULL)
        *end = '\0';
    return torn_own || (end != NULL && adopt_header(log, start)) ||
           fail(error,
                "%s is not a dmon log: its header is foreign, so it was left untouched; "
                "choose another file",
                log->path);
}

/* An editor may drop the last newline; a line that has all its cells is whole. */
static bool is_whole_row(struct log_writer *log, off_t start, off_t size, struct error *error)
{
    char *cells[MAX_COLUMNS];
    bool open_quote = false;
    const size_t length = (size_t)(size - start);
    if (length > MAX_LINE_BYTES || !read_at(log, start, length, error))
        return false;
    log->scratch.bytes[length] = '\0';
    /* After a power cut, the end of a file can be zeros. */
    return strlen(log->scratch.bytes) == length &&
           csv_split(log->scratch.bytes, ',', cells, &open_quote) == log->width && !open_quote;
}

static bool mend_last_line(struct log_writer *log, off_t size, struct error *error)
{
    off_t end = size;
    for (const char *newline = NULL; end > 0 && newline == NULL;) {
        const size_t length = (size_t)MIN(end, BLOCK);
        end -= (off_t)length;
        if (!read_at(log, end, length, error))
            return false;
        newline = memrchr(log->scratch.bytes, '\n', length);
        end += newline != NULL ? newline + 1 - log->scratch.bytes : 0;
    }
    if (end == size)
        return true;
    if (end > 0 && is_whole_row(log, end, size, error))
        return io_write_all(log->fd, "\n", 1) ||
               fail_errno(error, errno, "cannot write %s", log->path);
    log->repaired = true;
    return ftruncate(log->fd, end) == 0 ||
           fail_errno(error, errno, "cannot cut the torn last line off %s", log->path);
}

static bool take_over(struct log_writer *log, struct error *error)
{
    struct stat status;
    if (!lock(log, error))
        return false;
    if (fstat(log->fd, &status) != 0 || !S_ISREG(status.st_mode))
        return fail(error, "cannot log to %s: it is not a regular file", log->path);
    log->inode = status.st_ino;
    if (status.st_size == 0)
        return true;
    return check_header(log, status.st_size, error) && mend_last_line(log, status.st_size, error);
}

static bool open_file(struct log_writer *log, struct error *error)
{
    struct stat status;
    io_close(&log->fd);
    log->remaps = false;
    log->scratch.length = 0;
    /* Checked before the open too, which alone can disturb a device. */
    if (fstatat(log->where.directory, log->where.name, &status, 0) == 0 && !S_ISREG(status.st_mode))
        return fail(error, "cannot log to %s: it is not a regular file; for a pipe, use --csv",
                    log->path);
    log->fd =
        safe_path_open(&log->where, log->path, O_RDWR | O_CREAT | O_APPEND, MODE_PRIVATE, error);
    if (log->fd >= 0 && take_over(log, error))
        return true;
    io_close(&log->fd);
    return false;
}

bool log_writer_open(struct log_writer *log, const char *path, uint64_t size_limit,
                     struct error *error)
{
    *log = (struct log_writer){.path = path, .size_limit = size_limit, .fd = -1};
    log_columns(&log->columns);
    return safe_path_find(&log->where, path, error) && open_file(log, error);
}

static bool rotate(struct log_writer *log, struct error *error)
{
    char older[NAME_MAX + 8];
    text_format(older, sizeof older, "%s.1", log->where.name);
    if (renameat(log->where.directory, log->where.name, log->where.directory, older) != 0)
        return fail_errno(error, errno, "cannot move %s to %s", log->path, older);
    return open_file(log, error);
}

/* Follows the name if logrotate has moved the file away, and gives the size. */
static bool find_end(struct log_writer *log, size_t adding, off_t *size, struct error *error)
{
    struct stat status;
    const bool same = log->fd >= 0 &&
                      fstatat(log->where.directory, log->where.name, &status, 0) == 0 &&
                      status.st_ino == log->inode;
    if (!same && !open_file(log, error))
        return false;
    if (!same && fstat(log->fd, &status) != 0)
        return fail_errno(error, errno, "cannot examine %s", log->path);
    *size = status.st_size;
    if (log->size_limit == 0 || *size == 0 || (uint64_t)*size + adding <= log->size_limit)
        return true;
    *size = 0;
    return rotate(log, error);
}

static void add_rewritten(struct log_writer *log, char *line, const char *note)
{
    const size_t note_at = (size_t)position_of(log, "note");
    const size_t width = log->remaps ? log->width : log->columns.count;
    char *cells[MAX_COLUMNS];
    bool open_quote = false;
    struct buf notes = {0};
    const size_t count = csv_split(line, ',', cells, &open_quote);
    if (note != NULL && note_at < count) {
        buf_printf(&notes, "%s%s%s", cells[note_at], cells[note_at][0] != '\0' ? "; " : "", note);
        cells[note_at] = buf_text(&notes);
    }
    for (size_t i = 0; i < width; i++) {
        const size_t from = log->remaps ? (size_t)log->cell_for[i] : i;
        csv_add_text(&log->scratch, from < count ? cells[from] : "");
        buf_add_char(&log->scratch, i + 1 < width ? ',' : '\n');
    }
    buf_free(&notes);
}

bool log_writer_append(struct log_writer *log, char *sample, const char *note, struct error *error)
{
    off_t size = 0;
    if (!find_end(log, strlen(sample), &size, error))
        return false;
    log->scratch.length = 0;
    if (size == 0) {
        log->remaps = false;
        csv_add_header(&log->scratch, &log->columns);
    }
    if (!log->remaps && note == NULL)
        buf_add_text(&log->scratch, sample);
    else
        for (char *end; (end = strchr(sample, '\n')) != NULL; sample = end + 1) {
            *end = '\0';
            add_rewritten(log, sample, end[1] == '\0' ? note : NULL);
        }
    /* One write, so that a sample is there whole or not at all. */
    if (io_write_all(log->fd, log->scratch.bytes, log->scratch.length))
        return true;
    error_set(error, errno, false, "cannot write %s", log->path);
    if (ftruncate(log->fd, size) != 0)
        io_close(&log->fd); /* opening it again cuts off the torn line */
    return false;
}

void log_writer_add_missing(const struct log_writer *log, bool traced, struct buf *keys)
{
    for (size_t column = 0; log->remaps && column < log->columns.count; column++) {
        size_t cell = 0;
        while (cell < log->width && log->cell_for[cell] != (int16_t)column)
            cell++;
        const struct column *wanted = log->columns.at[column];
        if (cell < log->width || (wanted->logged && (wanted->needs & NEED_TRACE) != 0 && !traced))
            continue;
        buf_separate(keys, ", ");
        buf_add_text(keys, wanted->key);
    }
}

void log_writer_close(struct log_writer *log)
{
    io_close(&log->fd);
    safe_path_close(&log->where);
    buf_free(&log->scratch);
}
