#include "loop/recall.h"

#include <errno.h>
#include <unistd.h>

#include "model/tables/events.h"
#include "output/recording.h"
#include "store/series.h"
#include "util/text.h"

/* Reading costs CPU in proportion to these. The second is as far as `dmon why` learns from. */
#define SHOWN_NS NS_PER_HOUR
#define LEARNT_NS (6 * NS_PER_HOUR)
enum { LATER_FRAMES = 60, MOST_FINDINGS = 256 };

/* Each message begins with this, and its size keeps packed tables aligned. */
struct head {
    enum { PART_FRAME, PART_TREND, PART_EVENTS, PART_BASELINE, PART_END } part;
    bool is_readable;
    struct timestamp time;
    double interval_s;
    char text[400]; /* a baseline's device; at the end, the trouble */
};
_Static_assert(sizeof(struct head) % 8 == 0, "what follows is aligned");

/* In the worker. */
struct gathered {
    const struct recall *recall;
    const char *path;
    struct history history;
    struct trends trends;
    struct findings findings;
    struct frame events;
    struct error error;
};

static void send_part(struct head head, const void *body, size_t size)
{
    struct buf message = {0};
    buf_add(&message, &head, sizeof head);
    buf_add(&message, body, size);
    (void)parent_send(message.bytes, message.length); /* a parent that has gone needs no answer */
    buf_free(&message);
}

static void send_frame(struct head head, const struct frame *frame)
{
    struct buf tables = {0};
    head.time = frame->time;
    head.interval_s = frame->interval_s;
    for (size_t i = 0; i < frame->table_count; i++)
        if (frame->tables[i].state.collected)
            table_pack(&frame->tables[i], &tables);
    send_part(head, tables.bytes, tables.length);
    buf_free(&tables);
}

static void send_baseline(void *context, const char *device, const struct device_model *baseline)
{
    (void)context;
    struct head head = {.part = PART_BASELINE};
    text_copy(head.text, sizeof head.text, device);
    send_part(head, baseline, sizeof *baseline);
}

static void take_in_full(struct gathered *gathered, const struct frame *frame)
{
    const struct table *notes = frame_table(frame, &event_schema);
    history_add(&gathered->history, frame);
    findings_take(&gathered->findings, frame);
    for (size_t i = 0; gathered->recall->kind == RECALL_OPENING && i < notes->count; i++) {
        const struct event_row *note = table_row(notes, i);
        struct event_row *kept = frame_add_event(&gathered->events, note->kind, note->text);
        kept->start = kept->end = frame->time;
    }
}

/* From one time to the other, and so many samples on. */
static bool read_stretch(struct gathered *gathered, int64_t from_ns, int64_t to_ns, size_t later,
                         bool in_full)
{
    static struct series series;
    const struct recall *recall = gathered->recall;
    const struct series_request request = {
        .paths = &gathered->path,
        .count = 1,
        .options = {.all = recall->options->all,
                    .tables = recorded_tables(),
                    .from = {MOMENT_EXACT, from_ns + 1},
                    .needs = in_full ? ~(uint64_t)NEED_TOP : table_need(&wait_schema)}};
    enum next next =
        series_open(&series, &request, false, &gathered->error) ? NEXT_FOUND : NEXT_FAILED;
    while (next == NEXT_FOUND && !worker_cancelled &&
           (next = series_next(&series, &gathered->error)) == NEXT_FOUND) {
        const struct frame *frame = series.frame;
        const char *host = frame_total(frame) != NULL ? frame_total(frame)->host : NULL;
        if (frame->time.ns > to_ns && later-- == 0)
            break;
        if (host != NULL && recall->host[0] != '\0' && !text_equal(host, recall->host)) {
            error_set(&gathered->error, 0, false, "it is of the host %s; 'dmon replay' shows it",
                      host);
            continue;
        }
        trends_take(&gathered->trends, frame);
        if (in_full)
            take_in_full(gathered, frame);
        else
            findings_learn(&gathered->findings, frame);
    }
    series_close(&series);
    return next != NEXT_FAILED;
}

static bool read_all(struct gathered *gathered)
{
    const int64_t time_ns = gathered->recall->time_ns;
    switch (gathered->recall->kind) {
    case RECALL_OPENING:
        return read_stretch(gathered, time_ns - LEARNT_NS, time_ns - SHOWN_NS, 0, false) &&
               read_stretch(gathered, time_ns - SHOWN_NS, time_ns, 0, true);
    case RECALL_MOMENT:
        return read_stretch(gathered, time_ns - SHOWN_NS, time_ns, LATER_FRAMES, true);
    default:
        return read_stretch(gathered, time_ns - NS_PER_DAY, time_ns, 0, false);
    }
}

static void send_all(struct gathered *gathered)
{
    struct frame frame = {0};
    struct buf packed = {0};
    for (uint64_t number = gathered->history.first; number < gathered->history.end; number++) {
        history_load(&gathered->history, number, &frame);
        send_frame((struct head){.part = PART_FRAME}, &frame);
    }
    trends_pack(&gathered->trends, &packed);
    send_part((struct head){.part = PART_TREND}, packed.bytes, packed.length);
    if (gathered->recall->kind == RECALL_OPENING)
        findings_visit_baselines(&gathered->findings, send_baseline, NULL);
    findings_finish(&gathered->findings);
    for (size_t i = 0; i < gathered->findings.count; i++)
        finding_add_as_event(&gathered->events, &gathered->findings.all[i]);
    send_frame((struct head){.part = PART_EVENTS}, &gathered->events);
    frame_free(&frame);
    buf_free(&packed);
}

