#include "loop/recorded_past.h"

#include <errno.h>
#include <unistd.h>

#include "model/tables/events.h"
#include "output/recording.h"
#include "store/series.h"
#include "util/clock.h"
#include "why/findings.h"
#include "why/notes.h"

#define SUBJECT "How the devices behaved earlier: the service's recording "

/* A message is a note for `why`, but for the last, which is one of these letters. */
enum { WAS_READ = 'r', IS_PRIVATE = 'p', IS_DAMAGED = 'd' };

static void send_model(void *context, const char *device, const struct device_model *model)
{
    (void)context;
    struct buf note = {0};
    buf_printf(&note, "model %s ", device);
    model_add_text(&note, model);
    (void)parent_send(note.bytes, note.length); /* a parent that has gone needs no answer */
    buf_free(&note);
}

static bool learn(struct findings *findings)
{
    static struct series series;
    const struct series_request request = {
        .paths = &(const char *){SERVICE_RECORDING},
        .count = 1,
        .options = {.tables = recorded_tables(),
                    .needs = findings_tables(),
                    .from = {MOMENT_EXACT, clock_wall_ns() - LOOKS_BACK_S * NS_PER_S}}};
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
    char last = WAS_READ;
    if (access(SERVICE_RECORDING, R_OK | X_OK) == 0)
        last = learn(&findings) ? WAS_READ : IS_DAMAGED;
    else if (errno == EACCES)
        last = IS_PRIVATE;
    findings_visit_baselines(&findings, send_model, NULL);
    (void)parent_send(&last, sizeof last); /* as above */
    findings_free(&findings);
}

void recorded_past_ask(struct recorded_past *past, struct monitor *monitor)
{
    struct error ignored;
    past->monitor = monitor;
    past->trouble = SUBJECT "was not read in time.";
    (void)worker_start(&past->worker, "dmon-past", read_recording, NULL, &ignored); /* as it says */
}

static void on_ready(void *context, int16_t events)
{
    (void)events;
    struct recorded_past *past = context;
    struct buf message = {0};
    const bool is_alive = worker_pump(&past->worker);
    while (worker_receive(&past->worker, &message)) {
        if (message.length > 1)
            monitor_note(past->monitor, EVENT_OF_WHY, buf_text(&message));
        else if (message.bytes[0] == IS_PRIVATE)
            past->trouble = SUBJECT "is private; run as root.";
        else if (message.bytes[0] == IS_DAMAGED)
            past->trouble = SUBJECT "cannot be read; see 'dmon report'.";
        else
            past->trouble = NULL;
    }
    buf_free(&message);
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
