/* A recording as a source of frames: the files of each segment, joined by their times. Only the
 * segments between --from and --to are opened, and of those only the tables that are needed. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "model/packed_table.h"
#include "model/shares.h"
#include "model/tables/events.h"
#include "model/tables/latencies.h"
#include "model/tables/procs.h"
#include "store/log_texts.h"
#include "store/recording/table_reader.h"
#include "store/source.h"
#include "util/io.h"
#include "util/text.h"

#define FIRST_FORMAT_TABLES "disks events latencies procs files"
enum { MOST_WARNINGS = 20 };

struct recording {
    const char *path;
    int directory;
    struct segments segments;
    size_t next_segment;
    int64_t from_ns, period_ns, to_ns; /* the lead-in lies between the first two */
    struct table_reader readers[MOST_TABLES];
    struct buf standing[MOST_TABLES]; /* the latest rows of a table that lasts, packed */
    struct name_map warned;
};

static void warn(struct source *source, const char *text)
{
    struct recording *recording = source->reader;
    bool added = false;
    if (recording->warned.count > MOST_WARNINGS)
        return;
    name_map_obtain(&recording->warned, text, &added);
    if (added)
        source_warn(source, recording->warned.count > MOST_WARNINGS
                                ? "and more files are damaged or missing"
                                : text);
}

static void tell_damage(struct source *source, struct table_reader *reader)
{
    if (reader->damage.text[0] != '\0')
        warn(source, reader->damage.text);
    reader->damage.text[0] = '\0';
}

static bool has_file(const struct segment *segment, size_t table)
{
    return segment->has[table][FORM_OPEN] || segment->has[table][FORM_GZIPPED] ||
           segment->has[table][FORM_UNZIPPED];
}

/* A table that a later release added is missed only from its first file on. */
static bool should_have(const struct recording *recording, size_t segment, size_t table,
                        const char *name)
{
    for (size_t i = 0; i < segment; i++)
        if (has_file(&recording->segments.all[i], table))
            return true;
    return text_has_word(FIRST_FORMAT_TABLES, ' ', name);
}

static bool is_needed(const struct source *source, const struct schema *schema)
{
    if (schema == &disk_schema || schema == &event_schema)
        return true;
    const bool names_top = schema == &process_schema && (source->options.needs & NEED_TOP) != 0;
    return names_top || (source->options.needs & table_need(schema)) != 0;
}

static void close_segment(struct source *source)
{
    struct recording *recording = source->reader;
    for (size_t i = 0; i < MOST_TABLES; i++) {
        tell_damage(source, &recording->readers[i]);
        table_reader_close(&recording->readers[i]);
        recording->standing[i].length = 0;
    }
}

static void open_segment(struct source *source, size_t index)
{
    struct recording *recording = source->reader;
    const struct recorded_tables *tables = source->options.tables;
    const int64_t start_ns = recording->segments.all[index].start_ns;
    for (size_t i = 0; i < tables->count; i++) {
        const struct schema *schema = tables->at[i];
        struct table_reader *reader = &recording->readers[i];
        if (!is_needed(source, schema))
            continue;
        const bool there =
            table_reader_open(reader, recording->directory, recording->path, schema, start_ns);
        /* One that was there when the folder was listed has since passed --keep. */
        const bool expired = has_file(&recording->segments.all[index], i);
        if (!there && !expired && should_have(recording, index, i, schema->name))
            error_set(&reader->damage, 0, false, "%s/%s is missing, and so are its rows",
                      recording->path, segment_file_name(schema, start_ns, FORM_GZIPPED).text);
        tell_damage(source, reader);
        if (reader->is_open_file && i == 0 && !reader->has_rows)
            return; /* it has no sample yet */
    }
}

/* The earliest time of the rows in hand; NULL at the end of the segment. */
static const struct timestamp *next_time(const struct recording *recording)
{
    const struct table_reader *disks = &recording->readers[0];
    const struct timestamp *earliest = NULL;
    if (disks->is_open_file && !disks->has_rows)
        return NULL;
    for (size_t i = 0; i < MOST_TABLES; i++) {
        const struct table_reader *reader = &recording->readers[i];
        if (reader->has_rows && (earliest == NULL || reader->time.ns < earliest->ns))
            earliest = &reader->time;
    }
    return earliest;
}

static void read_frame(struct recording *recording, struct timestamp time, struct frame *frame)
{
    frame_reset(frame);
    frame->time = time;
    frame->interval_s = UNKNOWN;
    for (size_t i = 0; i < MOST_TABLES; i++) {
        struct table_reader *reader = &recording->readers[i];
        const bool lasts = reader->schema != NULL && reader->schema->lasts;
        if (reader->has_rows && reader->time.ns == time.ns)
            table_reader_take(reader, lasts || time.ns >= recording->from_ns ? frame : NULL);
        if (lasts)
            table_stand(&recording->standing[i], reader->schema, frame);
    }
}

/* The rules find them anew, with all that this release knows. */
static void drop_findings(struct table *events)
{
    struct event_row *rows = events->rows;
    size_t kept = 0;
    for (size_t i = 0; i < events->count; i++)
        if (rows[i].device == NULL)
            rows[kept++] = rows[i];
    events->count = kept;
}

