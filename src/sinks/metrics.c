#include "sinks/metrics.h"

#include "formats/read/overwrite.h"
#include "util/clock.h"
#include "util/safe_path.h"
#include "util/signals.h"

#define CLOSING_PATIENCE_NS (400 * NS_PER_MS)
#define LATE_NS (2 * NS_PER_S)
#define HUNG_WORDS "its disk does not answer; choose a file on another, or under /run"
/* Until the first answer nobody knows whether the file can be written at all. */
#define FIRST_PATIENCE_NS (5 * NS_PER_S)

/* It answers each text with an error, which is empty on success. */
static void serve(void *argument)
{
    const struct exporter *exporter = argument;
    struct buf text = {0};
    bool may_replace = false;
    while (parent_receive(&text)) {
        struct error error = {.text = ""};
        may_replace = may_replace || overwrite_check(exporter->path, &error);
        if (may_replace)
            output_replace(exporter->path, &text, MODE_PUBLIC, &error);
        (void)parent_send(&error, sizeof error); /* a parent that has left may have sent more */
    }
    buf_free(&text);
}

void exporter_publish(struct exporter *exporter)
{
    exporter->waiting = exporter->busy;
    if (exporter->busy)
        return;
    if (exporter->worker.pid == 0 &&
        !worker_start(&exporter->worker, "dmon-export", serve, exporter, &exporter->failure)) {
        exporter->failing = true;
        return;
    }
    worker_send(&exporter->worker, exporter->text.bytes, exporter->text.length, NULL, 0);
    exporter->busy = true;
    exporter->busy_since_ns = clock_now_ns();
}

static void give_up(struct exporter *exporter, const char *reason)
{
    error_set(&exporter->failure, 0, false, "cannot write %s: %s", exporter->path, reason);
    exporter->failing = true;
}

static void hear(struct exporter *exporter, bool alive)
{
    struct buf message = {0};
    if (worker_receive(&exporter->worker, &message)) {
        memcpy(&exporter->failure, message.bytes, sizeof exporter->failure);
        exporter->failing = exporter->failure.text[0] != '\0';
        exporter->ever_written |= !exporter->failing;
        exporter->busy = false;
    }
    buf_free(&message);
    if (!alive) { /* killed: the next text starts another */
        worker_release(&exporter->worker);
        if (exporter->busy)
            give_up(exporter, "its writer was killed");
        exporter->busy = false;
    }
    if (exporter->waiting && !exporter->busy)
        exporter_publish(exporter);
}

static void on_ready(void *context, int16_t events)
{
    (void)events;
    struct exporter *exporter = context;
    hear(exporter, worker_pump(&exporter->worker));
}

void exporter_watch(struct exporter *exporter, struct poller *poller)
{
    poller_add_worker(poller, &exporter->worker, on_ready, exporter);
}

const char *exporter_trouble(struct exporter *exporter)
{
    const bool late = exporter->busy && clock_now_ns() - exporter->busy_since_ns > LATE_NS;
    if (late && !exporter->failing)
        error_set(&exporter->failure, 0, false, "cannot write %s: " HUNG_WORDS, exporter->path);
    return late || exporter->failing ? exporter->failure.text : NULL;
}

static void await_answer(struct exporter *exporter, bool patient)
{
    const int64_t start_ns = clock_now_ns();
    while (exporter->busy) {
        const bool waits_long = patient && !exporter->ever_written && !signals_ending();
        const int64_t deadline_ns =
            start_ns + (waits_long ? FIRST_PATIENCE_NS : CLOSING_PATIENCE_NS);
        if (clock_now_ns() >= deadline_ns)
            return;
        hear(exporter, worker_wait(&exporter->worker, deadline_ns));
    }
}

bool exporter_close(struct exporter *exporter, bool patient, struct error *error)
{
    await_answer(exporter, patient);
    /* A late worker finishes what it was handed, so the last sample still gets there. */
    if (exporter->waiting)
        worker_send(&exporter->worker, exporter->text.bytes, exporter->text.length, NULL, 0);
    if (exporter->busy && !exporter->ever_written)
        give_up(exporter, HUNG_WORDS);
    const bool failed = exporter->failing;
    if (failed)
        *error = exporter->failure;
    worker_release(&exporter->worker);
    buf_free(&exporter->text);
    *exporter = (struct exporter){0};
    return !failed;
}
