#include "model/listing.h"

#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

void listing_add(struct listing *listing, const void *row, uint32_t depth)
{
    const struct entry entry = {row, depth, (uint32_t)listing->count};
    *ARRAY_PUSH(listing->entries, listing->count, listing->capacity) = entry;
}

void listing_add_array(struct listing *listing, const void *rows, size_t count, size_t row_size)
{
    for (size_t i = 0; i < count; i++)
        listing_add(listing, (const char *)rows + i * row_size, 0);
}

static int compare_present(struct value a, struct value b)
{
    switch (a.kind) {
    case VALUE_NUMBER:
        return (a.number < b.number) - (a.number > b.number);
    case VALUE_TEXT:
        return strverscmp(a.text, b.text);
    case VALUE_TIME:
        return (a.time->ns > b.time->ns) - (a.time->ns < b.time->ns);
    case VALUE_FLAG:
        return (int)b.flag - (int)a.flag;
    default:
        return 0;
    }
}

static int compare_entries(const void *left, const void *right, void *context)
{
    const struct entry *a = left;
    const struct entry *b = right;
    const struct ordering *ordering = context;
    int order = (a->arrival > b->arrival) - (a->arrival < b->arrival);
    if (ordering->column != NULL) {
        const struct value x = column_value(ordering->column, a->row);
        const struct value y = column_value(ordering->column, b->row);
        if (x.kind != y.kind)
            return x.kind == VALUE_ABSENT ? 1 : -1;
        const int by_value = compare_present(x, y);
        if (by_value == 0)
            return order;
        order = by_value;
    }
    return ordering->reversed ? -order : order;
}

void listing_sort(struct listing *listing, struct ordering ordering)
{
    if (listing->count > 1 && (ordering.column != NULL || ordering.reversed))
        qsort_r(listing->entries, listing->count, sizeof *listing->entries, compare_entries,
                &ordering);
}

void listing_free(struct listing *listing)
{
    free(listing->entries);
    listing->entries = NULL;
    listing->count = listing->capacity = 0;
}

bool ordering_parse(struct ordering *ordering, const struct schema *schema, const char *text,
                    struct error *error)
{
    ordering->reversed = text[0] == '-';
    ordering->column = schema_find(schema, ordering->reversed ? text + 1 : text);
    return ordering->column != NULL ||
           fail_usage(error, "cannot sort by '%s': no such column; see --list-columns", text);
}