static void read_and_send(void *argument)
{
    static struct gathered gathered; /* it goes with the worker */
    const struct recall *recall = argument;
    const char *named = recall->options->input;
    struct head end = {.part = PART_END};
    gathered.recall = recall;
    gathered.path = text_or(named, SERVICE_RECORDING);
    gathered.findings = (struct findings){.most = MOST_FINDINGS, .keeps_latest = true};
    /* Having no service, or no right to its recording, is no trouble. */
    if (named != NULL || access(SERVICE_RECORDING, R_OK | X_OK) == 0) {
        end.is_readable = read_all(&gathered);
        send_all(&gathered);
    }
    if (gathered.error.text[0] != '\0' && (!end.is_readable || gathered.history.end == 0))
        text_format(end.text, sizeof end.text, "No past from %s: %s.", gathered.path,
                    gathered.error.text);
    else if (named != NULL && recall->kind == RECALL_OPENING && gathered.history.end == 0)
        text_format(end.text, sizeof end.text,
                    "%s has nothing of the last hour; g goes to an earlier time.", named);
    send_part(end, NULL, 0);
}

static void stop(struct recall *recall)
{
    worker_cancel(&recall->worker);
    worker_release(&recall->worker);
    history_clear(&recall->history);
    trends_clear(&recall->trends);
}

void recall_ask(struct recall *recall, enum recall_kind kind, int64_t time_ns, const char *host)
{
    struct error error;
    stop(recall);
    recall->kind = kind;
    recall->time_ns = time_ns;
    recall->trouble[0] = '\0';
    text_copy(recall->host, sizeof recall->host, text_or(host, ""));
    recall->is_answered =
        !worker_start(&recall->worker, "dmon-past", read_and_send, recall, &error);
    if (recall->is_answered)
        text_format(recall->trouble, sizeof recall->trouble, "No past: %s.", error.text);
}

/* Two answers can hold the same trouble, each as far as it saw it. */
static void keep_finding(struct findings *findings, const struct event_row *event)
{
    struct finding finding = {.start = event->start, .end = event->end};
    while (!event_is(event, kind_words[finding.kind]))
        finding.kind++;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *kept = &findings->all[i];
        if (kept->kind == finding.kind && text_equal(kept->device, event->device) &&
            kept->start.ns < finding.end.ns && kept->end.ns > finding.start.ns)
            return;
    }
    text_copy(finding.device, sizeof finding.device, event->device);
    finding.text = memory_copy_text(text_or(event->text, ""));
    *ARRAY_PUSH(findings->all, findings->count, findings->capacity) = finding;
}

static void take_events(struct recall *recall, const struct table *events)
{
    struct frame of_note = {0};
    for (size_t i = 0; i < events->count; i++) {
        const struct event_row *event = table_row(events, i);
        if (event->device != NULL) {
            keep_finding(&recall->findings, event);
            continue;
        }
        frame_reset(&of_note);
        of_note.time = event->start;
        frame_add_event(&of_note, event->kind, event->text);
        timeline_advance(recall->notes, &of_note);
    }
    frame_free(&of_note);
}

static void take_message(struct recall *recall, const struct buf *message)
{
    const struct head *head = (const void *)message->bytes;
    const char *body = (const char *)(head + 1);
    const size_t size = message->length - sizeof *head;
    struct frame frame = {.time = head->time, .interval_s = head->interval_s};
    for (size_t at = 0; (head->part == PART_FRAME || head->part == PART_EVENTS) && at < size;) {
        const struct packed_table *packed = (const void *)(body + at);
        table_unpack(packed, &frame);
        at += packed->size;
    }
    switch (head->part) {
    case PART_FRAME:
        history_add(&recall->history, &frame);
        break;
    case PART_TREND:
        trends_merge(&recall->trends, body, size);
        break;
    case PART_EVENTS:
        take_events(recall, frame_table(&frame, &event_schema));
        break;
    case PART_BASELINE:
        findings_adopt_baseline(recall->learner, head->text, (const void *)body);
        break;
    default:
        recall->is_answered = true;
        recall->is_readable = head->is_readable;
        text_copy(recall->trouble, sizeof recall->trouble, head->text);
    }
    frame_free(&frame);
}

static void on_ready(void *context, int16_t events)
{
    (void)events;
    struct recall *recall = context;
    struct buf message = {0};
    if (recall->worker.pid == 0)
        return;
    const bool is_alive = worker_pump(&recall->worker);
    while (worker_receive(&recall->worker, &message))
        take_message(recall, &message);
    buf_free(&message);
    if (!is_alive || recall->is_answered)
        worker_release(&recall->worker);
}

void recall_watch(struct recall *recall, struct poller *poller)
{
    poller_add_worker(poller, &recall->worker, on_ready, recall);
}

void recall_close(struct recall *recall)
{
    stop(recall);
    findings_free(&recall->findings);
}
