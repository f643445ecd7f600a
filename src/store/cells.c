#include <strings.h>

#include "store/cells.h"
#include "store/dates.h"

/* In any case. For such short words, strcasecmp takes several times as long. */
static bool is_word(const char *cell, const char *word)
{
    for (; *word != '\0'; cell++, word++)
        if (*cell != *word && !(*cell >= 'A' && *cell <= 'Z' && *cell - 'A' + 'a' == *word))
            return false;
    return *cell == '\0';
}

static bool read_word(const struct csv_reader *csv, const struct column *column, const char *cell,
                      void *field, struct error *error)
{
    for (uint32_t i = 0; column->words[i] != NULL; i++)
        if (is_word(cell, column->words[i])) {
            memcpy(field, &i, sizeof i);
            return true;
        }
    return fail_at_line(csv->lines, error, "'%.60s' in %s is not one of: %s", cell, column->key,
                        column->help);
}

bool cell_read_other(struct csv_reader *csv, const struct column *column, const char *cell,
                     void *field, struct arena *texts, struct error *error)
{
    switch (column->storage) {
    case STORE_WORD:
        return read_word(csv, column, cell, field, error);
    case STORE_POINTER:
        *(const char **)field = csv_text(csv, cell, texts);
        return true;
    case STORE_FLAG:
        *(bool *)field = strcasecmp(cell, "true") == 0;
        return true;
    case STORE_TIME:
        return date_parse(cell, &(enum date_order){ORDER_UNKNOWN}, field) == DATE_WITH_OFFSET ||
               fail_at_line(csv->lines, error, "'%.60s' in %s is not a date and time", cell,
                            column->key);
    default:
        return true;
    }
}
