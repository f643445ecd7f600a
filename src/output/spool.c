#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "output/spool.h"
#include "util/clock.h"
#include "util/signals.h"

/* The buffer holds a megabyte, or this many samples if they are larger. */
#define BUFFER_BYTES MIB
enum { BUFFER_SAMPLES = 16 };
#define LATE_NS NS_PER_S
#define CLOSING_PATIENCE_NS (400 * NS_PER_MS)
/* Until the first write nobody knows whether a file that is replaced can be written at all. */
#define FIRST_PATIENCE_NS (5 * NS_PER_S)
#define HUNG_WORDS \
    "cannot write %s: its disk does not answer; choose a file on another, or under /run"

/* In shared memory, so that a sample costs no answer and no second wake-up. */
struct spool_progress {
    _Atomic uint64_t done;   /* written or given up */
    _Atomic uint64_t untold; /* lost, and not yet said in the file */
    _Atomic bool failing;
    struct error failure; /* set before `failing` is */
};

/* It comes before each message. */
struct envelope {
    uint64_t dropped; /* samples, since the last that was handed over */
    uint64_t amends;
};

/* What the worker says after opening, and when it has a notice or gives up. */
struct answer {
    bool refused;
    struct error text; /* why; or else a notice, or "" */
};

static void answer(struct spool *spool, const struct error *refusal)
{
    const struct answer message = {refusal != NULL, refusal != NULL ? *refusal : spool->notice};
    (void)parent_send(&message, sizeof message); /* a parent that has gone may have left samples */
    spool->notice.text[0] = '\0';
}

/* False if the worker gives up. */
static bool write_sample(struct spool *spool, struct buf body, uint64_t dropped)
{
    struct spool_progress *progress = spool->progress;
    struct error error;
    const uint64_t lost = dropped + progress->untold;
    const bool written = spool->writer->write(spool, body, lost, &error);
    if (!written && spool->writer->replaces && progress->done == 0) {
        answer(spool, &error);
        return false;
    }
    if (!written && !progress->failing)
        progress->failure = error;
    progress->failing = !written;
    progress->untold = written ? 0 : lost + 1;
    progress->done++;
    if (spool->notice.text[0] != '\0')
        answer(spool, NULL);
    return true;
}

static bool write_message(struct spool *spool, struct buf *message)
{
    struct envelope envelope;
    memcpy(&envelope, message->bytes, sizeof envelope);
    const struct buf body = {buf_text(message) + sizeof envelope, message->length - sizeof envelope,
                             0};
    if (!envelope.amends)
        return write_sample(spool, body, envelope.dropped);
    spool->writer->amend(spool, body);
    return true;
}

/* It goes on to the end of its input even when cancelled, so what was handed over is written. */
static void serve(void *argument)
{
    struct spool *spool = argument;
    const struct spool_writer *writer = spool->writer;
    struct buf message = {0};
    struct error error;
    spool->notice.text[0] = '\0';
    bool going = writer->open == NULL || writer->open(spool, &error);
    answer(spool, going ? NULL : &error);
    while (going && parent_receive(&message))
        going = write_message(spool, &message);
    if (writer->close != NULL)
        writer->close(spool);
    buf_free(&message);
}

static void hear(struct spool *spool, bool alive)
{
    struct buf message = {0};
    while (worker_receive(&spool->worker, &message)) {
        struct answer heard;
        memcpy(&heard, message.bytes, sizeof heard);
        spool->answered = true;
        spool->refused = heard.refused;
        if (heard.text.text[0] != '\0')
            *(heard.refused ? &spool->refusal : &spool->notice) = heard.text;
    }
    buf_free(&message);
    if (alive)
        return;
    /* If it was killed, the next sample starts another, which says what went with it. */
    worker_release(&spool->worker);
    spool->dropped += spool->handed - spool->progress->done;
    spool->handed = spool->progress->done;
}

static void on_ready(void *context, int16_t events)
{
    (void)events;
    struct spool *spool = context;
    hear(spool, worker_pump(&spool->worker));
}

void spool_watch(void *state, struct poller *poller)
{
    struct spool *spool = state;
    if (poller != NULL)
        poller_add_worker(poller, &spool->worker, on_ready, spool);
}

bool spool_open(struct spool *spool, const struct spool_writer *writer,
                const struct sink_setup *setup, struct error *error)
{
    spool->writer = writer;
    spool->setup = setup;
    spool->path = memory_copy_text(setup->path);
    spool->caught_up_ns = clock_now_ns();
    if (setup->replays)
        return writer->open == NULL || writer->open(spool, error);
    spool->progress = worker_shared_new(sizeof *spool->progress);
    if (spool->progress == NULL)
        return fail_errno(error, errno, "cannot start the writer of %s", setup->path);
    if (!worker_start(&spool->worker, writer->worker_name, serve, spool, error))
        return false;
    const int64_t deadline_ns = clock_now_ns() + setup->patience_ns;
    while (spool->worker.pid > 0 && !spool->answered && clock_now_ns() < deadline_ns)
        hear(spool, worker_wait(&spool->worker, deadline_ns));
    if (spool->refused)
        *error = spool->refusal;
    return !spool->refused;
}

static bool is_late(struct spool *spool, int64_t allowed_ns)
{
    const uint64_t done = spool->progress->done;
    if (done != spool->done_then || (done == spool->handed && spool->answered))
        spool->caught_up_ns = clock_now_ns();
    spool->done_then = done;
    return clock_now_ns() - spool->caught_up_ns > allowed_ns;
}

