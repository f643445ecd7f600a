/* From a CSV cell to the field of its column. */
#pragma once

#include "model/column.h"
#include "store/csv_reader.h"
#include "util/text.h"

#define MANGLED_HINT \
    "a spreadsheet may have taken decimal points for thousands separators; use the original, or " \
    "import it with '.' as the decimal mark"

bool cell_read_other(struct csv_reader *csv, const struct column *column, const char *cell,
                     void *field, struct arena *texts, struct error *error);

/* The cell is not empty. The row's own time and derived columns are passed over. Numbers are
 * inline, for speed. */
static inline bool cell_read(struct csv_reader *csv, const struct column *column, const char *cell,
                             void *row, struct arena *texts, struct error *error)
{
    void *field = (char *)row + column->offset;
    if (column->storage != STORE_NUMBER)
        return column->offset == 0 || cell_read_other(csv, column, cell, field, texts, error);
    const bool is_frost = cell[0] == '-' && column->unit == UNIT_CELSIUS;
    if (!csv_number(csv, is_frost ? cell + 1 : cell, column->key, field, error))
        return false;
    if (is_frost)
        *(double *)field *= -1;
    /* Other shares can pass 100, such as that of a limit, or a drive's wear. */
    if (column->unit == UNIT_PERCENT && *(double *)field > 100 &&
        text_has_word("busy_pct pressure_some_pct pressure_full_pct", ' ', column->key))
        return fail_at_line(csv->lines, error, "'%.60s' in %s is over 100%%: " MANGLED_HINT, cell,
                            column->key);
    return true;
}
