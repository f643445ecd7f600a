/* A paste while it is being read. Its tables and its JSON both add rows to the block in hand. */
#pragma once

#include "store/paste/context.h"
#include "store/paste/names.h"
#include "store/source.h"

enum { MOST_CELLS = 160, LONGEST_LINE = 8192, CELL_MAX = 256 };

struct paste_header {
    struct paste_field fields[MOST_CELLS];
    size_t count, name_at;
    size_t time_at, interval_at, host_at; /* each is a place plus one, or 0 */
    char separator;
    size_t indent;
    const char *program;
};

struct paste {
    struct paste_context context;
    struct paste_header header;
    const struct column *first_figure; /* of the block's first table; -h prints several */
    bool has_block, has_samples, holds_line;
    char lone_name[DEVICE_NAME_MAX]; /* its figures are on the next line */
    struct disk_row object;          /* of JSON, while it is open */
    size_t json_at, blank_lines;
    bool follows_banner;
    uint64_t skipped, first_skipped;
};

/* The first column of numbers, by which one table is told from another; or NULL. */
const struct column *paste_first_figure(const struct paste_header *header);
/* Does nothing if a block is in hand. */
void paste_begin_block(struct paste *paste, struct frame *frame, const char *program);
struct disk_row paste_blank_row(struct frame *frame);
void paste_add_row(struct frame *frame, const struct disk_row *row);
/* False if the time is another than that of the block in hand. */
bool paste_take_stamp(struct paste *paste, const char *stamp);

/* These return false if the line belongs to the next block, and must come again. */
bool paste_take_text(struct source *source, const char *line, size_t indent);
bool paste_take_json(struct paste *paste, struct frame *frame, const char *line);
