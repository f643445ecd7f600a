#include "output/metrics.h"
#include "model/tables/cgroups.h"
#include "model/tables/procs.h"
#include "output/prometheus.h"
#include "output/prometheus_cgroups.h"
#include "output/spool.h"
#include "store/overwrite.h"
#include "util/safe_path.h"

enum { KEPT_FINDINGS = 1024 };

struct metrics_sink {
    struct spool spool;
    bool may_replace;
    struct prometheus_totals totals;
    struct cgroup_totals cgroups;
    struct name_map latencies;
    struct findings findings;
};

/* node_exporter refuses a file that has a series twice. That can come of two episodes with one
 * name, of two steps of a probe, or of names that differ only in what cannot be shown. */
static void add_once_each(struct buf *out, struct buf *lines)
{
    struct name_map seen = NAME_MAP_OF(char, NULL);
    for (char *line = buf_text(lines), *end; (end = strchr(line, '\n')) != NULL; line = end + 1) {
        *end = '\0';
        char *value = strrchr(line, ' ');
        bool is_new = false;
        *value = '\0';
        name_map_obtain(&seen, line, &is_new);
        if (is_new)
            buf_printf(out, "%s %s\n", line, value + 1);
    }
    name_map_clear(&seen);
}

static bool replace(void *state, struct buf message, uint64_t lost, struct error *error)
{
    (void)lost;
    struct metrics_sink *metrics = state;
    if (!metrics->may_replace && !overwrite_check(metrics->spool.path, error))
        return false;
    metrics->may_replace = true;
    struct buf lines = {0};
    struct buf text = {0};
    buf_add(&lines, message.bytes, message.length);
    add_once_each(&text, &lines);
    const bool replaced = output_replace(metrics->spool.path, &text, MODE_PUBLIC, error);
    buf_free(&lines);
    buf_free(&text);
    return replaced;
}

static const struct spool_writer writer = {"dmon-export", "metrics", .replaces = true,
                                           .write = replace};

static bool open_sink(void *state, const struct sink_setup *setup, struct error *error)
{
    struct metrics_sink *metrics = state;
    metrics->findings = (struct findings){.most = KEPT_FINDINGS,
                                          .selection = &setup->options->selection,
                                          .wanted = FIND_TROUBLE,
                                          .keeps_latest = true};
    metrics->totals.keeps_absent = metrics->cgroups.keeps_absent = setup->replays;
    return spool_open(&metrics->spool, &writer, setup, error);
}

static uint64_t needs(const void *state)
{
    const struct options *options = ((const struct metrics_sink *)state)->spool.setup->options;
    const uint64_t of_waits = table_need(&wait_schema) | table_need(&process_schema) | NEED_CGROUPS;
    return NEED_LABELS | NEED_READ_AHEAD | NEED_MEMORY | NEED_NFS | NEED_CONDITION |
           table_need(&cgroup_schema) | (options->waits || options->trace ? of_waits : 0);
}

static void take(void *state, const struct frame *frame)
{
    struct metrics_sink *metrics = state;
    struct buf *text = &metrics->spool.message;
    findings_take(&metrics->findings, frame);
    latency_totals_take(&metrics->latencies, frame);
    prometheus_take(&metrics->totals, metrics->findings.selection, frame);
    cgroup_totals_take(&metrics->cgroups, metrics->findings.selection, frame);
    text->length = 0;
    prometheus_add_devices(text, &metrics->totals);
    if (frame_table(frame, &latency_schema)->state.collected)
        prometheus_add_latencies(text, &metrics->totals, &metrics->latencies);
    prometheus_add_cgroups(text, &metrics->cgroups);
    prometheus_add_findings(text, &metrics->findings);
    spool_send(&metrics->spool);
}

static bool close_sink(void *state, bool complete, struct error *error)
{
    struct metrics_sink *metrics = state;
    prometheus_totals_free(&metrics->totals);
    cgroup_totals_free(&metrics->cgroups);
    name_map_clear(&metrics->latencies);
    findings_free(&metrics->findings);
    return spool_close(state, complete, error);
}

const struct sink sink_metrics = {offsetof(struct options, prometheus),
                                  sizeof(struct metrics_sink),
                                  open_sink,
                                  needs,
                                  take,
                                  .watch = spool_watch,
                                  .report = spool_report,
                                  .close = close_sink};

bool metrics_write_probe(const char *path, const struct probe_result *result, struct error *error)
{
    const struct sink_setup setup = {.path = path};
    struct metrics_sink metrics = {.may_replace = false};
    prometheus_add_probe(&metrics.spool.message, result);
    const bool opened = spool_open(&metrics.spool, &writer, &setup, error);
    if (opened)
        spool_send(&metrics.spool);
    return spool_close(&metrics, true, error_while(opened, error)) && opened;
}
