#include "cli/exporter.h"

#include "util/clock.h"
#include "util/place.h"

#define CLOSING_PATIENCE_NS (500 * NS_PER_MS)
/* Until the first answer nobody knows whether the file can be written at all. */
#define FIRST_PATIENCE_NS (5 * NS_PER_S)

/* It answers each text with an error, which is empty on success. */
static void serve(void *argument)
{
    const struct exporter *exporter = argument;
    struct buf text = {0};
    while (parent_receive(&text)) {
        struct error error = {.text = ""};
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

bool exporter_close(struct exporter *exporter, struct error *error)
{
    const int64_t deadline_ns =
        clock_now_ns() + (exporter->ever_written ? CLOSING_PATIENCE_NS : FIRST_PATIENCE_NS);
    while (exporter->busy && clock_now_ns() < deadline_ns)
        hear(exporter, worker_wait(&exporter->worker, deadline_ns));
    /* A late worker finishes what it was handed, so the last sample still gets there. */
    if (exporter->waiting)
        worker_send(&exporter->worker, exporter->text.bytes, exporter->text.length, NULL, 0);
    if (exporter->busy && !exporter->ever_written)
        give_up(exporter, "its disk does not answer; choose a file on another, or under /run");
    const bool failed = exporter->failing;
    if (failed)
        *error = exporter->failure;
    worker_release(&exporter->worker);
    buf_free(&exporter->text);
    *exporter = (struct exporter){0};
    return !failed;
}
