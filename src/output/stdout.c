/* stdout: the chosen view of each frame, in the chosen format. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "model/tables/cgroups.h"
#include "model/tables/events.h"
#include "output/sink.h"
#include "output/stdout_relay.h"
#include "store/log_writer.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/nonblocking_writer.h"
#include "util/signals.h"
#include "views/views.h"
#include "why/inquiry.h"

/* With this much unread, stdout gives way to the files; without one, sampling waits for the reader.
 */
#define MOST_UNREAD (4 * MIB)
#define ENDING_PATIENCE_NS (200 * NS_PER_MS)
enum { REPLAY_PRINTS_AT_BYTES = 65536, KEPT_FINDINGS = 256 };
/* In the order of iostat -x. */
#define WIDE_FIGURES \
    "device,reads_s,read_kib_s,read_merges_s,read_ms,read_size_kib,writes_s,write_kib_s," \
    "write_merges_s,write_ms,write_size_kib,discards_s,discard_kib_s,discard_ms,flushes_s," \
    "flush_ms,queue,avg_queue,busy_pct"

struct stdout_sink {
    const struct sink_setup *setup;
    const struct view *view;
    const struct format *format;
    struct listing listing;
    struct column_list chosen;
    struct view_filter filter;
    struct nonblocking_writer writer;
    /* For the view of events: */
    struct findings findings;
    struct frame events;
    uint64_t unprinted;
    int failure; /* errno */
    bool begun, said_partial, said_unseen;
    struct name_map uncounted; /* the devices of which that has been said */
};

/* gstat's format is fixed, and cannot show what these options ask for. */
static bool suits_gstat(const struct options *options)
{
    return !(options->trace || options->top || options->human || options->wide ||
             options->timestamps || options->megabytes);
}

static enum speed_unit speed_unit_of(const struct options *options)
{
    if (options->human)
        return SPEED_SCALED;
    return options->megabytes ? SPEED_IN_MB : SPEED_IN_KB;
}

static void choose_disk_columns(struct stdout_sink *out)
{
    const struct options *options = out->setup->options;
    const struct column_list *own = out->setup->own_columns;
    struct column_list *columns = &out->listing.columns;
    if (options->csv || options->json) {
        if (own != NULL && own->count > 0)
            *columns = *own;
        else
            log_columns(columns);
        return;
    }
    if (options->gstat_csv || suits_gstat(options)) {
        gstat_columns(columns, options->extras);
        out->format = options->gstat_csv ? &format_gstat_csv : &format_gstat;
        return;
    }
    if (options->wide)
        columns_pick(columns, &disk_schema, WIDE_FIGURES);
    else
        gstat_columns(columns, options->extras);
    if (options->trace)
        columns_pick(columns, &disk_schema, "p50_ms,p99_ms,oldest_ms,hit_pct,fetch_factor");
    columns_pick(columns, &disk_schema, options->wide ? "state,label" : "device");
    if (options->top)
        columns_pick(columns, &disk_schema, "top");
}

static void choose_columns(struct stdout_sink *out)
{
    const struct view *view = out->view;
    struct column_list *columns = &out->listing.columns;
    const char *keys =
        view->choose_columns != NULL ? view->choose_columns(&out->filter) : view->columns;
    columns->count = 0;
    if (keys == NULL)
        choose_disk_columns(out);
    else if (out->format == &format_text)
        columns_pick(columns, view->table, keys);
    else if (view->columns_for_programs != NULL)
        view->columns_for_programs(columns);
    else
        columns_add_all(columns, view->table);
    /* Only a recording has rows that add up several. */
    if (out->format == &format_text && out->setup->replays &&
        out->filter.grouping == GROUP_BY_NOTHING && schema_find(view->table, "count") != NULL)
        columns_pick(columns, view->table, "count");
}

static bool is_gstats(const struct format *format)
{
    return format == &format_gstat || format == &format_gstat_csv;
}

static uint64_t needs(const void *state)
{
    const struct stdout_sink *out = state;
    const struct column *sorted = out->filter.arrangement.ordering.column;
    uint64_t wanted = columns_needs(&out->listing.columns) | (sorted != NULL ? sorted->needs : 0);
    if (out->view == views[view_named("disks")] && !is_gstats(out->format))
        wanted |= NEED_NFS;
    /* The log's `top` stays empty without --top. */
    if (out->setup->options->columns == NULL)
        wanted &= ~(uint64_t)NEED_TOP;
    if (out->view->table == &event_schema)
        wanted |= inquiry_needs();
    return wanted | view_needs(out->view, &out->filter);
}

