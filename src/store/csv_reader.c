#include "store/csv_reader.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "util/text.h"

int csv_find(const struct csv_reader *csv, const char *name)
{
    for (size_t i = 0; i < csv->count; i++)
        if (strcasecmp(csv->cells[i], name) == 0)
            return (int)i;
    return -1;
}

static bool is_one_of(const char *cell, const char *const *words)
{
    for (; *words != NULL; words++)
        if (strcasecmp(cell, *words) == 0)
            return true;
    return false;
}

bool csv_is_remark(const struct csv_reader *csv, size_t one, size_t other)
{
    static const char *const captions[] = {"",        "total", "totals", "sum",
                                           "average", "mean",  "units",  NULL};
    return is_one_of(csv->cells[one], captions) && is_one_of(csv->cells[other], captions);
}

bool csv_record_is_header(struct csv_reader *csv, const char *name, const char *other_name)
{
    for (size_t i = 0; i < csv->count; i++)
        csv->cells[i] = text_trim(csv->cells[i]);
    if (csv_find(csv, name) < 0 || csv_find(csv, other_name) < 0)
        return false;
    for (size_t i = 0; i < csv->count; i++)
        for (char *c = csv->cells[i]; *c != '\0'; c++)
            *c = (char)(*c == ' ' ? '_' : tolower((uint8_t)*c));
    return true;
}

bool csv_take_header(struct csv_reader *csv, const char *name, const char *other_name)
{
    for (const char *separator = ",;\t|"; *separator != '\0'; separator++) {
        csv->joined.length = 0;
        buf_add_text(&csv->joined, csv->lines->text);
        csv->count = csv_split(buf_text(&csv->joined), *separator, csv->cells, &csv->open_quote);
        if (csv->count <= MAX_COLUMNS && csv_record_is_header(csv, name, other_name)) {
            csv->separator = *separator;
            csv->position = csv->lines->position;
            return true;
        }
    }
    csv->count = 0;
    return false;
}

/* Only a quote at the start of a cell opens one. */
static bool ends_inside_quotes(const char *at, char separator, bool inside)
{
    for (bool at_start = !inside; *at != '\0'; at++) {
        if (inside && *at == '"' && at[1] == '"')
            at++;
        else if (*at == '"')
            inside = at_start;
        at_start = !inside && (*at == separator || (at_start && *at == ' '));
    }
    return inside;
}

/* dmon writes no line break in a cell, but a spreadsheet may. Returns the whole record, or NULL. */
static char *join_quoted_lines(struct csv_reader *csv, struct error *error)
{
    struct lines *lines = csv->lines;
    if (csv->is_unedited || strchr(lines->text, '"') == NULL ||
        !ends_inside_quotes(lines->text, csv->separator, false))
        return lines->text;
    csv->joined.length = 0;
    buf_add_text(&csv->joined, lines->text);
    while (lines->terminated) {
        const enum next next = lines_next(lines, error);
        if (next == NEXT_FAILED)
            return NULL;
        if (next == NEXT_END || csv->joined.length > MAX_LINE_BYTES)
            break;
        buf_printf(&csv->joined, "\n%s", lines->text);
        if (!ends_inside_quotes(lines->text, csv->separator, true))
            return buf_text(&csv->joined);
    }
    if (lines->position.number == csv->position.number)
        return buf_text(&csv->joined);
    lines->position = csv->position;
    lines_set_error(lines, error, "a quote is opened and never closed");
    return NULL;
}

/* Moves the cursor to the last byte of a mark that groups thousands, if one is there. */
static bool skip_group_mark(const char **at)
{
    static const char *const marks[] = {" ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (text_after(*at, marks[i]) != NULL) {
            *at += strlen(marks[i]) - 1;
            return true;
        }
    return false;
}

/* The decimal mark that a number proves, or 0: 1,234 and 1.234 prove nothing. */
static char mark_shown_by(const char *cell)
{
    const char *last = NULL;
    if (!is_digit(cell[0]) || cell[strspn(cell, "0123456789.,eE+-")] != '\0')
        return 0;
    for (const char *at = cell; *at != '\0'; at++)
        if (*at == '.' || *at == ',')
            last = at;
    if (last == NULL || !is_digit(last[1]))
        return 0;
    const bool could_group = strspn(last + 1, "0123456789") == 3 && last[4] == '\0';
    const char other_mark = *last == '.' ? ',' : '.';
    if (strchr(cell, *last) != last) /* a mark that comes twice groups, or this is no number */
        return (char)(could_group ? other_mark : 0);
    if (could_group && strchr(cell, other_mark) == NULL && last - cell <= 3 && cell[0] != '0')
        return 0;
    return *last;
}

