/* Sizes, durations, dates, times of day, and conditions. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "model/probe_requirement.h"
#include "store/dates.h"

static void check_date(const char *text, enum date_order order)
{
    struct timestamp time;
    struct timestamp again;
    const enum date_result result = date_parse(text, &order, &time);
    if (result == DATE_INVALID || result == DATE_AMBIGUOUS)
        return;
    REQUIRE(date_parse(timestamp_rfc3339(time).text, &order, &again) == DATE_WITH_OFFSET);
    REQUIRE(timestamp_ms(again) == timestamp_ms(time) && again.offset_s == time.offset_s);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    uint64_t number = 0;
    int64_t ns = 0;
    struct moment moment;
    struct requirement requirement;
    if (requirement_parse(text, &requirement))
        REQUIRE(strstr(text, requirement.key) != NULL && !(requirement.bound < 0));
    if (parse_u64(text, &number) || parse_size(text, &number))
        REQUIRE(say_size((double)number).text[0] != '\0');
    if (parse_duration(text, NS_PER_S, &ns) || parse_duration(text, NS_PER_US, &ns))
        REQUIRE(ns >= 0);
    if (moment_parse(text, &moment))
        REQUIRE(moment_resolve(moment, (struct timestamp){1700000000 * NS_PER_S, -3600}) >= 0);
    check_date(text, ORDER_UNKNOWN);
    check_date(text, ORDER_MONTH_FIRST);
    free(text);
    return 0;
}
