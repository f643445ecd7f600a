/* A file's lines, whatever ends them, without byte order marks or NULs. */
#pragma once

#include "store/input.h"

enum { MAX_LINE_BYTES = 1 << 20 };

/* What a reader returns when asked for the next of anything. */
enum next { NEXT_FOUND, NEXT_END, NEXT_FAILED };

struct line_position {
    int64_t offset;
    uint64_t number;
};

struct lines {
    struct input input;
    struct buf window;
    int64_t window_offset;
    size_t start;
    struct line_position useful; /* the last line that was of any use to its reader */
    struct buf *warnings;        /* a line for each; NULL if nobody hears them */
    bool ended, after_cr;
    bool seeks; /* it reads at its own offset, so that readers can share a file */

    /* The current line. A reader may change it in place; it lasts until the next is asked for. */
    char *text;
    size_t length;
    struct line_position position;
    bool terminated;
};

/* Reads the whole file ahead, and leaves out a last line that has no end. */
bool lines_load(struct lines *lines, size_t most_mib, bool *is_torn, struct error *error);
enum next lines_next(struct lines *lines, struct error *error);
/* A reader calls it for each sample or row that it finds. Too long a stretch without one is an
 * error, so that gigabytes of blank lines are refused at once. */
void lines_note_useful(struct lines *lines);
/* False if the next line could keep the reader waiting. */
bool lines_are_ready(const struct lines *lines);
/* The next line will be the one that was at this position. Only for a plain file. */
void lines_seek(struct lines *lines, struct line_position position);
/* Where the next line begins. */
struct line_position lines_tell(const struct lines *lines);
bool line_is_blank(const char *text);
void lines_close(struct lines *lines);

/* Adds a line, unless it is there already or there are too many. Takes NULL too. */
void warnings_add(struct buf *warnings, const char *text);
/* Names the current line. Each cause is told once. */
void lines_warn(const struct lines *lines, const char *cause);
void lines_set_error(const struct lines *lines, struct error *error, const char *pattern, ...)
    PRINTF_LIKE(3, 4);
/* False, with an error that begins with the file's name and the current line's number. */
#define fail_at_line(lines, error, ...) (lines_set_error(lines, error, __VA_ARGS__), error_result())
