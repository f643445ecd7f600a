/* Reads CSV as spreadsheets and editors leave it: any separator, quotes, spaces, decimal commas,
 * grouped thousands, and a header whose names are in any case. */
#pragma once

#include "model/column.h"
#include "store/csv_split.h"
#include "store/lines.h"
#include "util/memory.h"

/* Lines above the header: a title, or notes on an export. */
enum { MAX_TITLE_LINES = 100 };

struct csv_reader {
    struct lines *lines;
    char separator;
    char decimal_mark; /* '.', ',' or 0 while no number has shown which */
    char assumed_mark; /* what was taken for it meanwhile */
    bool is_unedited;  /* so a row is a line, and a stray quote swallows none after it */
    struct buf joined;

    /* The current record, which lasts until the next line is read. */
    char *cells[MAX_COLUMNS];
    size_t count;
    struct line_position position;
    bool open_quote; /* the file ended inside it */
};

/* If the current line is a header with both names, sets the separator and makes it the record, with
 * its names in lower case and '_' for spaces. Otherwise leaves the line as it was. */
bool csv_take_header(struct csv_reader *csv, const char *name, const char *other_name);
/* True if the record repeats a header, as where files were joined. Its names are then made plain.
 */
bool csv_record_is_header(struct csv_reader *csv, const char *name, const char *other_name);
/* The next record with anything in it. */
enum next csv_next(struct csv_reader *csv, struct error *error);
/* True if these two of the record's cells, which every real row fills, are empty or say "Total". */
bool csv_is_remark(const struct csv_reader *csv, size_t one, size_t other);
/* Where a name is among the record's cells, or -1. */
int csv_find(const struct csv_reader *csv, const char *name);

bool csv_parse_number(struct csv_reader *csv, const char *cell, const char *column, double *number,
                      struct error *error);

/* Appends the digits that begin a text to a number, and returns what follows them. */
static inline const char *csv_scan_digits(const char *at, uint64_t *number)
{
    uint64_t sum = *number;
    for (uint64_t digit = 0; (digit = (uint8_t)*at - (uint64_t)'0') < 10; at++)
        sum = sum * 10 + digit;
    *number = sum;
    return at;
}

/* The cell's number, or unknown if it is empty. The common case is inline, for speed. */
static inline bool csv_number(struct csv_reader *csv, const char *cell, const char *column,
                              double *number, struct error *error)
{
    static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
    uint64_t digits = 0;
    const char *whole_end = csv_scan_digits(cell, &digits);
    if (whole_end == cell || whole_end - cell > 12)
        return csv_parse_number(csv, cell, column, number, error);
    if (*whole_end == '\0') {
        *number = (double)(int64_t)digits;
        return true;
    }
    const char *end = csv_scan_digits(whole_end + 1, &digits);
    const size_t decimals = (size_t)(end - whole_end - 1);
    if (*whole_end != csv->decimal_mark || *end != '\0' || end - cell > 15 ||
        decimals >= COUNT_OF(scales))
        return csv_parse_number(csv, cell, column, number, error);
    *number = (double)(int64_t)digits / scales[decimals];
    return true;
}

/* A copy of the cell without the apostrophe that guards a formula; NULL if it is empty. */
const char *csv_text(const struct csv_reader *csv, const char *cell, struct arena *arena);
void csv_free(struct csv_reader *csv);
