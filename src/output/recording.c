#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "collect/collection.h"
#include "model/packed_table.h"
#include "model/tables/events.h"
#include "output/recording.h"
#include "output/spool.h"
#include "store/recording/room.h"
#include "store/recording/upkeep.h"
#include "store/recording/writer.h"
#include "util/clock.h"
#include "util/text.h"
#include "why/findings.h"

/* While nothing can be written no segment closes, yet upkeep may make room. */
#define RETRY_UPKEEP_NS (60 * NS_PER_S)
enum { KEPT_FINDINGS = 256, UPKEEP_NICENESS = 10 };

/* The packed tables follow it. The worker trims and spells them, so that the loop need not. */
struct message_head {
    struct timestamp time;
    double interval_s;
};

struct recording_sink {
    struct spool spool;
    uint64_t sent_fresh; /* the tables of the last frame that have gone to the worker */
    /* In the worker: */
    struct recording_writer writer;
    struct frame frame;
    struct buf standing[MOST_TABLES]; /* the latest rows of a table that lasts, packed */
    struct findings findings;
    uint64_t said_partial;
    struct room room;
    char shortage[192]; /* of room, until the events have it */
    struct worker upkeep;
    int64_t upkeep_began_ns;
    bool upkeep_failed;
};

static struct flusher flusher;

const struct recorded_tables *recorded_tables(void)
{
    static struct recorded_tables tables = {{&disk_schema, &event_schema}, 2};
    const struct schema *collected[MOST_TABLES];
    const size_t count = tables.count == 2 ? collection_schemas(collected) : 0;
    for (size_t i = 0; i < count; i++)
        if (collected[i]->name != NULL)
            tables.at[tables.count++] = collected[i];
    return &tables;
}

static void round_as_written(struct table *table)
{
    struct buf text = {0};
    for (size_t c = 0; c < table->schema->count; c++) {
        const struct column *column = &table->schema->columns[c];
        for (size_t r = 0; column->storage == STORE_NUMBER && r < table->count; r++) {
            double *number = (void *)((char *)table_row(table, r) + column->offset);
            if (column->unrecorded || !known(*number)) {
                *number = UNKNOWN;
                continue;
            }
            text.length = 0;
            add_exact_number(&text, *number, column->unit);
            *number = strtod(buf_text(&text), NULL);
        }
    }
    buf_free(&text);
}

void frame_copy_as_recorded(const struct frame *frame, struct frame *copy)
{
    const struct recorded_tables *tables = recorded_tables();
    struct buf packed = {0};
    frame_reset(copy);
    copy->time = (struct timestamp){timestamp_ms(frame->time) * NS_PER_MS, frame->time.offset_s};
    copy->interval_s = rounded(frame->interval_s * 1e6) / 1e6;
    for (size_t i = 0; i < tables->count; i++) {
        struct table table = *frame_table(frame, tables->at[i]);
        if (!table.state.collected)
            continue;
        table.count = table.state.fresh || tables->at[i]->lasts ? table.count : 0;
        packed.length = 0;
        table_pack(&table, &packed);
        table_unpack(memcpy(arena_take(&copy->texts, packed.length), packed.bytes, packed.length),
                     copy);
        round_as_written(frame_open_table(copy, tables->at[i]));
    }
    events_set_notes_apart(copy);
    buf_free(&packed);
}

static void run_upkeep(void *folder)
{
    struct error error = {.text = ""};
    (void)setpriority(PRIO_PROCESS, 0, UPKEEP_NICENESS); /* it works as well without */
    upkeep_run(*(const struct folder *)folder, clock_wall_ns(), &error);
    (void)parent_send(&error, sizeof error); /* a writer that has gone needs no answer */
}

