/* Rows of any kind in the order to show them, with the columns to show. The rows stay their
 * owner's. */
#pragma once

#include "model/column.h"

struct entry {
    const void *row;
    uint32_t depth; /* in a tree */
    uint32_t arrival;
};

struct table {
    struct column_list columns;
    const struct column *indented; /* the column that shows an entry's depth */
    bool continues;                /* earlier rows were printed already, under the heading */
    struct entry *entries;
    size_t count, capacity;
};

/* Numbers go from large to small and texts from A to Z; unknown comes last either way. */
struct ordering {
    const struct column *column; /* NULL: as they arrived */
    bool reversed;
};

void table_add(struct table *table, const void *row, uint32_t depth);
void table_add_array(struct table *table, const void *rows, size_t count, size_t row_size);
void table_sort(struct table *table, struct ordering ordering);
void table_free(struct table *table);
/* A key, with a leading '-' for the reverse. */
bool ordering_parse(struct ordering *ordering, const struct schema *schema, const char *text,
                    struct error *error);
