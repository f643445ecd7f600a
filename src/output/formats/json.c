/* JSON Lines: one object per row, with null for unknown. */
#include "output/formats/format.h"
#include "util/text.h"

void json_add_text(struct buf *out, const char *text)
{
    buf_add_char(out, '"');
    const size_t start = out->length;
    text_add_visible(out, text);
    size_t escapes = 0;
    for (size_t i = start; i < out->length; i++)
        escapes += out->bytes[i] == '"' || out->bytes[i] == '\\';
    size_t from = out->length;
    buf_repeat(out, '\\', escapes);
    for (size_t to = out->length; from < to;) {
        const char c = out->bytes[--from];
        out->bytes[--to] = c;
        if (c == '"' || c == '\\')
            out->bytes[--to] = '\\';
    }
    buf_add_char(out, '"');
}

void json_add_value(struct buf *out, struct value value, enum unit unit)
{
    if (value.kind == VALUE_NUMBER)
        add_exact_number(out, value.number, unit);
    else if (value.kind == VALUE_TEXT)
        json_add_text(out, value.text);
    else if (value.kind == VALUE_TIME && timestamp_has_clock(*value.time))
        json_add_text(out, timestamp_rfc3339(*value.time).text);
    else if (value.kind == VALUE_FLAG)
        buf_add_text(out, value.flag ? "true" : "false");
    else
        buf_add_text(out, "null");
}

void json_add_key(struct buf *out, const char *key)
{
    if (out->bytes[out->length - 1] != '{')
        buf_add_char(out, ',');
    json_add_text(out, key);
    buf_add_char(out, ':');
}

void json_add_members(struct buf *out, const struct column_list *columns, const void *row)
{
    for (size_t i = 0; i < columns->count; i++) {
        json_add_key(out, columns->at[i]->key);
        json_add_value(out, column_value(columns->at[i], row), columns->at[i]->unit);
    }
}

void json_add_rows(struct buf *out, const struct listing *listing)
{
    buf_add_char(out, '[');
    for (size_t i = 0; i < listing->count; i++) {
        buf_add_text(out, i > 0 ? ",{" : "{");
        json_add_members(out, &listing->columns, listing->entries[i].row);
        buf_add_char(out, '}');
    }
    buf_add_char(out, ']');
}

static void add_lines(struct buf *out, const struct page *page)
{
    for (size_t i = 0; i < page->listing->count; i++) {
        buf_add_char(out, '{');
        json_add_members(out, &page->listing->columns, page->listing->entries[i].row);
        buf_add_text(out, "}\n");
    }
}

const struct format format_json = {NULL, add_lines};