static void complete_frame(const struct source *source, struct frame *frame)
{
    static const struct selection everything;
    const struct selection *selection = source->options.selection;
    const struct disk_row *total = frame_total(frame);
    for (size_t i = 0; i < frame->table_count && !known(frame->interval_s); i++)
        if (frame->tables[i].count > 0)
            frame->interval_s = ((const struct row_stamp *)frame->tables[i].rows)->interval_s;
    if (total != NULL && known(total->oldest_ms) && is_needed(source, &latency_schema))
        frame_open_table(frame, &latency_schema); /* traced, also if no request came */
    /* Without the disks the rules see nothing, and what they found at the time stays as a note. */
    frame->lacks_states = disk_count(frame) == 0;
    if (!frame->lacks_states)
        drop_findings(frame_open_table(frame, &event_schema));
    frame_limit_command_lines(frame, source->options.command_lines);
    shares_derive(frame, selection != NULL ? selection : &everything);
    log_texts_spell(frame, (source->options.needs & NEED_TOP) != 0);
}

static bool open_next_segment(struct source *source)
{
    struct recording *recording = source->reader;
    const struct segments *segments = &recording->segments;
    close_segment(source);
    while (recording->next_segment < segments->count) {
        const size_t index = recording->next_segment++;
        if (segments->all[index].start_ns > recording->to_ns)
            return false;
        if (segment_end_ns(segments, index) > recording->from_ns) {
            open_segment(source, index);
            return true;
        }
    }
    return false;
}

static enum next next_frame(struct source *source, struct error *error)
{
    (void)error;
    struct recording *recording = source->reader;
    struct frame *frame = &source->frame;
    for (;;) {
        const struct timestamp *time = next_time(recording);
        if (time == NULL || time->ns > recording->to_ns) {
            if (!open_next_segment(source))
                return NEXT_END;
            continue;
        }
        read_frame(recording, *time, frame);
        const struct table_reader *disks = &recording->readers[0];
        const bool torn = disks->is_open_file && !disks->has_rows && frame_total(frame) == NULL;
        size_t rows = 0;
        for (size_t i = 0; i < frame->table_count; i++)
            rows += frame->tables[i].state.fresh ? frame->tables[i].count : 0;
        if (frame->time.ns >= recording->from_ns && !torn && rows > 0) {
            complete_frame(source, frame);
            frame->before_period = frame->time.ns < recording->period_ns;
            return NEXT_FOUND;
        }
    }
}

static size_t segment_at(const struct segments *segments, int64_t ns)
{
    size_t index = 0;
    while (index + 1 < segments->count && segments->all[index + 1].start_ns <= ns)
        index++;
    return index;
}

static void seek_time(struct source *source, int64_t ns)
{
    struct recording *recording = source->reader;
    close_segment(source);
    recording->next_segment = segment_at(&recording->segments, MIN(ns, recording->to_ns));
}

/* Opens the disks of a segment, only to look at their times. Damage is told when they are read. */
static struct table_reader *peek(struct recording *recording, size_t index)
{
    struct table_reader *disks = &recording->readers[0];
    table_reader_close(disks);
    table_reader_open(disks, recording->directory, recording->path, &disk_schema,
                      recording->segments.all[index].start_ns);
    return disks;
}

static void stop_peeking(struct source *source)
{
    ((struct recording *)source->reader)->readers[0].damage.text[0] = '\0';
    close_segment(source);
}

/* The first sample of the segment, or of the next one that has any; else a time of 0. */
static struct timestamp first_time_from(struct recording *recording, size_t index)
{
    for (; index < recording->segments.count; index++)
        if (peek(recording, index)->has_rows)
            return recording->readers[0].time;
    return (struct timestamp){0};
}

bool recording_source_span(struct source *source, struct timestamp *begins, struct timestamp *ends)
{
    struct recording *recording = source->reader;
    close_segment(source);
    *begins = first_time_from(recording, 0);
    *ends = (struct timestamp){0};
    for (size_t index = recording->segments.count; ends->ns == 0 && index-- > 0;)
        for (struct table_reader *disks = peek(recording, index); disks->has_rows;) {
            *ends = disks->time;
            table_reader_take(disks, NULL);
        }
    stop_peeking(source);
    return ends->ns > 0;
}

/* When the samples' own clock first showed the reading, from `after_ns` on. The clock is at most 14
 * hours ahead of UTC and 12 behind, and the segments at those two ends tell where to start. */