static bool has_room(const struct spool *spool)
{
    return spool->worker.outbox.length <= MAX(BUFFER_BYTES, BUFFER_SAMPLES * spool->message.length);
}

static void send_message(struct spool *spool, struct envelope envelope)
{
    worker_send(&spool->worker, &envelope, sizeof envelope, spool->message.bytes,
                spool->message.length);
}

static void hand_over(struct spool *spool)
{
    struct worker *worker = &spool->worker;
    struct error ignored;
    bool can_go = has_room(spool);
    if (worker->pid == 0)
        can_go = worker_start(worker, spool->writer->worker_name, serve, spool, &ignored);
    if (!can_go) {
        spool->dropped++;
        return;
    }
    is_late(spool, 0); /* it has had nothing to do until now */
    send_message(spool, (struct envelope){.dropped = spool->dropped});
    spool->dropped = 0;
    spool->handed++;
}

static void write_directly(struct spool *spool)
{
    const struct buf body = {buf_text(&spool->message), spool->message.length, 0};
    spool->refused = !spool->writer->write(spool, body, 0, &spool->refusal);
}

void spool_send(struct spool *spool)
{
    const bool replays = spool->setup->replays;
    spool->waiting = spool->writer->replaces && (replays || spool->handed > spool->progress->done);
    if (spool->refused || spool->waiting)
        return;
    if (replays)
        write_directly(spool);
    else
        hand_over(spool);
}

void spool_amend(struct spool *spool)
{
    if (spool->worker.pid > 0 && has_room(spool))
        send_message(spool, (struct envelope){.amends = true});
}

static const char *trouble_of(struct spool *spool)
{
    const struct spool_writer *writer = spool->writer;
    const uint64_t lost = spool->dropped + spool->progress->untold;
    struct error *trouble = &spool->trouble;
    if (spool->progress->failing)
        *trouble = spool->progress->failure;
    else if (!is_late(spool, writer->replaces ? 2 * LATE_NS : LATE_NS))
        return NULL;
    else if (writer->replaces)
        error_set(trouble, 0, false, HUNG_WORDS, spool->path);
    else
        error_set(trouble, 0, false,
                  "the %s is stalled: the disk of %s does not answer, and %" PRIu64 " samples wait",
                  writer->noun, spool->path, spool->handed - spool->done_then);
    if (lost > 0 && !writer->replaces)
        error_hint(trouble, "the %s has lost %" PRIu64 " so far", writer->noun, lost);
    return trouble->text;
}

bool spool_report(void *state, struct sink_status *status)
{
    struct spool *spool = state;
    if (status->trouble == NULL && !spool->setup->replays && !spool->refused)
        status->trouble = trouble_of(spool);
    if (status->notice == NULL && spool->notice.text[0] != '\0') {
        spool->said = spool->notice;
        spool->notice.text[0] = '\0';
        status->notice = spool->said.text;
    }
    return !spool->refused;
}

static void await_end(struct spool *spool, bool complete)
{
    const int64_t start_ns = clock_now_ns();
    for (bool shut = false; spool->worker.pid > 0;) {
        const uint64_t done = spool->progress->done;
        const bool waits_long =
            complete && spool->writer->replaces && done == 0 && !signals_ending();
        if (is_late(spool, waits_long ? FIRST_PATIENCE_NS : CLOSING_PATIENCE_NS))
            return;
        /* Closing the file can hang too, and then there is nothing left to wait for. */
        if (spool->handed == done && clock_now_ns() > start_ns + CLOSING_PATIENCE_NS)
            return;
        if (!shut && spool->worker.outbox.length == 0)
            shut = shutdown(spool->worker.fd, SHUT_WR) == 0;
        hear(spool, worker_wait(&spool->worker, clock_now_ns() + 20 * NS_PER_MS));
    }
}

static bool finish_worker(struct spool *spool, bool complete, struct error *error)
{
    if (spool->waiting && !spool->refused)
        hand_over(spool);
    await_end(spool, complete);
    const struct spool_progress *progress = spool->progress;
    const uint64_t lost = spool->dropped + progress->untold;
    if (spool->refused)
        return true;
    if (spool->writer->replaces && progress->failing)
        return fail(error, "%s", progress->failure.text);
    if (spool->writer->replaces)
        return progress->done > 0 || spool->handed + lost == 0 ||
               fail(error, HUNG_WORDS, spool->path);
    if (progress->failing)
        return fail(error, "%s; the last %" PRIu64 " samples are lost", progress->failure.text,
                    lost);
    if (lost > 0 || spool->worker.outbox.length > 0)
        return fail(
            error,
            "the last samples of %s are lost: its disk does not answer, or its writer was killed",
            spool->path);
    return true;
}

bool spool_close(void *state, bool complete, struct error *error)
{
    struct spool *spool = state;
    bool whole = true;
    if (spool->progress != NULL)
        whole = finish_worker(spool, complete, error);
    else if (spool->setup->replays && spool->writer->replaces && complete)
        write_directly(spool);
    else if (spool->setup->replays && spool->writer->close != NULL)
        spool->writer->close(spool);
    if (spool->refused)
        *error = spool->refusal;
    worker_release(&spool->worker);
    worker_shared_free(spool->progress, sizeof *spool->progress);
    buf_free(&spool->message);
    free(spool->path);
    return whole && !spool->refused;
}
