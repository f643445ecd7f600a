#include "store/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "util/text.h"

/* A spreadsheet may save all its empty rows, of which it has a million. */
#define MOST_USELESS_LINES (2 * MIB)
#define MOST_USELESS_BYTES ((int64_t)(128 * MIB))
enum { MOST_WARNINGS = 20 };

void lines_set_error(const struct lines *lines, struct error *error, const char *pattern, ...)
{
    char cause[sizeof error->text];
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat_elided(cause, sizeof cause, pattern, arguments);
    va_end(arguments);
    error_set(error, 0, false, "%s:%" PRIu64 ": %s", lines->input.name, lines->position.number,
              cause);
}

void warnings_add(struct buf *warnings, const char *text)
{
    size_t count = 0;
    if (warnings == NULL)
        return;
    for (const char *at = buf_text(warnings); (at = strchr(at, '\n')) != NULL; at++)
        count++;
    if (count > MOST_WARNINGS || strstr(buf_text(warnings), text) != NULL)
        return;
    text_add_visible(warnings, count < MOST_WARNINGS ? text : "and more is damaged or missing");
    buf_add_char(warnings, '\n');
}

void lines_warn(const struct lines *lines, const char *cause)
{
    struct error warning;
    if (lines->warnings == NULL || strstr(buf_text(lines->warnings), cause) != NULL)
        return;
    lines_set_error(lines, &warning, "%s", cause);
    warnings_add(lines->warnings, warning.text);
}

static bool refill(struct lines *lines, struct error *error)
{
    buf_drop_front(&lines->window, lines->start);
    lines->window_offset += (int64_t)lines->start;
    lines->start = 0;
    const size_t before = lines->window.length;
    if (lines->seeks && lseek(lines->input.fd, lines->window_offset + (off_t)before, SEEK_SET) < 0)
        return fail_errno(error, errno, "cannot seek in %s", lines->input.name);
    if (!input_read(&lines->input, &lines->window, error))
        return false;
    lines->ended = lines->window.length == before;
    return true;
}

bool lines_load(struct lines *lines, size_t most_mib, bool *is_torn, struct error *error)
{
    while (!lines->ended) {
        if (!refill(lines, error))
            return false;
        if (lines->window.length > most_mib * MIB)
            return fail(error, "%s unpacks to over %zu MiB", lines->input.name, most_mib);
    }
    const char *last_end = memrchr(lines->window.bytes, '\n', lines->window.length);
    const size_t whole = last_end != NULL ? (size_t)(last_end + 1 - lines->window.bytes) : 0;
    *is_torn = whole < lines->window.length || lines->input.cut_off;
    lines->window.length = whole;
    return true;
}

static void clean(struct lines *lines)
{
    if (memchr(lines->text, '\0', lines->length) != NULL) {
        size_t kept = 0;
        for (size_t i = 0; i < lines->length; i++)
            if (lines->text[i] != '\0')
                lines->text[kept++] = lines->text[i];
        lines->length = kept;
    }
    lines->text[lines->length] = '\0';
    /* In the middle too, where files were joined. */
    if (lines->length >= 3 && memcmp(lines->text, "\xef\xbb\xbf", 3) == 0) {
        lines->text += 3;
        lines->length -= 3;
    }
}

/* The length of the first line of what is left, or all of it if no line ends there. */
static size_t first_line_length(struct lines *lines)
{
    if (lines->after_cr && lines->start < lines->window.length) {
        lines->after_cr = false;
        if (lines->window.bytes[lines->start] == '\n')
            lines->start++;
    }
    const char *at = buf_text(&lines->window) + lines->start;
    const size_t left = lines->window.length - lines->start;
    if (*at == '\r')
        return 0;
    const char *lf = memchr(at, '\n', left);
    const size_t length = lf != NULL ? (size_t)(lf - at) : left;
    const char *cr = memchr(at, '\r', length);
    return cr != NULL ? (size_t)(cr - at) : length;
}

enum next lines_next(struct lines *lines, struct error *error)
{
    size_t length = first_line_length(lines);
    while (lines->start + length == lines->window.length && !lines->ended &&
           length <= MAX_LINE_BYTES) {
        if (!refill(lines, error))
            return NEXT_FAILED;
        length = first_line_length(lines);
    }
    lines->terminated = lines->start + length < lines->window.length;
    if (length == 0 && !lines->terminated)
        return NEXT_END;
    lines->position = lines_tell(lines);
    if (length > MAX_LINE_BYTES) {
        lines_set_error(lines, error,
                        "the line is longer than %d bytes, so this is no file of dmon's",
                        MAX_LINE_BYTES);
        return NEXT_FAILED;
    }
    if (lines->position.number - lines->useful.number > MOST_USELESS_LINES ||
        lines->position.offset - lines->useful.offset > MOST_USELESS_BYTES) {
        lines_set_error(lines, error,
                        "nothing but blank or useless lines since line %" PRIu64
                        ", so this is no file of dmon's",
                        lines->useful.number + 1);
        return NEXT_FAILED;
    }
    lines->text = lines->window.bytes + lines->start;
    lines->length = length;
    lines->after_cr = lines->text[length] == '\r';
    lines->start += length + lines->terminated;
    clean(lines);
    return NEXT_FOUND;
}

void lines_note_useful(struct lines *lines)
{
    lines->useful = lines->position;
}

bool lines_are_ready(const struct lines *lines)
{
    /* The LF of a CRLF may be all that is left. */
    return lines->start + lines->after_cr < lines->window.length || lines->ended ||
           input_is_ready(&lines->input);
}

struct line_position lines_tell(const struct lines *lines)
{
    return (struct line_position){lines->window_offset + (int64_t)lines->start,
                                  lines->position.number + 1};
}

void lines_seek(struct lines *lines, struct line_position position)
{
    lines->seeks = true;
    lines->window.length = lines->start = 0;
    lines->window_offset = position.offset;
    lines->position.number = position.number - 1;
    lines->useful = position;
    lines->ended = lines->after_cr = false;
}

bool line_is_blank(const char *text)
{
    /* A code fence is what is left of a copy from a ticket. */
    return text[strspn(text, " \t\x1a")] == '\0' || text_after(text, "```") != NULL;
}

void lines_close(struct lines *lines)
{
    input_close(&lines->input);
    buf_free(&lines->window);
}