static bool names_nfs(const struct selection *selection)
{
    for (size_t i = 0; i < selection->names.count; i++)
        if (device_type_by_name(name_map_name(name_map_at(&selection->names, i))) == TYPE_NFS)
            return true;
    return false;
}

static void add_finding(void *context, const struct finding *finding)
{
    finding_add_as_event(context, finding);
}

static bool open_sink(void *state, const struct sink_setup *setup, struct error *error)
{
    struct stdout_sink *out = state;
    const struct options *options = setup->options;
    *out = (struct stdout_sink){setup, views[options->view], &format_text,
                                .filter = view_filter_of(options), .writer.fd = -1};
    out->filter.chosen = &out->chosen;
    out->findings = (struct findings){.most = KEPT_FINDINGS,
                                      .selection = &options->selection,
                                      .keeps_latest = true,
                                      .on_end = add_finding,
                                      .context = &out->events};
    if (options->json || options->csv || options->gstat_csv)
        out->format = options->json ? &format_json : &format_csv;
    if (!view_parse_choices(out->view, options->columns, options->sort, &out->chosen,
                            &out->filter.arrangement.ordering, error))
        return false;
    out->filter.for_programs = out->format != &format_text;
    /* A tree repeats a device that has two parents, which would mislead a program that adds up. */
    out->filter.arrangement.tree = options->tree && out->format == &format_text;
    out->listing.columns = out->chosen;
    out->listing.speeds = speed_unit_of(options);
    if (out->listing.columns.count == 0)
        choose_columns(out);
    if (setup->replays)
        return true;
    if ((needs(out) & NEED_TRACE) != 0 && options->columns != NULL && !options->trace)
        warn_user("some of these columns stay empty without --trace");
    if (is_gstats(out->format) && names_nfs(&options->selection))
        warn_user("gstat's formats leave out NFS mounts; use --csv, --json or --columns");
    return nonblocking_writer_open(&out->writer, STDOUT_FILENO) ||
           fail_errno(error, errno, "cannot write to stdout");
}

static void begin(struct stdout_sink *out)
{
    if (!out->begun && out->format->begin != NULL)
        out->format->begin(&out->writer.pending, &(struct page){.listing = &out->listing});
    out->begun = true;
}

static void push(void *state, int16_t events)
{
    (void)events;
    struct stdout_sink *out = state;
    struct buf *pending = &out->writer.pending;
    bool written = true;
    if (out->setup->replays) {
        begin(out);
        written = io_write_all(STDOUT_FILENO, pending->bytes, pending->length);
        pending->length = 0;
    } else if (pending->length > MOST_UNREAD && !sinks_write_files(out->setup->options)) {
        written = nonblocking_writer_drain(&out->writer, INT64_MAX);
    } else {
        written = nonblocking_writer_push(&out->writer);
    }
    if (!written && out->failure == 0)
        out->failure = errno;
}

static void explain_absence(struct stdout_sink *out, const struct table_state *state)
{
    const bool of_cgroups = out->view->table == &cgroup_schema;
    if (of_cgroups && state->fresh && !out->said_partial && state->remark != NULL)
        warn_user("%s", state->remark);
    if (!state->fresh && state->trouble[0] != '\0')
        warn_user("%s", state->trouble);
    else if (!state->fresh)
        warn_user("the scan of %s is late, so this sample has none",
                  of_cgroups ? "cgroups" : "processes");
    else if (state->partial && !out->said_partial)
        warn_user("other users' processes are unknown; run as root to see them");
    out->said_partial |= state->fresh;
}

/* Once, and only to someone who has named such a column. */
static void explain_unseen(struct stdout_sink *out, const struct frame *frame)
{
    if (out->said_unseen || (columns_needs(&out->chosen) & NEED_CONDITION) == 0)
        return;
    for (size_t i = 0; i < disk_count(frame) && !out->said_unseen; i++) {
        const struct disk_row *row = disk_at(frame, i);
        out->said_unseen = row->unseen != NULL && selection_covers(out->filter.selection, row);
        if (out->said_unseen)
            warn_user("%s: %s", row->device, row->unseen);
    }
}

/* gstat's formats print such a device as idle, and the others give no reason for their blanks. */
static void explain_uncounted(struct stdout_sink *out)
{
    for (size_t i = 0; i < out->listing.count; i++) {
        const struct disk_row *row = out->listing.entries[i].row;
        bool is_news = false;
        if (row->type != TYPE_TOTAL && row->state == STATE_OK && !known(row->ops_s) &&
            !known(row->queue))
            name_map_obtain(&out->uncounted, row->device, &is_news);
        if (is_news)
            warn_user(
                "%s: its I/O is unknown, not 0: the kernel counts none while queue/iostats is 0",
                row->device);
    }
}

