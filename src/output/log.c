/* --log: the selected disks, appended to one CSV file. */
#include <inttypes.h>

#include "output/spool.h"
#include "store/log_writer.h"
#include "util/flusher.h"
#include "util/text.h"

struct log_sink {
    struct spool spool;
    struct listing rows;
    struct log_writer file;
    ino_t named_inode; /* of the file whose name has been given to the flusher */
};

static struct flusher flusher;

static bool open_file(void *state, struct error *error)
{
    struct log_sink *log = state;
    struct error *notice = &log->spool.notice;
    struct buf missing = {0};
    if (!log_writer_open(&log->file, log->spool.path, log->spool.setup->options->log_size, error))
        return false;
    log_writer_add_missing(&log->file, log->spool.setup->options->trace, &missing);
    if (missing.length > 0)
        error_set(notice, 0, false,
                  "%s keeps its own header, so it cannot hold these columns: %s; a new file would",
                  log->spool.path, buf_text(&missing));
    if (log->file.repaired && missing.length > 0)
        error_hint(notice, "its last line was torn, and has been cut off");
    else if (log->file.repaired)
        error_set(notice, 0, false, "%s: its last line was torn, and has been cut off",
                  log->spool.path);
    buf_free(&missing);
    flusher_begin(&flusher);
    return true;
}

static bool append(void *state, struct buf message, uint64_t lost, struct error *error)
{
    struct log_sink *log = state;
    char note[64] = "";
    if (lost > 0)
        text_format(note, sizeof note, "lost: %" PRIu64 " sample%s", lost, lost == 1 ? "" : "s");
    if (!log_writer_append(&log->file, message.bytes, text_or(note, NULL), error))
        return false;
    flusher_note(&flusher, log->file.where.name);
    if (log->file.inode != log->named_inode)
        flusher_note(&flusher, ".");
    log->named_inode = log->file.inode;
    flusher_tick(&flusher, log->file.where.directory, log->spool.path, &log->spool.notice);
    return true;
}

static void close_file(void *state)
{
    log_writer_close(&((struct log_sink *)state)->file);
}

static bool open_sink(void *state, const struct sink_setup *setup, struct error *error)
{
    static const struct spool_writer writer = {"dmon-log", "log", .open = open_file,
                                               .write = append, .close = close_file};
    struct log_sink *log = state;
    log_columns(&log->rows.columns);
    return spool_open(&log->spool, &writer, setup, error);
}

/* Its columns `top` and those of tracing stay empty unless the options ask for them. */
static uint64_t needs(const void *state)
{
    return columns_needs(&((const struct log_sink *)state)->rows.columns) & ~(uint64_t)NEED_TOP;
}

static void take(void *state, const struct frame *frame)
{
    struct log_sink *log = state;
    selection_fill(&log->spool.setup->options->selection, (struct arrangement){0}, frame,
                   &log->rows);
    log->spool.message.length = 0;
    format_csv.page(&log->spool.message, &(struct page){.listing = &log->rows});
    if (log->rows.count > 0)
        spool_send(&log->spool);
}

static bool close_sink(void *state, bool complete, struct error *error)
{
    listing_free(&((struct log_sink *)state)->rows);
    return spool_close(state, complete, error);
}

const struct sink sink_log = {
    offsetof(struct options, log), sizeof(struct log_sink), open_sink,          needs, take,
    .watch = spool_watch,          .report = spool_report,  .close = close_sink};
