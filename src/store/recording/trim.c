#include "store/recording/trim.h"
#include "model/row_sum.h"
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

static void join_group(const struct trim *trim, void *group, const void *row)
{
    if (trim->count != NULL)
        *(double *)field_of(trim->count, group) = members_of(trim, group) + members_of(trim, row);
    row_join(trim->schema, group, row);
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

/* `rests` has a row for each device, or one for all. */
static void *rest_of(const struct trim *trim, struct name_map *rests, const struct table *table,
                     const char *device)
{
    bool added = false;
    void *rest =
        name_map_obtain(rests, trim->schema->trimming.rest_by_device ? device : "", &added);
    if (!added)
        return rest;
    struct row_stamp *stamp =
        memcpy(rest, frame_table(trim->kept, trim->schema)->blank, rests->record_size);
    *stamp = (struct row_stamp){trim->kept->time, trim->kept->interval_s};
    if (table->count > 0) /* a late scan covers more than the frame */
        stamp->interval_s = ((const struct row_stamp *)table->rows)->interval_s;
    *(const char **)field_of(trim->name, rest) = REST_NAME;
    *(const char **)field_of(trim->device, rest) =
        arena_keep(&trim->kept->texts, name_map_name(rest));
    return rest;
}

/* A sample always has a row, so that a reader can tell one without activity from one that is
 * missing. Its sums are 0, but for the figures that only tracing gives. */
static void add_empty_rest(const struct trim *trim, struct name_map *rests,
                           const struct table *table)
{
    void *rest = rest_of(trim, rests, table, "");
    for (size_t i = 0; i < trim->schema->count; i++) {
        const struct column *column = &trim->schema->columns[i];
        if (column->adds_up && (column->needs & NEED_TRACE) == 0)
            *(double *)field_of(column, rest) = 0;
    }
}

static void keep_what_matters(const struct table *table, const struct frame *frame,
                              const struct selection *selection, struct frame *kept)
{
    const struct schema *schema = table->schema;
    const struct trim trim = {schema, schema_find(schema, schema->trimming.name_key),
                              schema_find(schema, "device"), schema_find(schema, "count"), kept};
    struct name_map rests = {.record_size = schema->row_size};
    for (size_t i = 0; i < table->count; i++) {
        const void *row = table_row(table, i);
        const char *name = text_of(trim.name, row);
        const char *device = text_of(trim.device, row);
        if (!selection_covers_user(selection, frame, name, device))
            continue;
        if (text_equal(name, REST_NAME) || !schema->trimming.matters(row) || !keep_row(&trim, row))
            row_add_figures(schema, rest_of(&trim, &rests, table, device), row);
    }
    if (rests.count == 0)
        add_empty_rest(&trim, &rests, table);
    for (size_t i = 0; i < rests.count; i++)
        memcpy(frame_add_row(kept, schema), name_map_at(&rests, i), schema->row_size);
    name_map_clear(&rests);
}

/* If none matters the first stays, since a sample always has a row. */
static void keep_first(const struct table *table, const struct frame *frame,
                       const struct selection *selection, struct frame *kept)
{
    const struct schema *schema = table->schema;
    const struct column *name = schema_find(schema, schema->trimming.name_key);
    const struct column *device = schema_find(schema, "device");
    struct scope scope = {.selection = selection, .frame = frame};
    size_t count = 0;
    for (size_t i = 0; i < table->count && count < schema->trimming.most; i++) {
        const void *row = table_row(table, i);
        if (!schema->trimming.matters(row) ||
            !scope_has_user(&scope, text_of(name, row), text_of(device, row)))
            continue;
        memcpy(frame_add_row(kept, schema), row, schema->row_size);
        count++;
    }
    if (count == 0 && table->count > 0 && !selection_narrows(selection))
        memcpy(frame_add_row(kept, schema), table->rows, schema->row_size);
    scope_free(&scope);
}

void trim_table(const struct table *table, const struct frame *frame,
                const struct selection *selection, struct frame *kept)
{
    const struct schema *schema = table->schema;
    frame_open_table(kept, schema);
    if (schema->trimming.matters != NULL) {
        (schema->trimming.has_no_rest ? keep_first : keep_what_matters)(table, frame, selection,
                                                                        kept);
        return;
    }
    struct frame condensed = {0};
    if (schema->trimming.condense != NULL) {
        schema->trimming.condense(table, &condensed);
        table = frame_table(&condensed, schema);
    }
    for (size_t i = 0; i < table->count; i++) {
        const void *row = table_row(table, i);
        const struct disk_row *disk = frame_find(frame, row_key(schema, row));
        if (disk == NULL || selection_takes(selection, disk))
            memcpy(frame_add_row(kept, schema), row, schema->row_size);
    }
    frame_free(&condensed);
}