static int64_t when_clock_showed(struct recording *recording, int64_t reading_ns, int64_t after_ns)
{
    const struct segments *segments = &recording->segments;
    const struct timestamp early =
        first_time_from(recording, segment_at(segments, reading_ns - 14 * NS_PER_HOUR));
    const struct timestamp late =
        first_time_from(recording, segment_at(segments, reading_ns + 12 * NS_PER_HOUR));
    int32_t offset_s = late.ns > 0 ? MAX(early.offset_s, late.offset_s) : early.offset_s;
    int64_t not_before_ns = 0;
    size_t index = segment_at(segments, MAX(reading_ns - offset_s * NS_PER_S, after_ns));
    for (; index < segments->count; index++)
        for (struct table_reader *disks = peek(recording, index); disks->has_rows;) {
            const struct timestamp time = disks->time;
            offset_s = time.offset_s;
            if (time.ns >= after_ns && clock_reading(time) >= reading_ns)
                return MAX(reading_ns - offset_s * NS_PER_S, not_before_ns);
            not_before_ns = time.ns >= after_ns ? time.ns + 1 : 0;
            table_reader_take(disks, NULL);
        }
    return reading_ns - offset_s * NS_PER_S;
}

/* A time of day is its last occurrence, since last night matters more than the first. One that
 * comes only after the recording's end is not taken for that of the day before its start. */
static void choose_days(struct source *source, struct moment *from, struct moment *to)
{
    struct timestamp first;
    struct timestamp last;
    recording_source_span(source, &first, &last);
    const struct timestamp day_before = {MAX(last.ns - NS_PER_DAY + 1, 0), last.offset_s};
    struct timestamp start = first.ns > day_before.ns ? first : day_before;
    if (from->kind != MOMENT_NONE)
        start = (struct timestamp){moment_resolve(*from, day_before), last.offset_s};
    const bool reaches_in = to->kind != MOMENT_NONE && moment_resolve(*to, start) >= first.ns;
    if (from->kind == MOMENT_OF_DAY && start.ns < first.ns - NS_PER_DAY / 2 && !reaches_in)
        start.ns += NS_PER_DAY;
    if (from->kind == MOMENT_OF_DAY)
        *from = (struct moment){MOMENT_LOCAL, clock_reading(start)};
    *to = moment_with_day(*to, start);
}

static bool place_window(struct source *source, struct error *error)
{
    struct recording *recording = source->reader;
    struct moment from = source->options.from;
    struct moment to = source->options.to;
    if (from.kind == MOMENT_OF_DAY || (to.kind == MOMENT_OF_DAY && from.kind == MOMENT_NONE))
        choose_days(source, &from, &to);
    if (from.kind != MOMENT_NONE)
        recording->period_ns =
            from.kind == MOMENT_EXACT ? from.ns : when_clock_showed(recording, from.ns, 0);
    recording->from_ns = recording->period_ns - source->options.lead_in_s * NS_PER_S;
    if (to.kind == MOMENT_OF_DAY && from.kind == MOMENT_LOCAL) {
        to = moment_with_day(to, (struct timestamp){from.ns, 0});
    } else if (to.kind == MOMENT_OF_DAY) {
        const size_t index = segment_at(&recording->segments, from.ns);
        to = moment_with_day(
            to, (struct timestamp){from.ns, first_time_from(recording, index).offset_s});
    }
    if (to.kind == MOMENT_EXACT)
        recording->to_ns = to.ns;
    else if (to.kind == MOMENT_LOCAL)
        recording->to_ns = when_clock_showed(recording, to.ns + 1, recording->period_ns) - 1;
    stop_peeking(source);
    const bool is_reversed =
        from.kind == to.kind ? to.ns < from.ns : recording->to_ns < recording->period_ns;
    return !is_reversed || fail_usage(error, "--to is before --from");
}

static bool list_segments(struct source *source, struct error *error)
{
    struct recording *recording = source->reader;
    struct segments *segments = &recording->segments;
    recording->directory = open(recording->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (recording->directory < 0 ||
        !segments_list(segments, recording->directory, source->options.tables)) {
        error_set(error, errno, false, "cannot open %s", recording->path);
        if (error->number == EACCES)
            error_hint(error, "a recording is private, so try sudo");
        return false;
    }
    size_t kept = 0;
    for (size_t i = 0; i < segments->count; i++)
        if (!segments->all[i].has[0][FORM_DOOMED])
            segments->all[kept++] = segments->all[i];
    segments->count = kept;
    if (kept == 0 && io_exists(recording->directory, RECORDING_MARKER))
        return fail(error, "the recording in %s has no sample yet", recording->path);
    if (kept > 0)
        return true;
    error_set(error, EISDIR, false, "cannot read %s", recording->path);
    error_hint(error, "it holds no recording, as 'dmon --record DIR' makes one");
    return false;
}

bool recording_source_open(struct source *source, const char *path, struct error *error)
{
    struct recording *recording = source->reader = memory_new(1, sizeof *recording);
    recording->path = path;
    recording->to_ns = INT64_MAX;
    source->kind = &source_kind_recording;
    input_adopt(&source->lines.input, -1, path);
    return list_segments(source, error) && place_window(source, error);
}

static void close_recording(struct source *source)
{
    struct recording *recording = source->reader;
    close_segment(source);
    for (size_t i = 0; i < MOST_TABLES; i++)
        buf_free(&recording->standing[i]);
    name_map_clear(&recording->warned);
    free(recording->segments.all);
    io_close(&recording->directory);
    free(recording);
}

const struct source_kind source_kind_recording = {
    .next = next_frame, .close = close_recording, .seek_time = seek_time};
