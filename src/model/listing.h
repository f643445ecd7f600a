/* Rows of any kind in the order to show them, with the columns to show. The rows stay their
 * owner's. */
#pragma once

#include "model/column.h"

struct entry {
    const void *row;
    uint32_t depth; /* in a tree */
    uint32_t arrival;
};

struct listing {
    struct column_list columns;
    const struct column *indented; /* the column that shows an entry's depth */
    bool continues;                /* earlier rows were printed already, under the heading */
    enum speed_unit speeds;
    struct entry *entries;
    size_t count, capacity;
};

/* Numbers go from large to small and texts from A to Z; unknown comes last either way. */
struct ordering {
    const struct column *column; /* NULL: as they arrived */
    bool reversed;
};

void listing_add(struct listing *listing, const void *row, uint32_t depth);
void listing_add_array(struct listing *listing, const void *rows, size_t count, size_t row_size);
void listing_sort(struct listing *listing, struct ordering ordering);
void listing_free(struct listing *listing);
/* A key, with a leading '-' for the reverse. */
bool ordering_parse(struct ordering *ordering, const struct schema *schema, const char *text,
                    struct error *error);
