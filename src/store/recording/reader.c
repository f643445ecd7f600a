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
    int64_t from_ns, to_ns;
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

/* With the offset that the recording's clock had about then. */
static struct timestamp as_recorded(struct source *source, int64_t ns)
{
    struct recording *recording = source->reader;
    struct table_reader *reader = &recording->readers[0];
    const struct segment *segment = &recording->segments.all[segment_at(&recording->segments, ns)];
    struct timestamp time = timestamp_local(ns);
    if (table_reader_open(reader, recording->directory, recording->path, &disk_schema,
                          segment->start_ns) &&
        reader->has_rows)
        time.offset_s = reader->time.offset_s;
    table_reader_close(reader);
    reader->damage.text[0] = '\0';
    return time;
}

static int64_t guess_end_ns(const struct recording *recording)
{
    return segment_likely_end_ns(&recording->segments, recording->segments.count - 1,
                                 recording->directory);
}

void recording_source_span(struct source *source, struct timestamp *begins, struct timestamp *ends)
{
    const struct recording *recording = source->reader;
    close_segment(source);
    *begins = as_recorded(source, recording->segments.all[0].start_ns);
    *ends = as_recorded(source, guess_end_ns(recording));
}

/* The first time from `after_ns` on that the moment names. It is read in this machine's time zone
 * first, to find the segment that says which zone the recording's was. */
static int64_t resolve(struct source *source, struct moment moment, int64_t after_ns)
{
    const int64_t guess_ns = moment_resolve(moment, timestamp_local(after_ns));
    if (moment.kind == MOMENT_EXACT)
        return guess_ns;
    const int32_t offset_s = timestamp_local(guess_ns).offset_s;
    const int64_t nearly_ns = moment_resolve(moment, (struct timestamp){after_ns, offset_s});
    return moment_resolve(moment,
                          (struct timestamp){after_ns, as_recorded(source, nearly_ns).offset_s});
}

/* A time of day is its last occurrence, since last night matters more than the first. One that
 * comes only after the recording's end is not taken for that of the day before its start. */
static bool place_window(struct source *source, struct error *error)
{
    struct recording *recording = source->reader;
    const struct moment from = source->options.from;
    const struct moment to = source->options.to;
    const int64_t first_ns = recording->segments.all[0].start_ns;
    const int64_t last_day_ns = MAX(guess_end_ns(recording) - NS_PER_DAY, 0);
    if (from.kind != MOMENT_NONE)
        recording->from_ns = resolve(source, from, last_day_ns);
    if (to.kind != MOMENT_NONE)
        recording->to_ns = resolve(
            source, to, from.kind != MOMENT_NONE ? recording->from_ns : MAX(last_day_ns, first_ns));
    const bool reaches_in = to.kind != MOMENT_NONE && recording->to_ns >= first_ns;
    const bool after_end =
        from.kind == MOMENT_OF_DAY && recording->from_ns < first_ns - NS_PER_DAY / 2;
    if (after_end && !reaches_in)
        recording->from_ns = recording->to_ns = INT64_MAX;
    return recording->from_ns <= recording->to_ns || fail_usage(error, "--to is before --from");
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
