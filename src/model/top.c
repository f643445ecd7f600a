#include "model/top.h"

#include <stdlib.h>

#include "util/text.h"

static double rate_of(const char *text)
{
    const double kib_s = strtod(text, NULL);
    return kib_s > 0 && kib_s < 1e18 ? kib_s : 0;
}

/* From the end, since a name may hold anything. What separates the parts does not matter: a copy
 * from a web page has no-break spaces there. */
static bool parse_item(char *text, struct top_item *item)
{
    char *name_end = strrchr(text, ']');
    const char *read = name_end != NULL ? strstr(name_end, "r=") : NULL;
    const char *written = read != NULL ? strstr(read, "w=") : NULL;
    if (written == NULL)
        return false;
    item->read_kib_s = rate_of(read + 2);
    item->write_kib_s = rate_of(written + 2);
    name_end[1] = '\0';
    text_copy(item->name, sizeof item->name, text_or(text_after(text, "\xc2\xa0"), text));
    return true;
}

bool top_next(const char **cursor, struct top_item *item)
{
    char text[256];
    while (text_next_word(cursor, ';', text, sizeof text))
        if (parse_item(text, item))
            return true;
    return false;
}