/* A line without the separator stays whole: it may be the header of a file that has another. */
static void split_record(struct csv_reader *csv, char *record)
{
    csv->cells[0] = record;
    csv->open_quote = false;
    csv->count = 1;
    if (strchr(record, csv->separator) != NULL)
        csv->count = csv_split(record, csv->separator, csv->cells, &csv->open_quote);
}

enum next csv_next(struct csv_reader *csv, struct error *error)
{
    for (;;) {
        const enum next next = lines_next(csv->lines, error);
        if (next != NEXT_FOUND)
            return next;
        if (!is_digit(csv->lines->text[0]) && line_is_blank(csv->lines->text))
            continue;
        csv->position = csv->lines->position;
        char *record = join_quoted_lines(csv, error);
        if (record == NULL)
            return NEXT_FAILED;
        split_record(csv, record);
        if (csv->count > MAX_COLUMNS) {
            lines_set_error(csv->lines, error, "more than %d columns", MAX_COLUMNS);
            return NEXT_FAILED;
        }
        for (size_t i = 0; i < csv->count && csv->decimal_mark == 0; i++)
            csv->decimal_mark = mark_shown_by(csv->cells[i]);
        for (size_t i = 0; i < csv->count; i++)
            if (csv->cells[i][0] != '\0')
                return NEXT_FOUND;
    }
}

/* Copies a number without its grouping, and with a point. Groups must be of three digits. */
static bool normalise(const char *at, char mark, char *out, size_t size)
{
    size_t length = 0;
    for (bool in_fraction = false; *at != '\0' && length + 1 < size; at++) {
        if (*at == mark) {
            in_fraction = true;
            out[length++] = '.';
        } else if (*at == '.' || *at == ',' || skip_group_mark(&at)) {
            if (in_fraction || length == 0 || out[0] == '0' || strspn(at + 1, "0123456789") != 3)
                return false;
        } else {
            out[length++] = *at;
        }
    }
    out[length] = '\0';
    return *at == '\0' && out[strspn(out, "0123456789.eE+-")] == '\0';
}

bool csv_parse_number(struct csv_reader *csv, const char *cell, const char *column, double *number,
                      struct error *error)
{
    static const char *const unknown[] = {"",     "-",    "nan",  "na", "n/a",
                                          "#n/a", "null", "none", NULL};
    char trimmed[64];
    char plain[64];
    char *end = NULL;
    text_copy(trimmed, sizeof trimmed, cell);
    cell = text_trim(trimmed);
    *number = UNKNOWN;
    if (is_one_of(cell, unknown))
        return true;
    /* One mark that nothing else explains is taken as decimal, unless it is the separator too. */
    char mark = (char)(csv->decimal_mark != 0 ? csv->decimal_mark : '.');
    if (csv->decimal_mark == 0 && strpbrk(cell, ".,") != NULL)
        mark = csv->assumed_mark = *strpbrk(cell, ".,");
    if ((csv->decimal_mark == 0 && mark == csv->separator) ||
        (csv->assumed_mark != 0 && csv->decimal_mark != 0 && csv->assumed_mark != mark))
        return fail_at_line(csv->lines, error,
                            "'%s' in %s: cannot tell the decimal mark from the "
                            "thousands separator; save the file without the latter",
                            cell, column);
    if (normalise(cell, mark, plain, sizeof plain))
        *number = strtod(plain, &end);
    if (end == NULL || end == plain || *end != '\0' || !(*number >= 0 && *number < 1e30))
        return fail_at_line(csv->lines, error,
                            "'%s' in %s is not a number from 0 up, with '%c' "
                            "as its decimal mark",
                            cell, column, mark);
    return true;
}

const char *csv_text(const struct csv_reader *csv, const char *cell, struct arena *arena)
{
    if (cell[0] == '\0')
        return NULL;
    if (cell[0] == '\'' && cell[1] != '\0' && strchr("=+-@", cell[1]) != NULL)
        cell++;
    const char *at = cell;
    while ((int8_t)*at > 0) /* ASCII */
        at++;
    uint32_t code = 0;
    for (size_t length = 1; *at != '\0' && length > 0; at += length)
        length = utf8_decode(at, &code);
    if (*at != '\0')
        lines_warn(csv->lines, "bytes that are not UTF-8 are shown as \\xNN; save it as CSV UTF-8");
    return arena_text(arena, cell, (size_t)(at - cell) + strlen(at));
}

void csv_free(struct csv_reader *csv)
{
    buf_free(&csv->joined);
}
