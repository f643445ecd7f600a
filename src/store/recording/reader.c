#include "store/recording/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "model/packed_table.h"
#include "model/shares.h"
#include "model/tables/events.h"
#include "model/tables/latencies.h"
#include "model/tables/procs.h"
#include "store/disk_reader.h"
#include "store/log_texts.h"
#include "store/recording/period.h"
#include "util/io.h"
#include "util/text.h"

#define FIRST_FORMAT_TABLES "disks events latencies procs files"

struct recording_reader {
    struct listed_folder folder;
    const struct source_options *options;
    struct buf *warnings;
    struct period period;
    int64_t first_ns; /* of the lead-in */
    size_t next_segment;
    struct table_file files[MOST_TABLES]; /* the disks' is the first */
    struct disk_reader disks;
    struct buf standing[MOST_TABLES]; /* the latest rows of a table that lasts, packed */
};

static bool has_file(const struct segment *segment, size_t table)
{
    return segment->has[table][FORM_OPEN] || segment->has[table][FORM_GZIPPED] ||
           segment->has[table][FORM_UNZIPPED];
}

/* A table that a later release added is missed only from its first file on. */
static bool is_missed(const struct segments *segments, size_t segment, size_t table,
                      const char *name)
{
    /* One that was there when the folder was listed has since passed --keep. */
    if (has_file(&segments->all[segment], table))
        return false;
    for (size_t i = 0; i < segment; i++)
        if (has_file(&segments->all[i], table))
            return true;
    return text_has_word(FIRST_FORMAT_TABLES, ' ', name);
}

static bool is_needed(const struct source_options *options, const struct schema *schema)
{
    if (schema == &disk_schema || schema == &event_schema)
        return true;
    const bool names_top = schema == &process_schema && (options->needs & NEED_TOP) != 0;
    return names_top || (options->needs & table_need(schema)) != 0;
}

static void close_segment(struct recording_reader *recording)
{
    for (size_t i = 0; i < MOST_TABLES; i++) {
        table_file_close(&recording->files[i]);
        recording->standing[i].length = 0;
    }
}

static void open_segment(struct recording_reader *recording, size_t index)
{
    const struct listed_folder *folder = &recording->folder;
    const struct recorded_tables *tables = recording->options->tables;
    for (size_t i = 0; i < tables->count; i++) {
        const struct schema *schema = tables->at[i];
        struct table_file *file = &recording->files[i];
        struct error missing;
        if (!is_needed(recording->options, schema))
            continue;
        if (!table_file_open(file, folder, index, schema, recording->warnings) &&
            is_missed(&folder->segments, index, i, schema->name)) {
            const int64_t start_ns = folder->segments.all[index].start_ns;
            error_set(&missing, 0, false, "%s/%s is missing, and so are its rows", folder->path,
                      segment_file_name(schema, start_ns, FORM_GZIPPED).text);
            warnings_add(recording->warnings, missing.text);
        }
        if (i == 0 && file->is_open_file && !table_file_has_row(file))
            return; /* it has no sample yet */
    }
}

static bool open_next_segment(struct recording_reader *recording)
{
    const struct segments *segments = &recording->folder.segments;
    close_segment(recording);
    while (recording->next_segment < segments->count) {
        const size_t index = recording->next_segment++;
        if (segments->all[index].start_ns > recording->period.to_ns)
            return false;
        if (segment_end_ns(segments, index) > recording->first_ns) {
            open_segment(recording, index);
            return true;
        }
    }
    return false;
}

/* A sample's disks are written last, so what the other files have beyond them is not yet one. */
static bool awaits_disks(struct recording_reader *recording)
{
    return recording->files[0].is_open_file && !table_file_has_row(&recording->files[0]);
}

/* The earliest time of the rows in hand; NULL at the end of the segment. */
static const struct timestamp *next_time(struct recording_reader *recording)
{
    const struct timestamp *earliest = NULL;
    if (awaits_disks(recording))
        return NULL;
    for (size_t i = 0; i < recording->options->tables->count; i++) {
        struct table_file *file = &recording->files[i];
        if (table_file_has_row(file) && (earliest == NULL || file->rows.time.ns < earliest->ns))
            earliest = &file->rows.time;
    }
    return earliest;
}

static bool has_row_at(struct table_file *file, int64_t ns)
{
    return table_file_has_row(file) && file->rows.time.ns == ns;
}

static void read_table(struct recording_reader *recording, struct table_file *file,
                       struct frame *frame)
{
    const struct schema *schema = file->rows.schema;
    const bool is_wanted = schema->lasts || frame->time.ns >= recording->first_ns;
    if (is_wanted && schema == &disk_schema) {
        if (!disk_reader_take(&recording->disks, &file->rows, frame))
            warnings_add(recording->warnings, file->rows.failure.text);
        frame->interval_s = UNKNOWN; /* the other tables' rows have their own, or none */
    }
    while ((!is_wanted || schema != &disk_schema) && has_row_at(file, frame->time.ns)) {
        if (is_wanted)
            table_reader_take(&file->rows, frame);
        else
            table_reader_skip(&file->rows);
    }
    if (file->cut_off && !table_file_has_row(file)) {
        struct table *table = frame_open_table(frame, schema);
        table->count = 0;
        table->state.collected = table->state.fresh = false;
    }
    lines_note_useful(&file->lines);
}

