#include "model/probe_menu.h"

#include <string.h>

enum { MOST_DEPTH = 1024 };

static const struct column about_columns[] = {
    {COLUMN_FIELD(struct probe_about, name, STORE_POINTER, UNIT_TEXT, "Probe", 9, 0, "")},
    {COLUMN_FIELD(struct probe_about, summary, STORE_POINTER, UNIT_TEXT, "", 9, 1, "")},
};

const struct schema probe_about_schema = {COLUMNS_OF(about_columns)};

bool probe_parse_blocks(const char *text, struct number_list *blocks)
{
    return parse_number_list(text, parse_size, GIB, blocks);
}

bool probe_parse_depths(const char *text, struct number_list *depths)
{
    return parse_number_list(text, parse_u64, MOST_DEPTH, depths);
}

bool probe_parse_jobs(const char *text, uint32_t *jobs)
{
    uint64_t number = 0;
    if (!parse_u64(text, &number) || number < 1 || number > MOST_JOBS)
        return false;
    *jobs = (uint32_t)number;
    return true;
}

bool probe_parse_mix(const char *text, struct probe_mix *mix)
{
    uint64_t number = 0;
    if (!scan_u64(&text, &number) || number > 100 || (text[0] != '\0' && strcmp(text, "%") != 0))
        return false;
    *mix = (struct probe_mix){true, (uint32_t)number};
    return true;
}