static void print_frame(struct stdout_sink *out, const struct frame *frame)
{
    const struct options *options = out->setup->options;
    const struct table_state *table =
        &frame_table(frame, view_table(out->view, &out->filter))->state;
    const bool replays = out->setup->replays;
    if (!replays)
        explain_absence(out, table);
    explain_unseen(out, frame);
    if (!replays && out->writer.pending.length > MOST_UNREAD && sinks_write_files(options)) {
        out->unprinted++;
        return;
    }
    begin(out);
    out->listing.count = 0;
    /* A recording may be traced in parts, and a kernel may trace only latency. */
    if (out->filter.traced != frame_traces_users(frame)) {
        out->filter.traced = frame_traces_users(frame);
        if (out->view->choose_columns != NULL && out->chosen.count == 0)
            choose_columns(out);
    }
    const double usual_interval_s = replays ? frame->interval_s : 1;
    const struct page page = {
        &out->listing, frame->interval_s,
        options->interval_ns > 0 ? seconds_of(options->interval_ns) : usual_interval_s,
        options->selection.filter_text, options->wide || options->timestamps ? &frame->time : NULL};
    if (!table->fresh && replays)
        return;
    if (!table->fresh || out->view->list(&out->filter, frame, &out->listing))
        out->format->page(&out->writer.pending, &page);
    if (!replays && out->view->table == &disk_schema)
        explain_uncounted(out);
    if (!replays || out->writer.pending.length >= REPLAY_PRINTS_AT_BYTES)
        push(out, 0);
}

static void begin_events(struct frame *events, struct timestamp time, double interval_s)
{
    frame_reset(events);
    events->time = time;
    events->interval_s = interval_s;
    frame_open_table(events, &event_schema)->state.fresh = true;
}

/* The frame's own, and the findings that end with it. */
static const struct frame *events_of(struct stdout_sink *out, const struct frame *frame)
{
    const struct table *own = frame_table(frame, &event_schema);
    begin_events(&out->events, frame->time, frame->interval_s);
    findings_take(&out->findings, frame);
    for (size_t i = 0; i < own->count; i++)
        *(struct event_row *)frame_add_row(&out->events, &event_schema) =
            *(const struct event_row *)table_row(own, i);
    return &out->events;
}

static void take(void *state, const struct frame *frame)
{
    struct stdout_sink *out = state;
    print_frame(out, out->view->table == &event_schema ? events_of(out, frame) : frame);
}

static void print_open_findings(struct stdout_sink *out)
{
    begin_events(&out->events, out->events.time, out->events.interval_s);
    findings_finish(&out->findings);
    print_frame(out, &out->events);
    push(out, 0);
}

static void watch(void *state, struct poller *poller)
{
    struct stdout_sink *out = state;
    if (poller == NULL)
        push(out, 0);
    else if (out->writer.pending.length > 0)
        poller_add(poller, out->writer.fd, POLLOUT, push, out);
}

static bool report(void *state, struct sink_status *status)
{
    (void)status;
    return ((const struct stdout_sink *)state)->failure == 0;
}

static bool close_sink(void *state, bool complete, struct error *error)
{
    (void)complete;
    struct stdout_sink *out = state;
    if (out->findings.count > 0)
        print_open_findings(out);
    findings_free(&out->findings);
    frame_free(&out->events);
    name_map_clear(&out->uncounted);
    const int64_t deadline_ns = signals_ending() ? clock_now_ns() + ENDING_PATIENCE_NS : INT64_MAX;
    if (out->failure == 0 && out->writer.fd >= 0 &&
        !nonblocking_writer_drain(&out->writer, deadline_ns))
        out->failure = errno;
    if (out->unprinted > 0)
        warn_user("%" PRIu64 " samples were logged but not printed, since stdout was not read",
                  out->unprinted);
    const bool printed = out->failure == 0 || stdout_failed(out->failure, error);
    const bool relayed = relay_finish_stdout(error_while(printed || error->silent, error));
    nonblocking_writer_close(&out->writer);
    listing_free(&out->listing);
    return printed && relayed;
}

const struct sink sink_stdout = {.state_size = sizeof(struct stdout_sink),
                                 .open = open_sink,
                                 .needs = needs,
                                 .take = take,
                                 .watch = watch,
                                 .report = report,
                                 .close = close_sink};