/* In a process of its own, so that no sample waits for gzip. Its failure is said once. */
static void see_to_upkeep(struct recording_sink *sink)
{
    struct buf message = {0};
    struct error error = {.text = ""};
    if (sink->upkeep.pid > 0 && !worker_pump(&sink->upkeep)) {
        if (worker_receive(&sink->upkeep, &message))
            memcpy(&error, message.bytes, sizeof error);
        else
            sink->writer.wants_upkeep = true; /* it was killed */
        worker_release(&sink->upkeep);
        if (!sink->upkeep_failed && error.text[0] != '\0')
            sink->spool.notice = error;
        sink->upkeep_failed = error.text[0] != '\0';
    }
    buf_free(&message);
    worker_reap();
    if (sink->upkeep.pid > 0 || !sink->writer.wants_upkeep || sink->writer.folder.marker < 0)
        return;
    sink->upkeep_began_ns = clock_now_ns();
    if (worker_start(&sink->upkeep, "dmon-upkeep", run_upkeep, &sink->writer.folder, &error))
        sink->writer.wants_upkeep = false;
}

static void add_finding(void *context, const struct finding *finding)
{
    finding_add_as_event(context, finding);
}

static bool open_folder(void *state, struct error *error)
{
    struct recording_sink *sink = state;
    const struct options *options = sink->spool.setup->options;
    sink->writer = (struct recording_writer){
        {sink->spool.path, recorded_tables(), options->keep, .directory = -1, .marker = -1},
        .selection = options->records_whole ? NULL : &options->selection,
        .flusher = &flusher};
    sink->findings = (struct findings){.most = KEPT_FINDINGS,
                                       .selection = &options->selection,
                                       .keeps_latest = true,
                                       .on_end = add_finding,
                                       .context = &sink->frame};
    if (!recording_open(&sink->writer, error))
        return false;
    if (sink->writer.folder.marker >= 0 && sink->writer.folder.keep.text[0] == '\0')
        error_set(&sink->spool.notice, 0, false,
                  "%s has no limit, so it grows while there is room; give it one once, such as "
                  "--keep 30d,2G or --keep all",
                  sink->spool.path);
    flusher_begin(&flusher);
    return true;
}

static void check_room(struct recording_sink *sink, bool refused)
{
    struct folder *folder = &sink->writer.folder;
    if (!room_check(&sink->room, folder, refused))
        return;
    text_format(sink->shortage, sizeof sink->shortage,
                "%s left, so the recording stops growing at %s, and new samples take the place of "
                "the oldest",
                refused ? "nothing" : say_bytes(sink->room.free_bytes).text,
                say_bytes((double)folder->ceiling_bytes).text);
    error_set(&sink->spool.notice, 0, false, "room is short in %s: %s", folder->path,
              sink->shortage);
    recording_end_segment(&sink->writer);
    sink->writer.wants_upkeep = true;
}

static void note_losses(struct recording_sink *sink, uint64_t lost)
{
    char text[96];
    if (lost > 0) {
        text_format(text, sizeof text, "%" PRIu64 " sample%s", lost, lost == 1 ? "" : "s");
        frame_add_event(&sink->frame, "lost", text);
    }
    for (size_t i = 0; i < sink->frame.table_count; i++) {
        const struct table *table = &sink->frame.tables[i];
        if (!table->state.partial || (sink->said_partial & table_need(table->schema)) != 0)
            continue;
        sink->said_partial |= table_need(table->schema);
        text_format(text, sizeof text, "other users' %s, which only root can record",
                    table->schema->name);
        frame_add_event(&sink->frame, "lost", text);
    }
}

/* A slow collector's rows are sent only once, but each segment must begin with them. */
static void keep_standing_rows(struct recording_sink *sink)
{
    const struct recorded_tables *tables = recorded_tables();
    for (size_t i = 0; i < tables->count; i++)
        if (tables->at[i]->lasts)
            table_stand(&sink->standing[i], tables->at[i], &sink->frame);
}

static void unpack(struct recording_sink *sink, struct buf message)
{
    struct frame *frame = &sink->frame;
    const struct message_head *head = (const void *)message.bytes;
    frame_reset(frame);
    frame->time = head->time;
    frame->interval_s = head->interval_s;
    for (size_t at = sizeof *head; at < message.length;) {
        const struct packed_table *packed = (const void *)(message.bytes + at);
        table_unpack(packed, frame);
        at += packed->size;
    }
    frame_limit_command_lines(frame, options_kept_lines(sink->spool.setup->options));
}