/* Returns how many rows are new. */
static size_t read_frame(struct recording_reader *recording, struct timestamp time,
                         struct frame *frame)
{
    const struct recorded_tables *tables = recording->options->tables;
    size_t rows = 0;
    frame_reset(frame);
    frame->time = time;
    frame->interval_s = UNKNOWN;
    for (size_t i = 0; i < tables->count; i++) {
        struct table_file *file = &recording->files[i];
        if (has_row_at(file, time.ns)) {
            read_table(recording, file, frame);
            rows += frame_table(frame, tables->at[i])->count;
        }
        if (file->rows.schema != NULL && tables->at[i]->lasts)
            table_stand(&recording->standing[i], tables->at[i], frame);
    }
    return rows;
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

static void complete_frame(const struct source_options *options, struct frame *frame)
{
    static const struct selection everything;
    const struct selection *selection = options->selection;
    const struct disk_row *total = frame_total(frame);
    for (size_t i = 0; i < frame->table_count && !known(frame->interval_s); i++)
        if (frame->tables[i].count > 0)
            frame->interval_s = ((const struct row_stamp *)frame->tables[i].rows)->interval_s;
    if (total != NULL && known(total->oldest_ms) && is_needed(options, &latency_schema))
        frame_open_table(frame, &latency_schema); /* traced, also if no request came */
    /* Without the disks the rules see nothing, and what they found at the time stays as a note. */
    frame->lacks_states = disk_count(frame) == 0;
    if (!frame->lacks_states)
        drop_findings(frame_open_table(frame, &event_schema));
    events_set_notes_apart(frame);
    frame_limit_command_lines(frame, options->command_lines);
    shares_derive(frame, selection != NULL ? selection : &everything);
    log_texts_spell(frame, (options->needs & NEED_TOP) != 0);
}

bool recording_reader_next(struct recording_reader *recording, struct frame *frame)
{
    for (;;) {
        const struct timestamp *time = next_time(recording);
        if (time == NULL || time->ns > recording->period.to_ns) {
            if (!open_next_segment(recording))
                return false;
            continue;
        }
        const size_t rows = read_frame(recording, *time, frame);
        const bool is_torn = frame_total(frame) == NULL && awaits_disks(recording);
        if (frame->time.ns >= recording->first_ns && !is_torn && rows > 0) {
            complete_frame(recording->options, frame);
            frame->before_period = frame->time.ns < recording->period.from_ns;
            return true;
        }
    }
}

void recording_reader_seek(struct recording_reader *recording, int64_t ns)
{
    close_segment(recording);
    recording->next_segment =
        segment_at(&recording->folder.segments, MIN(ns, recording->period.to_ns));
}

bool recording_reader_span(const struct recording_reader *recording, struct timestamp *first,
                           struct timestamp *last)
{
    return period_of_all(&recording->folder, first, last);
}

static bool list_segments(struct listed_folder *folder, const struct recorded_tables *tables,
                          struct error *error)
{
    struct segments *segments = &folder->segments;
    folder->directory = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->directory < 0 || !segments_list(segments, folder->directory, tables)) {
        error_set(error, errno, false, "cannot open %s", folder->path);
        if (error->number == EACCES)
            error_hint(error, "a recording is private, so try sudo");
        return false;
    }
    size_t kept = 0;
    for (size_t i = 0; i < segments->count; i++)
        if (!segments->all[i].has[0][FORM_DOOMED])
            segments->all[kept++] = segments->all[i];
    segments->count = kept;
    if (kept == 0 && io_exists(folder->directory, RECORDING_MARKER))
        return fail(error, "the recording in %s has no sample yet", folder->path);
    if (kept > 0)
        return true;
    error_set(error, EISDIR, false, "cannot read %s", folder->path);
    error_hint(error, "it holds no recording, as 'dmon --record DIR' makes one");
    return false;
}

struct recording_reader *recording_reader_open(const char *path,
                                               const struct source_options *options,
                                               struct buf *warnings, struct error *error)
{
    struct recording_reader *recording = memory_new(1, sizeof *recording);
    recording->folder.path = path;
    recording->options = options;
    recording->warnings = warnings;
    if (!list_segments(&recording->folder, options->tables, error) ||
        !period_find(&recording->folder, options->from, options->to, &recording->period, error)) {
        recording_reader_close(recording);
        return NULL;
    }
    recording->first_ns = recording->period.from_ns - options->lead_in_s * NS_PER_S;
    return recording;
}

void recording_reader_close(struct recording_reader *recording)
{
    close_segment(recording);
    for (size_t i = 0; i < MOST_TABLES; i++)
        buf_free(&recording->standing[i]);
    free(recording->folder.segments.all);
    io_close(&recording->folder.directory);
    free(recording);
}
