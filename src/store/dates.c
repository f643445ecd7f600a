#include "store/dates.h"

#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "util/clock.h"
#include "util/text.h"

/* Spreadsheets count days from the end of 1899. */
#define SERIAL_DAY_OF_1970 25569
/* Midnight on a day in 2191: nanoseconds since 1970 still fit, with room for sums. */
#define LAST_SECOND (INT64_C(81000) * 86400)

static void skip_spaces(const char **at)
{
    for (;;) {
        const char *rest = text_after(*at, "\xe2\x80\xaf"); /* newer systems put this before PM */
        if (rest == NULL && **at != ' ')
            return;
        *at = rest != NULL ? rest : *at + 1;
    }
}

static bool take_word(const char **at, const char *word)
{
    const bool begins_alike = (**at | 0x20) == (*word | 0x20); /* most calls end here */
    const bool there = begins_alike && strncasecmp(*at, word, strlen(word)) == 0;
    *at += there ? strlen(word) : 0;
    return there;
}

/* Returns how many digits it took. */
static int take_digits(const char **at, int most, int *value)
{
    int count = 0;
    for (*value = 0; count < most && is_digit(**at); count++)
        *value = *value * 10 + (*(*at)++ - '0');
    return count;
}

static int64_t take_fraction_ns(const char **at)
{
    int64_t ns = 0;
    if ((**at != '.' && **at != ',') || !is_digit((*at)[1]))
        return 0;
    int64_t weight = NS_PER_S;
    for ((*at)++; is_digit(**at); (*at)++) {
        weight /= 10;
        ns += weight * (**at - '0');
    }
    return ns;
}

static bool take_clock(const char **at, int64_t *ns)
{
    int hour = 0;
    int minute = 0;
    int second = 0;
    if (take_digits(at, 2, &hour) == 0)
        return false;
    const bool has_minutes = take_word(at, ":");
    if (has_minutes && take_digits(at, 2, &minute) != 2)
        return false;
    const bool has_seconds = take_word(at, ":");
    if (has_seconds && take_digits(at, 2, &second) != 2)
        return false;
    const int64_t fraction_ns = take_fraction_ns(at);
    skip_spaces(at);
    const bool am = take_word(at, "am");
    const bool pm = !am && take_word(at, "pm");
    const bool of_twelve = am || pm;
    if (!has_minutes && !of_twelve)
        return false;
    if (hour > (of_twelve ? 12 : 23) || minute > 59 || second > 60)
        return false;
    if (of_twelve)
        hour = hour % 12 + (pm ? 12 : 0);
    *ns = ((hour * 60 + minute) * 60 + second) * NS_PER_S + fraction_ns;
    return true;
}

bool time_of_day_parse(const char *text, int64_t *ns)
{
    return take_clock(&text, ns) && *text == '\0';
}

static bool take_offset(const char **at, int32_t *offset_s)
{
    struct tm zone = {0};
    skip_spaces(at);
    const bool is_named = take_word(at, "UTC") || take_word(at, "GMT");
    const char *rest = strptime(*at, "%z", &zone);
    if (rest == NULL || labs(zone.tm_gmtoff) >= 86400)
        return is_named;
    *offset_s = (int32_t)zone.tm_gmtoff;
    *at = rest;
    return true;
}

/* What follows a date of that form, or NULL. */
static const char *try_date(const char *text, const char *form, int64_t *ns)
{
    struct tm date = {0};
    const char *rest = strptime(text, form, &date);
    if (date.tm_year + 1900 < 100 && text_after(form, "%Y") == NULL)
        date.tm_year += 2000;
    const int month = date.tm_mon;
    if (rest == NULL || is_digit(*rest) || date.tm_year + 1900 < 1970)
        return NULL;
    const time_t seconds = timegm(&date);
    if (date.tm_mon != month || seconds >= LAST_SECOND) /* it moves a date that does not exist */
        return NULL;
    *ns = seconds * NS_PER_S;
    return rest;
}

enum date_result date_take(const char **at, enum date_order *order, int64_t *ns)
{
    static const char *const plain[] = {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日",
                                        "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%d. %b %Y",
                                        "%d/%b/%Y", "%b %d %Y", "%b %d, %Y"};
    const char *rest = is_digit(**at) ? NULL : strptime(*at, "%a", &(struct tm){0});
    const char *text = rest != NULL ? rest + strspn(rest, " ,.") : *at;
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if ((rest = try_date(text, plain[i], ns)) != NULL) {
            *at = rest;
            return DATE_WITHOUT_OFFSET;
        }
    const bool has_dashes = text[strspn(text, "0123456789")] == '-';
    int64_t day_first_ns = -1;
    int64_t month_first_ns = -1;
    const char *day_first = try_date(text, has_dashes ? "%d-%m-%Y" : "%d/%m/%Y", &day_first_ns);
    const char *month_first = try_date(text, has_dashes ? "%m-%d-%Y" : "%m/%d/%Y", &month_first_ns);
    if (*order == ORDER_UNKNOWN && (day_first == NULL) != (month_first == NULL))
        *order = day_first != NULL ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
    rest = *order == ORDER_MONTH_FIRST ? month_first : day_first;
    if (rest == NULL)
        return DATE_INVALID;
    *at = rest;
    *ns = *order == ORDER_MONTH_FIRST ? month_first_ns : day_first_ns;
    return *order == ORDER_UNKNOWN && day_first_ns != month_first_ns ? DATE_AMBIGUOUS
                                                                     : DATE_WITHOUT_OFFSET;
}

