#include "formats/recording/trim.h"
#include "util/text.h"

/* Rows that matter and do not fit are added up by name and device, in so many rows at most. */
enum { MOST_GROUPS = 16 };

struct trim {
    const struct schema *schema;
    const struct column *name, *device, *count; /* the last may be NULL */
    struct frame *kept;
};

static const char *text_of(const struct column *column, const void *row)
{
    const struct value value = column_value(column, row);
    return value.kind == VALUE_TEXT ? value.text : "";
}

static void *field_of(const struct column *column, void *row)
{
    return (char *)row + column->offset;
}

static double members_of(const struct trim *trim, const void *row)
{
    return max_known(1, column_number(trim->count, row));
}

static void add_figures(const struct schema *schema, void *sum, const void *row)
{
    for (size_t i = 0; i < schema->count; i++) {
        const struct column *column = &schema->columns[i];
        if (column->adds_up)
            *(double *)field_of(column, sum) =
                add_known(column_number(column, sum), column_number(column, row));
    }
}

/* Of what does not add up, a group keeps only what all its rows agree on. */
static void join_group(const struct trim *trim, void *group, const void *row)
{
    const double members =
        trim->count != NULL ? members_of(trim, group) + members_of(trim, row) : 0;
    add_figures(trim->schema, group, row);
    for (size_t i = 0; i < trim->schema->count; i++) {
        const struct column *column = &trim->schema->columns[i];
        if (column->unit == UNIT_ID && column_number(column, group) != column_number(column, row))
            *(double *)field_of(column, group) = UNKNOWN;
        if (column->storage == STORE_POINTER &&
            !text_equal(text_of(column, group), text_of(column, row)))
            *(const char **)field_of(column, group) = NULL;
    }
    if (trim->count != NULL)
        *(double *)field_of(trim->count, group) = members;
}

/* False if there is no room for it. */
static bool keep_row(const struct trim *trim, const void *row)
{
    const struct table *kept = frame_table(trim->kept, trim->schema);
    const size_t most = trim->schema->trimming.most;
    for (size_t i = most; i < kept->count; i++) {
        void *group = table_row(kept, i);
        if (text_equal(text_of(trim->name, group), text_of(trim->name, row)) &&
            text_equal(text_of(trim->device, group), text_of(trim->device, row))) {
            join_group(trim, group, row);
            return true;
        }
    }
    if (kept->count == most + MOST_GROUPS)
        return false;
    memcpy(frame_add_row(trim->kept, trim->schema), row, trim->schema->row_size);
    return true;
}

static void keep_what_matters(const struct table *table, const struct frame *frame,
                              const struct selection *selection, struct frame *kept)
{
    const struct schema *schema = table->schema;
    const struct trim trim = {schema, schema_find(schema, schema->trimming.name_key),
                              schema_find(schema, "device"), schema_find(schema, "count"), kept};
    void *rest = memcpy(arena_take(&kept->texts, schema->row_size), frame_add_row(kept, schema),
                        schema->row_size);
    size_t others = 0;
    if (table->count > 0) /* a late scan covers more than the frame */
        ((struct row_stamp *)rest)->interval_s =
            ((const struct row_stamp *)table->rows)->interval_s;
    frame_open_table(kept, schema)->count = 0;
    for (size_t i = 0; i < table->count; i++) {
        const void *row = table_row(table, i);
        const char *name = text_of(trim.name, row);
        if (!selection_covers_user(selection, frame, name, text_of(trim.device, row)))
            continue;
        if (!text_equal(name, REST_NAME) && schema->trimming.matters(row) && keep_row(&trim, row))
            continue;
        add_figures(schema, rest, row);
        others++;
    }
    for (size_t i = 0; others == 0 && i < schema->count; i++)
        if (schema->columns[i].adds_up)
            *(double *)field_of(&schema->columns[i], rest) = 0;
    *(const char **)field_of(trim.name, rest) = REST_NAME;
    memcpy(frame_add_row(kept, schema), rest, schema->row_size);
}

void trim_table(const struct table *table, const struct frame *frame,
                const struct selection *selection, struct frame *kept)
{
    const struct schema *schema = table->schema;
    frame_open_table(kept, schema);
    if (schema->trimming.matters != NULL) {
        keep_what_matters(table, frame, selection, kept);
        return;
    }
    for (size_t i = 0; i < table->count; i++) {
        const void *row = table_row(table, i);
        const struct disk_row *disk = frame_find(frame, row_key(schema, row));
        if (disk == NULL || selection_takes(selection, disk))
            memcpy(frame_add_row(kept, schema), row, schema->row_size);
    }
}
