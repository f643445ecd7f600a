/* The rows of one kind in a frame. Its schema says what they hold, so history, workers and the
 * recording handle every table alike. */
#pragma once

#include "model/column.h"

/* Every row begins with these fields, and has these two columns. */
#define ROW_STAMP \
    struct timestamp time; \
    double interval_s
#define TIME_COLUMN(type) \
    COLUMN_FIELD(type, time, STORE_TIME, UNIT_TIME, "Time", 8, 9, "End of the interval")
#define INTERVAL_COLUMN(type) \
    COLUMN_FIELD(type, interval_s, STORE_NUMBER, UNIT_SECONDS, "dT", 6, 9, \
                 "Measured length of the interval")

struct row_stamp {
    ROW_STAMP;
};

/* Names the row that adds up all those that are left out. */
#define REST_NAME "(rest)"

struct table_state {
    bool collected;                /* otherwise, having no rows says nothing */
    bool fresh;                    /* no earlier frame had these rows */
    bool partial;                  /* root would see more */
    double stale_s;                /* how long the next rows are overdue, or 0 */
    const char *remark;            /* a constant that says what the rows leave out; may be NULL */
    struct timestamp totals_since; /* of its columns that add up over time */
    char trouble[160];             /* why there are none */
};

struct table {
    const struct schema *schema;
    struct table_state state;
    void *rows;
    size_t count, capacity;
    void *blank; /* a row in which all is unknown */
};

/* The need that asks for a whole table. */
uint64_t table_need(const struct schema *schema);

/* "" if it has none. */
static inline const char *row_key(const struct schema *schema, const void *row)
{
    const void *field = (const char *)row + schema->key_offset;
    const char *key = schema->key_offset > 0 ? *(const char *const *)field : NULL;
    return key != NULL ? key : "";
}

static inline void *table_row(const struct table *table, size_t index)
{
    return (char *)table->rows + index * table->schema->row_size;
}
