#include "loop/recorded_past.h"

#include <errno.h>
#include <unistd.h>

#include "output/recording.h"
#include "store/series.h"
#include "util/clock.h"
#include "util/text.h"

#define LOOKS_BACK_NS (6 * NS_PER_HOUR)
#define SUBJECT "How the devices behaved earlier: the service's recording "

/* The last message has no device. */
struct message {
    char device[DEVICE_NAME_MAX];
    struct baseline baseline;
    bool is_private, is_damaged;
};

static void send_baseline(void *context, const char *device, const struct baseline *baseline)
{
    (void)context;
    struct message message = {.baseline = *baseline};
    text_copy(message.device, sizeof message.device, device);
    (void)parent_send(&message, sizeof message); /* a parent that has gone needs no answer */
}

static bool learn(struct findings *findings)
{
    static struct series series;
    const struct series_request request = {
        .paths = &(const char *){SERVICE_RECORDING},
        .count = 1,
        .options = {.tables = recorded_tables(),
                    .from = {MOMENT_EXACT, clock_wall_ns() - LOOKS_BACK_NS}}};
    struct error error;
    const bool opened = series_open(&series, &request, false, &error);
    while (opened && !worker_cancelled && series_next(&series, &error) == NEXT_FOUND)
        findings_learn(findings, series.frame);
    series_close(&series);
    return opened;
}

static void read_recording(void *argument)
{
    (void)argument;
    struct findings findings = {0};
    struct message last = {.device = ""};
    if (access(SERVICE_RECORDING, R_OK | X_OK) == 0)
        last.is_damaged = !learn(&findings);
    else
        last.is_private = errno == EACCES;
    findings_visit_baselines(&findings, send_baseline, NULL);
    (void)parent_send(&last, sizeof last); /* as above */
    findings_free(&findings);
}

void recorded_past_ask(struct recorded_past *past, struct findings *findings)
{
    struct error ignored;
    past->findings = findings;
    past->trouble = SUBJECT "was not read in time.";
    (void)worker_start(&past->worker, "dmon-past", read_recording, NULL, &ignored); /* as it says */
}

static void take_message(struct recorded_past *past, const struct message *message)
{
    if (message->device[0] != '\0')
        findings_adopt_baseline(past->findings, message->device, &message->baseline);
    else if (message->is_private)
        past->trouble = SUBJECT "is private; run as root.";
    else
        past->trouble = message->is_damaged ? SUBJECT "cannot be read; see 'dmon report'." : NULL;
}

static void on_ready(void *context, int16_t events)
{
    (void)events;
    struct recorded_past *past = context;
    struct buf bytes = {0};
    const bool is_alive = worker_pump(&past->worker);
    while (worker_receive(&past->worker, &bytes))
        take_message(past, (const void *)bytes.bytes);
    buf_free(&bytes);
    if (!is_alive)
        worker_release(&past->worker);
}

void recorded_past_watch(struct recorded_past *past, struct poller *poller)
{
    poller_add_worker(poller, &past->worker, on_ready, past);
}

void recorded_past_close(struct recorded_past *past)
{
    worker_cancel(&past->worker);
    worker_release(&past->worker);
}
