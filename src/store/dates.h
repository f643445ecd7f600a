/* Reads a time as dmon, a spreadsheet or a person spells it. */
#pragma once

#include "util/timestamp.h"

/* The order of day and month in a date such as 03/04/2026. */
enum date_order { ORDER_UNKNOWN, ORDER_DAY_FIRST, ORDER_MONTH_FIRST };

#define AMBIGUOUS_DATE \
    "could have its day or its month first; say which with --date-order dmy or mdy"

enum date_result { DATE_WITH_OFFSET, DATE_WITHOUT_OFFSET, DATE_AMBIGUOUS, DATE_INVALID };

/* Without an offset the time is taken as UTC, so that it is shown as it was written. A date that
 * settles the order sets it, for the dates after it. */
enum date_result date_parse(const char *text, enum date_order *order, struct timestamp *time);
/* Moves the cursor past a date without a time, also past an ambiguous one. */
enum date_result date_take(const char **at, enum date_order *order, int64_t *ns);
/* 03:00, 3:04:05.5 or 3pm, as nanoseconds after midnight. */
bool time_of_day_parse(const char *text, int64_t *ns);

/* A moment that a user names, whose day or offset may have to come from the log. */
struct moment {
    enum { MOMENT_NONE, MOMENT_EXACT, MOMENT_LOCAL, MOMENT_OF_DAY } kind;
    int64_t ns;
};

/* What the time's own clock showed, on the scale of a MOMENT_LOCAL. */
static inline int64_t clock_reading(struct timestamp time)
{
    return time.ns + time.offset_s * NS_PER_S;
}

bool moment_parse(const char *text, struct moment *moment);
/* In the offset of `start`. A time of day is its first occurrence that is not before `start`. */
int64_t moment_resolve(struct moment moment, struct timestamp start);
/* A time of day becomes that occurrence, as a MOMENT_LOCAL. Other moments stay as they are. */
struct moment moment_with_day(struct moment moment, struct timestamp start);
