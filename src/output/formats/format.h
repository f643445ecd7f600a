/* Ways to print a table. A format knows columns and values, and nothing of what the rows are. */
#pragma once

#include "model/listing.h"
#include "util/buf.h"

struct page {
    const struct listing *listing;
    /* For a table of one sample; 0 for any other. */
    double interval_s, wanted_interval_s;
    const char *filter;           /* may be NULL */
    const struct timestamp *time; /* NULL, unless a text is to say when the sample ended */
};

struct format {
    void (*begin)(struct buf *out, const struct page *page); /* once; may be NULL */
    void (*page)(struct buf *out, const struct page *page);
};

extern const struct format format_text, format_csv, format_json;
/* These two take only rows of frames, with the columns that gstat_columns gives. */
extern const struct format format_gstat, format_gstat_csv;

/* What gstat's -d, -o and -s add. */
struct gstat_extras {
    bool discards, flushes, sizes;
};

void gstat_columns(struct column_list *list, struct gstat_extras extras);

/* Parts of the formats, for documents that hold more than a table. */
void csv_add_header(struct buf *out, const struct column_list *columns);
void csv_add_text(struct buf *out, const char *text);
void json_add_text(struct buf *out, const char *text);
void json_add_value(struct buf *out, struct value value, enum unit unit);
/* Adds "key": after a comma, unless it is the first in its object. */
void json_add_key(struct buf *out, const char *key);
void json_add_members(struct buf *out, const struct column_list *columns, const void *row);
void json_add_rows(struct buf *out, const struct listing *listing);
void text_add_interval_line(struct buf *out, const struct page *page);
/* Aligned columns. `suffix`, which may be NULL, can add to the end of each row's line. */
void text_add_table(struct buf *out, const struct listing *listing,
                    void (*suffix)(struct buf *out, const void *row, const void *context),
                    const void *context);

/* Files hold numbers with up to three decimals, and seconds with six. */
static inline void add_exact_number(struct buf *out, double number, enum unit unit)
{
    char *room = buf_room(out, NUMBER_TEXT_MAX);
    out->length +=
        unit == UNIT_SECONDS ? format_fixed(room, number, 6) : format_trimmed(room, number, 3);
}
