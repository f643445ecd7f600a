/* CSV as RFC 4180 quotes it, with LF line ends and no line break in a cell. */
#include "output/formats/format.h"
#include "util/text.h"

void csv_add_text(struct buf *out, const char *text)
{
    const bool quoted = strpbrk(text, ",\"") != NULL || text[0] == ' ' ||
                        (text[0] != '\0' && text[strlen(text) - 1] == ' ');
    if (quoted)
        buf_add_char(out, '"');
    /* A spreadsheet would run it as a formula. */
    if (text[0] != '\0' && strchr("=+-@", text[0]) != NULL)
        buf_add_char(out, '\'');
    size_t at = out->length;
    text_add_visible(out, text);
    if (!quoted)
        return;
    for (; at < out->length; at++)
        if (out->bytes[at] == '"') {
            buf_add_char(out, '\0');
            memmove(out->bytes + at + 1, out->bytes + at, out->length - at - 1);
            at++;
        }
    buf_add_char(out, '"');
}

void csv_add_header(struct buf *out, const struct column_list *columns)
{
    for (size_t i = 0; i < columns->count; i++) {
        csv_add_text(out, columns->at[i]->key);
        buf_add_char(out, i + 1 < columns->count ? ',' : '\n');
    }
}

/* The rows of a sample share their time, so it is spelled once. */
struct spelled_time {
    struct timestamp time;
    struct phrase phrase;
};

static void add_time(struct buf *out, struct timestamp time, struct spelled_time *last)
{
    if (last->phrase.text[0] == '\0' || time.ns != last->time.ns ||
        time.offset_s != last->time.offset_s)
        *last = (struct spelled_time){time, timestamp_rfc3339(time)};
    buf_add_text(out, last->phrase.text);
}

static void begin(struct buf *out, const struct page *page)
{
    csv_add_header(out, &page->listing->columns);
}

static void add_rows(struct buf *out, const struct page *page)
{
    const struct column_list *columns = &page->listing->columns;
    struct spelled_time last = {0};
    for (size_t r = 0; r < page->listing->count; r++)
        for (size_t c = 0; c < columns->count; c++) {
            const struct value value = column_value(columns->at[c], page->listing->entries[r].row);
            if (value.kind == VALUE_NUMBER)
                add_exact_number(out, value.number, columns->at[c]->unit);
            else if (value.kind == VALUE_TEXT)
                csv_add_text(out, value.text);
            else if (value.kind == VALUE_TIME && timestamp_has_clock(*value.time))
                add_time(out, *value.time, &last);
            else if (value.kind == VALUE_FLAG)
                buf_add_text(out, value.flag ? "true" : "false");
            buf_add_char(out, c + 1 < columns->count ? ',' : '\n');
        }
}

const struct format format_csv = {begin, add_rows};
