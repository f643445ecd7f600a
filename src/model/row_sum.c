#include "model/row_sum.h"

#include "util/text.h"

static void *field_of(const struct column *column, void *row)
{
    return (char *)row + column->offset;
}

static double weight_of(const struct column *column, const void *row)
{
    double weight = 0;
    memcpy(&weight, (const char *)row + column->weight_offset, sizeof weight);
    return known(column_number(column, row)) ? or_zero(weight) : 0;
}

static double mean_of(const struct column *column, const void *a, const void *b)
{
    const double sum = or_zero(column_number(column, a)) * weight_of(column, a) +
                       or_zero(column_number(column, b)) * weight_of(column, b);
    return ratio(sum, weight_of(column, a) + weight_of(column, b));
}

void row_add_figures(const struct schema *schema, void *sum, const void *row)
{
    const struct column *end = schema->columns + schema->count;
    /* Means come first, while their weights are still apart. */
    for (const struct column *column = schema->columns; column < end; column++)
        if (column->weight_offset > 0)
            *(double *)field_of(column, sum) = mean_of(column, sum, row);
    for (const struct column *column = schema->columns; column < end; column++) {
        double *figure = field_of(column, sum);
        if (column->adds_up)
            *figure = add_known(*figure, column_number(column, row));
        else if (column->takes_largest)
            *figure = max_known(*figure, column_number(column, row));
    }
}

static void keep_agreement(const struct column *column, void *sum, const void *row)
{
    const void *other = (const char *)row + column->offset;
    if (column->storage == STORE_POINTER) {
        const char **text = field_of(column, sum);
        if (!text_equal(text_or(*text, ""), text_or(*(const char *const *)other, "")))
            *text = NULL;
    } else if (column->storage == STORE_FLAG) {
        *(bool *)field_of(column, sum) &= *(const bool *)other;
    } else if (column->unit == UNIT_ID &&
               column_number(column, sum) != column_number(column, row)) {
        *(double *)field_of(column, sum) = UNKNOWN;
    }
}

void row_join(const struct schema *schema, void *sum, const void *row)
{
    row_add_figures(schema, sum, row);
    for (size_t i = 0; i < schema->count; i++)
        keep_agreement(&schema->columns[i], sum, row);
}

void *row_fold(struct frame *frame, const struct schema *schema, struct name_map *places,
               const char *key, const void *row)
{
    bool added = false;
    places->record_size = sizeof(size_t);
    size_t *place = name_map_obtain(places, key, &added);
    if (added) {
        *place = frame_open_table(frame, schema)->count;
        return memcpy(frame_add_row(frame, schema), row, schema->row_size);
    }
    void *sum = table_row(frame_table(frame, schema), *place);
    row_join(schema, sum, row);
    return sum;
}

void row_keep_texts(const struct schema *schema, void *row, struct buf *texts)
{
    const struct column *end = schema->columns + schema->count;
    texts->length = 0;
    for (const struct column *column = schema->columns; column < end; column++)
        if (column->storage == STORE_POINTER) {
            buf_add_text(texts, text_or(*(const char **)field_of(column, row), ""));
            buf_add_char(texts, '\0');
        }
    const char *copy = buf_text(texts);
    for (const struct column *column = schema->columns; column < end; column++)
        if (column->storage == STORE_POINTER) {
            *(const char **)field_of(column, row) = text_or(copy, NULL);
            copy += strlen(copy) + 1;
        }
}

void row_copy_texts(const struct schema *schema, void *row, struct arena *texts)
{
    for (size_t i = 0; i < schema->count; i++)
        if (schema->columns[i].storage == STORE_POINTER) {
            const char **text = field_of(&schema->columns[i], row);
            *text = arena_keep(texts, *text);
        }
}