/* If it fails, the sample stands without its late tables, and the next one tells why. */
static void write_amendment(void *state, struct buf message)
{
    struct recording_sink *sink = state;
    struct error ignored;
    unpack(sink, message);
    recording_amend(&sink->writer, &sink->frame, &ignored);
}

static bool write_sample(void *state, struct buf message, uint64_t lost, struct error *error)
{
    struct recording_sink *sink = state;
    struct frame *frame = &sink->frame;
    unpack(sink, message);
    keep_standing_rows(sink);
    note_losses(sink, lost);
    check_room(sink, false);
    if (sink->shortage[0] != '\0')
        frame_add_event(frame, "room", sink->shortage);
    findings_take(&sink->findings, frame);
    const bool written = recording_append(&sink->writer, frame, error);
    if (written)
        sink->shortage[0] = '\0';
    else
        check_room(sink, error->number == ENOSPC || error->number == EDQUOT);
    flusher_tick(&flusher, sink->writer.folder.directory, sink->spool.path, &sink->spool.notice);
    if (!written && clock_now_ns() - sink->upkeep_began_ns > RETRY_UPKEEP_NS)
        sink->writer.wants_upkeep = true;
    see_to_upkeep(sink);
    return written;
}

/* What goes wrong here loses no sample, and the next start mends it. */
static void close_folder(void *state)
{
    struct recording_sink *sink = state;
    struct error ignored;
    const bool has_written = sink->writer.last_ns > 0;
    frame_reset(&sink->frame);
    findings_finish(&sink->findings);
    recording_amend(&sink->writer, &sink->frame, &ignored);
    recording_close(&sink->writer);
    if (has_written)
        upkeep_run(sink->writer.folder, clock_wall_ns(), &ignored);
    free(sink->writer.folder.own);
}

static bool open_sink(void *state, const struct sink_setup *setup, struct error *error)
{
    static const struct spool_writer writer = {"dmon-record",  "recording",  false,
                                               open_folder,    write_sample, close_folder,
                                               write_amendment};
    return spool_open(state, &writer, setup, error);
}

static uint64_t needs(const void *state)
{
    (void)state;
    const struct recorded_tables *tables = recorded_tables();
    uint64_t wanted = 0;
    for (size_t i = 0; i < tables->count; i++) {
        const struct schema *schema = tables->at[i];
        wanted |= table_need(schema);
        for (size_t c = 0; c < schema->count; c++)
            if (column_is_recorded(&schema->columns[c]))
                wanted |= schema->columns[c].needs;
    }
    return wanted;
}

/* The disks go along with an amendment, since they say what is selected. */
static void send_frame(struct recording_sink *sink, const struct frame *frame, bool amends)
{
    const struct recorded_tables *tables = recorded_tables();
    struct buf *message = &sink->spool.message;
    const uint64_t sent_before = amends ? sink->sent_fresh : 0;
    sink->sent_fresh = sent_before;
    message->length = 0;
    buf_add(message, &(struct message_head){frame->time, frame->interval_s},
            sizeof(struct message_head));
    for (size_t i = 0; i < tables->count; i++) {
        const struct table *table = frame_table(frame, tables->at[i]);
        const uint64_t bit = table_need(tables->at[i]);
        /* A slow collector's rows can wait for the next frame. */
        const bool is_news =
            table->state.fresh && (sent_before & bit) == 0 && !(amends && tables->at[i]->lasts);
        if (is_news)
            sink->sent_fresh |= bit;
        if (is_news || i == 0)
            table_pack(table, message);
    }
    if (sink->sent_fresh == sent_before)
        return;
    if (amends)
        spool_amend(&sink->spool);
    else
        spool_send(&sink->spool);
}

static void take(void *state, const struct frame *frame)
{
    send_frame(state, frame, false);
}

static void amend(void *state, const struct frame *frame)
{
    struct recording_sink *sink = state;
    /* The very first frame has no rates. */
    if (sink->sent_fresh != 0 && !sink->spool.setup->options->records_whole)
        send_frame(sink, frame, true);
}

const struct sink sink_recording = {offsetof(struct options, record),
                                    sizeof(struct recording_sink),
                                    open_sink,
                                    needs,
                                    take,
                                    amend,
                                    spool_watch,
                                    spool_report,
                                    spool_close};
