#include "loop/probe_job.h"

#include "probes/session.h"
#include "util/clock.h"
#include "util/text.h"

static void note(const struct probe_job *job, const char *event, const char *detail)
{
    char text[2 * PROBE_PATH + 256];
    text_format(text, sizeof text, "%s %s on %s%s%s", job->result->probe, event,
                job->result->target, detail[0] != '\0' ? ": " : "", detail);
    if (job->monitor != NULL)
        monitor_note(job->monitor, "probe", text);
}

bool probe_job_start(struct probe_job *job, const struct probe_request *request,
                     struct error *error)
{
    struct probe_request copy = *request;
    if (!worker_start(&job->worker, "dmon-probe", session_main, &copy, error))
        return false;
    free(job->result);
    job->result = memory_new(1, sizeof *job->result);
    job->result->trusted = true;
    text_copy(job->result->probe, sizeof job->result->probe, request->probe->about.name);
    text_copy(job->result->target, sizeof job->result->target, request->target);
    text_copy(job->result->activity, sizeof job->result->activity, "opening the target");
    note(job, "started", "");
    return true;
}

bool probe_job_is_running(const struct probe_job *job)
{
    return job->worker.pid > 0;
}

static void end(struct probe_job *job, bool cancelled)
{
    struct probe_result *result = job->result;
    if (!result->finished) {
        result->finished = result->failed = true;
        result->cancelled = cancelled;
        result->trusted = false;
        result->verdict[0] = '\0';
        error_set(&result->error, 0, false,
                  cancelled ? "%s on %s was cancelled; its worker goes when the disk answers"
                            : "%s on %s ended early: its worker was killed",
                  result->probe, result->target);
    }
    note(job, result->failed ? "failed" : "ended",
         result->failed ? result->error.text : result->verdict);
    for (size_t i = 0; i < result->warning_count; i++)
        note(job, "warning", result->warnings[i]);
    worker_release(&job->worker);
    job->changed = true;
}

static void hear(struct probe_job *job, bool alive)
{
    struct buf message = {0};
    while (worker_receive(&job->worker, &message)) {
        memcpy(job->result, message.bytes, sizeof *job->result);
        job->changed = true;
    }
    buf_free(&message);
    if (job->result->finished || !alive)
        end(job, false);
}

static void on_ready(void *context, int16_t events)
{
    (void)events;
    struct probe_job *job = context;
    if (probe_job_is_running(job))
        hear(job, worker_pump(&job->worker));
}

void probe_job_watch(struct probe_job *job, struct poller *poller)
{
    poller_add_worker(poller, &job->worker, on_ready, job);
}

void probe_job_cancel(struct probe_job *job, int64_t patience_ns)
{
    const int64_t deadline_ns = clock_now_ns() + patience_ns;
    worker_cancel(&job->worker);
    while (probe_job_is_running(job) && clock_now_ns() < deadline_ns)
        hear(job, worker_wait(&job->worker, deadline_ns));
    if (probe_job_is_running(job))
        end(job, true);
}

void probe_job_free(struct probe_job *job)
{
    free(job->result);
    job->result = NULL;
}
