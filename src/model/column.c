#include "model/column.h"

#include <stdlib.h>
#include <strings.h>

#include "util/text.h"

const char *unit_name(enum unit unit)
{
    static const char *const names[] = {
        [UNIT_TEXT] = "text",      [UNIT_TIME] = "time",       [UNIT_FLAG] = "boolean",
        [UNIT_ID] = "number",      [UNIT_COUNT] = "count",     [UNIT_MEAN] = "number",
        [UNIT_RATE] = "1/s",       [UNIT_BYTES] = "bytes",     [UNIT_KIB] = "KiB",
        [UNIT_KIB_S] = "KiB/s",    [UNIT_REQUEST_KIB] = "KiB", [UNIT_SECONDS] = "s",
        [UNIT_MS] = "ms",          [UNIT_US] = "us",           [UNIT_PERCENT] = "%",
        [UNIT_CELSIUS] = "Celsius"};
    return names[unit];
}

/* As gstat has them. */
static int decimals_of_time(double number)
{
    if (number > 1)
        return number > 1000 ? 0 : 1;
    return 3;
}

static int decimals_for_three_digits(double number)
{
    if (number >= 10)
        return number >= 100 ? 0 : 1;
    return 2;
}

static void show_number(char *out, enum unit unit, double number, size_t width)
{
    switch (unit) {
    case UNIT_ID:
        format_fixed(out, number, 0);
        break;
    case UNIT_BYTES:
    case UNIT_KIB:
        text_copy(out, NUMBER_TEXT_MAX, say_size(unit == UNIT_KIB ? number * 1024 : number).text);
        break;
    case UNIT_KIB_S:
    case UNIT_REQUEST_KIB:
        /* The title says kB, so a figure that does not fit goes on from there: 1.2G, not 1.2M. */
        if (format_fixed(out, number, number > 0 && number < 0.95 ? 1 : 0) > width)
            format_to_fit(out, number * 1024, 0, width, 1024);
        break;
    case UNIT_MS:
    case UNIT_SECONDS:
        format_to_fit(out, number, decimals_of_time(number), width, 1000);
        break;
    case UNIT_US:
    case UNIT_MEAN:
        format_to_fit(out, number, decimals_for_three_digits(number), width, 1000);
        break;
    case UNIT_PERCENT:
        format_to_fit(out, number, 1, width, 1000);
        break;
    default:
        format_to_fit(out, number, number > 0 && number < 0.95 ? 1 : 0, width, 1000);
    }
}

const char *column_show(const struct column *column, const void *row, size_t width,
                        struct phrase *scratch)
{
    const struct value value = column_value(column, row);
    switch (value.kind) {
    case VALUE_NUMBER:
        show_number(scratch->text, column->unit, value.number, width);
        return scratch->text;
    case VALUE_TIME:
        *scratch = timestamp_clock(*value.time);
        return scratch->text;
    case VALUE_TEXT:
        return value.text;
    case VALUE_FLAG:
        return value.flag ? "yes" : "no";
    default:
        return "-";
    }
}

const char *column_show_as(const struct column *column, const void *row, size_t width,
                           enum speed_unit speeds, struct phrase *scratch)
{
    if (speeds == SPEED_IN_KB || column->unit != UNIT_KIB_S || !known(column_number(column, row)))
        return column_show(column, row, width, scratch);
    const double kib_s = column_number(column, row);
    if (speeds == SPEED_IN_MB)
        format_to_fit(scratch->text, kib_s / 1024, 2, width, 1024);
    else
        *scratch = say_size(kib_s * 1024);
    return scratch->text;
}

const char *column_title(const struct column *column, enum speed_unit speeds)
{
    const bool names_unit = column->unit == UNIT_KIB_S && text_after(column->title, "kB") != NULL;
    if (speeds == SPEED_IN_KB || !names_unit)
        return column->title;
    return speeds == SPEED_IN_MB ? "MB/s" : "B/s";
}

const struct column *schema_find(const struct schema *schema, const char *key)
{
    for (size_t i = 0; i < schema->count; i++)
        if (strcasecmp(schema->columns[i].key, key) == 0)
            return &schema->columns[i];
    return NULL;
}

void columns_add(struct column_list *list, const struct column *column)
{
    if (list->count < MAX_COLUMNS)
        list->at[list->count++] = column;
}

void columns_add_all(struct column_list *list, const struct schema *schema)
{
    for (size_t i = 0; i < schema->count; i++)
        if (!schema->columns[i].hidden)
            columns_add(list, &schema->columns[i]);
}

bool columns_parse(struct column_list *list, const struct schema *schema, const char *keys,
                   struct error *error)
{
    char key[64];
    while (text_next_word(&keys, ',', key, sizeof key)) {
        const struct column *column = schema_find(schema, key);
        if (column == NULL)
            return fail_usage(error, "no column '%s' in this table; see --list-columns", key);
        for (size_t i = 0; i < list->count; i++)
            if (list->at[i] == column)
                return fail_usage(error, "column '%s' is named twice", key);
        columns_add(list, column);
    }
    return list->count > 0 || fail_usage(error, "no column is named; see --list-columns");
}

void columns_pick(struct column_list *list, const struct schema *schema, const char *keys)
{
    struct error error;
    if (!columns_parse(list, schema, keys, &error)) {
        warn_user("%s", error.text);
        abort();
    }
}

uint64_t columns_needs(const struct column_list *list)
{
    uint64_t needs = 0;
    for (size_t i = 0; i < list->count; i++)
        needs |= list->at[i]->needs;
    return needs;
}
