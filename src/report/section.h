/* One table of a report, with the sentences under it. Text, JSON and the page all print this.
 *
 * In JSON, columns whose keys begin with "WORD." make the object WORD, and the lines of a text
 * whose key ends in "[]" make an array. */
#pragma once

#include "model/listing.h"
#include "util/buf.h"
#include "util/memory.h"

/* A zeroed one is empty. */
struct section {
    const char *key, *title;
    const struct schema *schema;
    const char *shown; /* the keys of the columns for people; NULL for all */
    struct listing table;
    struct buf remarks; /* a line for each paragraph */
    struct arena kept;  /* its rows and their texts */
};

/* Adds a copy. */
void section_add_row(struct section *section, const void *row, size_t size);
/* Its table with the columns for people, less those that no row has a figure for. */
struct listing section_shown(const struct section *section);
void listing_drop_empty_columns(struct listing *listing);
void section_add_text(struct buf *out, const struct section *section);
/* As a member of an object. */
void section_add_json(struct buf *out, const struct section *section);
void section_free(struct section *section);