/* Seconds or milliseconds since 1970, or a spreadsheet's days. */
static enum date_result parse_count(const char *text, struct timestamp *time)
{
    uint64_t whole = 0;
    if (!scan_u64(&text, &whole))
        return DATE_INVALID;
    const int64_t fraction_ns = take_fraction_ns(&text);
    if (*text != '\0')
        return DATE_INVALID;
    if (whole > SERIAL_DAY_OF_1970 && whole < 100000) {
        const int64_t ms = (fraction_ns * 86400 + NS_PER_MS / 2) / NS_PER_MS;
        time->ns = ((int64_t)whole - SERIAL_DAY_OF_1970) * NS_PER_DAY + ms * NS_PER_MS;
        return DATE_WITHOUT_OFFSET;
    }
    if (whole >= 100000000 && whole < LAST_SECOND)
        time->ns = (int64_t)whole * NS_PER_S + fraction_ns;
    else if (whole >= 100000000000 && whole < LAST_SECOND * 1000)
        time->ns = (int64_t)whole * NS_PER_MS;
    else
        return DATE_INVALID;
    return DATE_WITH_OFFSET;
}

/* Both in UTC and as it is written. */
static bool is_in_range(struct timestamp time)
{
    const int64_t written_ns = time.ns + time.offset_s * NS_PER_S;
    return MIN(time.ns, written_ns) >= 0 && MAX(time.ns, written_ns) < LAST_SECOND * NS_PER_S;
}

enum date_result date_parse(const char *text, enum date_order *order, struct timestamp *time)
{
    *time = (struct timestamp){0};
    enum date_result result = parse_count(text, time);
    if (result != DATE_INVALID)
        return result;
    result = date_take(&text, order, &time->ns);
    if (result != DATE_WITHOUT_OFFSET || *text == '\0')
        return result;
    int64_t clock_ns = 0;
    text += strspn(text, "Tt ,_");
    if (!take_clock(&text, &clock_ns))
        return DATE_INVALID;
    if (take_offset(&text, &time->offset_s))
        result = DATE_WITH_OFFSET;
    time->ns += clock_ns - time->offset_s * NS_PER_S;
    return *text == '\0' && is_in_range(*time) ? result : DATE_INVALID;
}

/* now, -2h, today, or yesterday 03:00. */
static bool parse_relative(const char *text, struct moment *moment)
{
    const struct timestamp now = timestamp_local(clock_wall_ns());
    int64_t ns = 0;
    *moment = (struct moment){MOMENT_EXACT, now.ns};
    if (strcasecmp(text, "now") == 0)
        return true;
    if (text[0] == '-') {
        const bool valid = !is_digit(text[strlen(text) - 1]) && parse_duration(text + 1, 0, &ns);
        moment->ns = MAX(now.ns - ns, 0);
        return valid;
    }
    const bool yesterday = take_word(&text, "yesterday");
    if (!yesterday && !take_word(&text, "today"))
        return false;
    skip_spaces(&text);
    if (*text != '\0' && !time_of_day_parse(text, &ns))
        return false;
    const int64_t day = (now.ns + now.offset_s * NS_PER_S) / NS_PER_DAY - (yesterday ? 1 : 0);
    *moment = (struct moment){MOMENT_LOCAL, day * NS_PER_DAY + ns};
    return true;
}

bool moment_parse(const char *text, struct moment *moment)
{
    enum date_order order = ORDER_UNKNOWN;
    struct timestamp time;
    if (parse_relative(text, moment))
        return true;
    moment->kind = MOMENT_OF_DAY;
    if (time_of_day_parse(text, &moment->ns))
        return true;
    const enum date_result result = date_parse(text, &order, &time);
    *moment = (struct moment){result == DATE_WITH_OFFSET ? MOMENT_EXACT : MOMENT_LOCAL, time.ns};
    return result == DATE_WITH_OFFSET || result == DATE_WITHOUT_OFFSET;
}

int64_t moment_resolve(struct moment moment, struct timestamp start)
{
    const int64_t offset_ns = start.offset_s * NS_PER_S;
    if (moment.kind != MOMENT_OF_DAY)
        return moment.ns - (moment.kind == MOMENT_LOCAL ? offset_ns : 0);
    const int64_t midnight_ns = (start.ns + offset_ns) / NS_PER_DAY * NS_PER_DAY - offset_ns;
    return midnight_ns + moment.ns + (midnight_ns + moment.ns < start.ns ? NS_PER_DAY : 0);
}

struct moment moment_with_day(struct moment moment, struct timestamp start)
{
    if (moment.kind != MOMENT_OF_DAY)
        return moment;
    start.ns = moment_resolve(moment, start);
    return (struct moment){MOMENT_LOCAL, clock_reading(start)};
}
