/* Reads the rows of any table from CSV, by its schema alone. A log is one such table, and a
 * recording has several. Columns are found by name, so a file may have more or fewer. */
#pragma once

#include "model/frame.h"
#include "store/csv_reader.h"
#include "store/dates.h"

/* The caller sets the schema, csv.lines and perhaps the next three, and zeroes the rest. */
struct table_reader {
    const struct schema *schema;
    struct csv_reader csv;
    enum date_order date_order;
    /* In a recording, the start of the file's segment. There a bad row costs only itself, with a
     * warning, so that a month stays readable. In a log it ends the reading. */
    int64_t segment_ns;
    /* Sees each header once its columns are bound, and may bind more or refuse it. */
    bool (*check_header)(struct table_reader *reader);

    const struct column *bound[MAX_COLUMNS]; /* each cell's column; NULL to ignore it */
    size_t width, time_at, key_at;
    struct line_position header_at;
    enum { ROW_UNREAD, ROW_HELD, ROW_FAILED } row;
    struct timestamp time; /* of the row that is held */
    char time_text[64];
    struct error failure; /* why a call has failed */
    bool has_warned;
};

/* False if the current line is no header. If it is one that must be refused, the next row fails. */
bool table_reader_take_header(struct table_reader *reader);
/* Holds the next row, unless one is held, so that its time and cells can be looked at. */
enum next table_reader_peek(struct table_reader *reader);
/* Adds the row that is held to the frame. NULL if it is bad. */
void *table_reader_take(struct table_reader *reader, struct frame *frame);
/* After `failure` is set: gives up the row, or in a log the file. */
void table_reader_reject(struct table_reader *reader);

static inline void table_reader_skip(struct table_reader *reader)
{
    reader->row = ROW_UNREAD;
}
