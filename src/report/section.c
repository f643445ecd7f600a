#include "report/section.h"

#include "output/formats/format.h"
#include "report/verdict_output.h"
#include "util/text.h"

void section_add_row(struct section *section, const void *row, size_t size)
{
    listing_add(&section->table, memcpy(arena_take(&section->kept, size), row, size), 0);
}

void listing_drop_empty_columns(struct listing *listing)
{
    size_t kept = 0;
    for (size_t c = 0; c < listing->columns.count; c++) {
        const struct column *column = listing->columns.at[c];
        bool has_any = false;
        for (size_t r = 0; r < listing->count && !has_any; r++)
            has_any = column_value(column, listing->entries[r].row).kind != VALUE_ABSENT;
        if (has_any)
            listing->columns.at[kept++] = column;
    }
    listing->columns.count = kept;
}

struct listing section_shown(const struct section *section)
{
    struct listing shown = section->table;
    if (section->shown != NULL)
        columns_pick(&shown.columns, section->schema, section->shown);
    else
        columns_add_all(&shown.columns, section->schema);
    listing_drop_empty_columns(&shown);
    return shown;
}

void section_add_text(struct buf *out, const struct section *section)
{
    const struct listing shown = section_shown(section);
    if (shown.count + section->remarks.length == 0)
        return;
    buf_printf(out, "\n%s\n", section->title);
    if (shown.count > 0)
        text_add_table(out, &shown, NULL, NULL);
    if (section->remarks.length > 0)
        report_add_lines(out, section->remarks.bytes, 0);
}

static void add_member(struct buf *out, const char *key, const struct column *column,
                       const void *row)
{
    const struct value value = column_value(column, row);
    char name[64];
    text_format(name, sizeof name, "%.*s", (int)strcspn(key, "["), key);
    if (strchr(key, '[') != NULL) {
        json_add_lines(out, name, value.kind == VALUE_TEXT ? value.text : NULL);
        return;
    }
    json_add_key(out, name);
    json_add_value(out, value, column->unit);
}

static void add_object(struct buf *out, const struct schema *schema, const void *row)
{
    char open[64] = "";
    buf_add_char(out, '{');
    for (size_t c = 0; c < schema->count; c++) {
        const char *key = schema->columns[c].key;
        const char *dot = strchr(key, '.');
        char group[sizeof open];
        text_format(group, sizeof group, "%.*s", dot != NULL ? (int)(dot - key) : 0, key);
        if (!text_equal(group, open) && open[0] != '\0')
            buf_add_char(out, '}');
        if (!text_equal(group, open) && dot != NULL) {
            json_add_key(out, group);
            buf_add_char(out, '{');
        }
        text_copy(open, sizeof open, group);
        add_member(out, dot != NULL ? dot + 1 : key, &schema->columns[c], row);
    }
    buf_add_text(out, open[0] != '\0' ? "}}" : "}");
}

void section_add_json(struct buf *out, const struct section *section)
{
    json_add_key(out, section->key);
    buf_add_char(out, '[');
    for (size_t r = 0; r < section->table.count; r++) {
        buf_add_text(out, r > 0 ? "," : "");
        add_object(out, section->schema, section->table.entries[r].row);
    }
    buf_add_char(out, ']');
}

void section_free(struct section *section)
{
    listing_free(&section->table);
    buf_free(&section->remarks);
    arena_free(&section->kept);
}
