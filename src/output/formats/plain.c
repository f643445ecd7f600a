/* Any table as aligned text: numbers to the right, texts to the left, "-" for unknown. */
#include "output/formats/format.h"
#include "util/text.h"

enum { NUMBER_WIDTH = 9, WIDEST_ALIGNED = 48 };

void text_add_interval_line(struct buf *out, const struct page *page)
{
    buf_add_text(out, "dT: ");
    out->length += format_fixed(buf_room(out, NUMBER_TEXT_MAX), or_zero(page->interval_s), 3);
    buf_add_text(out, "s  w: ");
    out->length +=
        format_fixed(buf_room(out, NUMBER_TEXT_MAX), or_zero(page->wanted_interval_s), 3);
    buf_add_char(out, 's');
    if (page->filter != NULL) {
        buf_add_text(out, "  filter: ");
        text_add_visible(out, page->filter);
    }
    buf_add_char(out, '\n');
}

static const char *cell_text(struct buf *cell, const struct listing *listing, size_t column,
                             const struct entry *entry)
{
    const struct column *described = listing->columns.at[column];
    struct phrase scratch;
    cell->length = 0;
    if (entry == NULL)
        return column_title(described, listing->speeds);
    buf_repeat(cell, ' ', described == listing->indented ? entry->depth : 0);
    text_add_visible(
        cell, column_show_as(described, entry->row, NUMBER_WIDTH, listing->speeds, &scratch));
    return buf_text(cell);
}

static void add_line(struct buf *out, const struct listing *listing, const struct entry *entry,
                     const size_t *widths, struct buf *cell)
{
    for (size_t i = 0; i < listing->columns.count; i++) {
        const char *text = cell_text(cell, listing, i, entry);
        const size_t padding = widths[i] - MIN(widths[i], text_width(text));
        const bool left = listing->columns.at[i]->unit == UNIT_TEXT;
        if (i > 0)
            buf_add_text(out, left ? "  " : " ");
        buf_repeat(out, ' ', left ? 0 : padding);
        buf_add_text(out, text);
        buf_repeat(out, ' ', left ? padding : 0);
    }
}

void text_add_table(struct buf *out, const struct listing *listing,
                    void (*suffix)(struct buf *out, const void *row, const void *context),
                    const void *context)
{
    size_t widths[MAX_COLUMNS];
    struct buf cell = {0};
    for (size_t i = 0; i < listing->columns.count; i++) {
        const struct column *column = listing->columns.at[i];
        widths[i] = MAX(strlen(column->title), column->width);
        for (size_t r = 0; r < listing->count; r++) {
            const size_t width = text_width(cell_text(&cell, listing, i, &listing->entries[r]));
            widths[i] = MAX(widths[i], MIN(width, WIDEST_ALIGNED));
        }
    }
    for (size_t r = listing->continues ? 1 : 0; r <= listing->count; r++) { /* 0: the heading */
        const struct entry *entry = r > 0 ? &listing->entries[r - 1] : NULL;
        add_line(out, listing, entry, widths, &cell);
        if (entry != NULL && suffix != NULL)
            suffix(out, entry->row, context);
        while (out->length > 0 && out->bytes[out->length - 1] == ' ')
            out->length--;
        buf_add_char(out, '\n');
    }
    buf_free(&cell);
}

static void add_page(struct buf *out, const struct page *page)
{
    const bool has_interval = page->interval_s > 0;
    if (page->time != NULL)
        buf_printf(out, "%s%s", timestamp_rfc3339(*page->time).text, has_interval ? "  " : "\n");
    if (has_interval)
        text_add_interval_line(out, page);
    text_add_table(out, page->listing, NULL, NULL);
}

const struct format format_text = {NULL, add_page};
