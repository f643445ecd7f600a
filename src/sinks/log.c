#include "sinks/log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <sys/socket.h>

#include "formats/write/format.h"
#include "formats/write/log_writer.h"
#include "util/clock.h"
#include "util/text.h"

/* The buffer holds a megabyte, or this many samples if they are larger. */
#define BUFFER_BYTES MIB
enum { BUFFER_SAMPLES = 16 };
#define LATE_NS NS_PER_S
#define CLOSING_PATIENCE_NS (400 * NS_PER_MS)

/* In shared memory, so that a sample costs no answer and no second wake-up. */
struct log_progress {
    _Atomic uint64_t done;   /* written or given up */
    _Atomic uint64_t untold; /* lost, and not yet said in the log */
    _Atomic bool failing;
    struct error failure; /* set before `failing` is */
};

struct opening {
    bool opened, repaired;
    struct error error;
};

static void write_sample(struct log_writer *log, struct log_progress *progress, struct buf *message)
{
    uint64_t lost = 0;
    char note[96];
    struct error error;
    memcpy(&lost, message->bytes, sizeof lost);
    lost += progress->untold;
    text_format(note, sizeof note, "lost: %" PRIu64 " sample%s", lost, lost == 1 ? "" : "s");
    const bool written =
        log_writer_append(log, buf_text(message) + sizeof lost, lost > 0 ? note : NULL, &error);
    if (!written && !progress->failing)
        progress->failure = error;
    progress->failing = !written;
    progress->untold = written ? 0 : lost + 1;
    progress->done++;
}

/* It goes on to the end of its input even when cancelled, so what was handed over is written. */
static void serve(void *argument)
{
    const struct logger *logger = argument;
    struct log_writer log;
    struct opening opening = {0};
    struct buf message = {0};
    opening.opened = log_writer_open(&log, logger->path, logger->size_limit, &opening.error);
    opening.repaired = log.repaired;
    (void)parent_send(&opening,
                      sizeof opening); /* a parent that has gone may still have left samples */
    while (opening.opened && parent_receive(&message))
        write_sample(&log, logger->progress, &message);
    log_writer_close(&log);
    buf_free(&message);
}

static void hear(struct logger *logger, bool alive)
{
    struct buf message = {0};
    if (worker_receive(&logger->worker, &message)) {
        struct opening opening = {0};
        memcpy(&opening, message.bytes, sizeof opening);
        logger->answered = true;
        logger->repaired |= opening.repaired;
        logger->refused = !opening.opened;
        logger->refusal = opening.error;
    }
    buf_free(&message);
    if (alive)
        return;
    /* If it was killed, the next sample starts another, which says what went with it. */
    worker_release(&logger->worker);
    logger->dropped += logger->handed - logger->progress->done;
    logger->handed = logger->progress->done;
}

static void on_ready(void *context, int16_t events)
{
    (void)events;
    struct logger *logger = context;
    hear(logger, worker_pump(&logger->worker));
}

static void discard(struct logger *logger)
{
    worker_release(&logger->worker);
    worker_shared_free(logger->progress, sizeof *logger->progress);
    listing_free(&logger->listing);
    buf_free(&logger->text);
    free(logger->path);
    memset(logger, 0, sizeof *logger);
}

bool logger_open(struct logger *logger, const char *path, uint64_t size_limit, int64_t patience_ns,
                 struct error *error)
{
    logger->path = memory_copy_text(path);
    logger->size_limit = size_limit;
    logger->caught_up_ns = clock_now_ns();
    logger->progress = worker_shared_new(sizeof *logger->progress);
    log_columns(&logger->listing.columns);
    const bool started = logger->progress != NULL
                             ? worker_start(&logger->worker, "dmon-log", serve, logger, error)
                             : fail_errno(error, errno, "cannot start the log's writer");
    const int64_t deadline_ns = clock_now_ns() + patience_ns;
    while (logger->worker.pid > 0 && !logger->answered && clock_now_ns() < deadline_ns)
        hear(logger, worker_wait(&logger->worker, deadline_ns));
    if (started && !logger->refused)
        return true;
    if (started)
        *error = logger->refusal;
    discard(logger);
    return false;
}

static void note_progress(struct logger *logger)
{
    const uint64_t done = logger->progress->done;
    if (done != logger->done_then || (done == logger->handed && logger->answered))
        logger->caught_up_ns = clock_now_ns();
    logger->done_then = done;
}

void logger_take(struct logger *logger, const struct listing *rows)
{
    struct error ignored;
    if (logger->refused)
        return;
    note_progress(logger);
    logger->listing.count = logger->text.length = 0;
    for (size_t i = 0; i < rows->count; i++)
        listing_add(&logger->listing, rows->entries[i].row, 0);
    format_csv.page(&logger->text, &(struct page){.listing = &logger->listing});
    if (logger->worker.outbox.length > MAX(BUFFER_BYTES, BUFFER_SAMPLES * logger->text.length) ||
        (logger->worker.pid == 0 &&
         !worker_start(&logger->worker, "dmon-log", serve, logger, &ignored))) {
        logger->dropped++;
        return;
    }
    worker_send(&logger->worker, &logger->dropped, sizeof logger->dropped, logger->text.bytes,
                logger->text.length);
    logger->dropped = 0;
    logger->handed++;
}

void logger_watch(struct logger *logger, struct poller *poller)
{
    poller_add_worker(poller, &logger->worker, on_ready, logger);
}

static bool is_late(struct logger *logger, int64_t allowed_ns)
{
    note_progress(logger);
    return clock_now_ns() - logger->caught_up_ns > allowed_ns;
}

const char *logger_trouble(struct logger *logger)
{
    if (logger->path == NULL)
        return NULL;
    const uint64_t lost = logger->dropped + logger->progress->untold;
    if (logger->progress->failing)
        text_copy(logger->trouble, sizeof logger->trouble, logger->progress->failure.text);
    else if (is_late(logger, LATE_NS))
        text_format(logger->trouble, sizeof logger->trouble,
                    "the log is stalled: the disk of %s does not answer, and %" PRIu64
                    " samples wait",
                    logger->path, logger->handed - logger->done_then);
    else
        return NULL;
    if (lost > 0)
        text_append(logger->trouble, sizeof logger->trouble,
                    "; the log has lost %" PRIu64 " so far", lost);
    return logger->trouble;
}

bool logger_close(struct logger *logger, struct error *error)
{
    if (logger->path == NULL)
        return true;
    const int64_t start_ns = clock_now_ns();
    bool shut = false;
    while (logger->worker.pid > 0 && !is_late(logger, CLOSING_PATIENCE_NS)) {
        /* Closing the file can hang too, and then there is nothing left to wait for. */
        if (logger->handed == logger->progress->done &&
            clock_now_ns() > start_ns + CLOSING_PATIENCE_NS)
            break;
        shut = shut ||
               (logger->worker.outbox.length == 0 && shutdown(logger->worker.fd, SHUT_WR) == 0);
        hear(logger, worker_wait(&logger->worker, clock_now_ns() + 20 * NS_PER_MS));
    }
    const uint64_t lost = logger->dropped + logger->progress->untold;
    bool whole = false;
    if (logger->refused)
        *error = logger->refusal;
    else if (logger->progress->failing)
        error_set(error, 0, false, "%s; the last %" PRIu64 " samples are lost",
                  logger->progress->failure.text, lost);
    else if (lost > 0 || logger->worker.outbox.length > 0)
        error_set(
            error, 0, false,
            "the last samples of %s are lost: its disk does not answer, or its writer was killed",
            logger->path);
    else
        whole = true;
    discard(logger);
    return whole;
}
