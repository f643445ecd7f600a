#include "store/paste/context.h"

#include <time.h>

#include "store/paste/names.h"
#include "util/text.h"

static void take_day(struct paste_context *context, const char *text)
{
    const enum date_result result = date_take(&text, &context->order, &context->day_ns);
    context->has_day = result == DATE_WITHOUT_OFFSET;
    context->has_ambiguous_date |= result == DATE_AMBIGUOUS;
}

/* Midnight passes unmarked. */
static struct timestamp at_time_of_day(struct paste_context *context, int64_t clock_ns)
{
    if (!context->has_day) {
        context->has_day = true;
        context->day_ns = UNDATED_NS;
    }
    const int64_t behind_ns = context->last.ns - (context->day_ns + clock_ns);
    if (behind_ns > NS_PER_DAY / 2 && behind_ns < NS_PER_DAY &&
        context->day_ns < UNCLOCKED_NS - 1001 * NS_PER_DAY)
        context->day_ns += NS_PER_DAY;
    return (struct timestamp){context->day_ns + clock_ns, 0};
}

bool context_take_time(struct paste_context *context, const char *text)
{
    struct timestamp time;
    struct tm parts = {0};
    int64_t clock_ns = 0;
    const bool is_count = text[strspn(text, "0123456789")] == '\0';
    if (strchr(text, ':') == NULL && strstr(text, "時") == NULL &&
        !(is_count && strlen(text) == 10))
        return false;
    const enum date_result result = date_parse(text, &context->order, &time);
    /* Once a date is in doubt, only times of day are used. */
    context->has_ambiguous_date |= result == DATE_AMBIGUOUS;
    if (result != DATE_INVALID && !context->has_ambiguous_date) {
        context->time = time;
        return context->has_time = true;
    }
    if (result != DATE_INVALID)
        date_take(&text, &(enum date_order){ORDER_DAY_FIRST}, &(int64_t){0});
    text += strspn(text, " ");
    if (strptime(text, "%H時%M分%S秒", &parts) != NULL)
        clock_ns = (parts.tm_hour * 3600 + parts.tm_min * 60 + parts.tm_sec) * NS_PER_S;
    else if (!time_of_day_parse(text, &clock_ns))
        return false;
    context->time = at_time_of_day(context, clock_ns);
    return context->has_time = true;
}

/* "Linux 6.1.0 (db1) 04/07/2021 _x86_64_ (8 CPU)" */
static bool take_banner(struct paste_context *context, const char *line)
{
    const char *open = strchr(line, '(');
    const char *close = open != NULL ? strchr(open, ')') : NULL;
    if (text_after(line, "Linux ") == NULL || !is_digit(line[strlen("Linux ")]) || close == NULL)
        return false;
    text_format(context->host, sizeof context->host, "%.*s", (int)(close - open - 1), open + 1);
    take_day(context, close + 1 + strspn(close + 1, " \t"));
    context->is_at_start = true;
    return true;
}

/* "$ iostat -xy 5 3". After a prompt or alone, so that a sentence that mentions it is no command.
 */
static bool take_command(struct paste_context *context, const char *line)
{
    char word[64];
    const char *at = strstr(line, "iostat");
    if (at == NULL || (at[6] != ' ' && at[6] != '\0'))
        return false;
    const bool follows_prompt =
        strcspn(line, "$#%") < (size_t)(at - line) || text_after(line, "sudo ") != NULL;
    if (at != line && !follows_prompt)
        return false;
    context->is_at_start = true;
    context->omits_boot = false;
    context->usual_interval_s = 0;
    for (at += 6; text_next_word(&at, ' ', word, sizeof word) && word[0] != '|';) {
        uint64_t seconds = 0;
        context->omits_boot |= word[0] == '-' && word[1] != '-' && strchr(word, 'y') != NULL;
        if (context->usual_interval_s == 0 && parse_u64(word, &seconds) && seconds <= 86400)
            context->usual_interval_s = (double)seconds;
    }
    return true;
}

/* "2026-01-02T03:04:05.000+00:00  dT: 1.001s  w: 1.000s", with or without the time. */
static bool take_gstat_heading(struct paste_context *context, const char *line)
{
    char word[64];
    const char *at = strstr(line, "dT: ");
    const char *number = at != NULL ? at + 4 + strspn(at + 4, " ") : "";
    if (!scan_decimal(&number, &context->interval_s) || !(context->interval_s <= 86400)) {
        context->interval_s = 0;
        return false;
    }
    if (at != line && text_next_word(&line, ' ', word, sizeof word))
        context_take_time(context, word);
    return true;
}

/* OSWatcher's "zzz ***Tue Apr 21 03:00:04 CST 2026". Its zone could be one of several. */
static bool take_oswatcher_heading(struct paste_context *context, const char *line)
{
    struct tm parts = {0};
    const char *rest = strptime(line, "zzz ***%a %b %d %H:%M:%S", &parts);
    if (rest == NULL || strrchr(rest, ' ') == NULL ||
        strptime(strrchr(rest, ' '), " %Y", &parts) == NULL || parts.tm_year < 70 ||
        parts.tm_year > 190)
        return false;
    context->time = (struct timestamp){timegm(&parts) * NS_PER_S, 0};
    return context->has_time = context->is_short = true;
}

bool context_takes_line(struct paste_context *context, const char *line)
{
    return take_banner(context, line) || take_gstat_heading(context, line) ||
           take_oswatcher_heading(context, line) || take_command(context, line) ||
           context_take_time(context, line);
}

void context_stamp(struct paste_context *context, struct frame *frame)
{
    const bool follows_clock = context->last.ns > 0 && timestamp_has_clock(context->last);
    const double apart_s = seconds_of(context->time.ns - context->last.ns);
    double interval_s = context->interval_s > 0 ? context->interval_s : frame->interval_s;
    if (!known(interval_s) && context->usual_interval_s > 0)
        interval_s = context->usual_interval_s;
    if (!known(interval_s) && context->has_time && follows_clock && !context->is_short &&
        apart_s > 0 && apart_s <= 86400)
        interval_s = apart_s;
    if (frame->since_boot)
        interval_s = UNKNOWN;
    context->count++;
    if (context->has_time) {
        frame->time = context->time;
    } else if (context->last.ns < NUMBERED_NS &&
               context->last.ns < UNCLOCKED_NS + 1000 * NS_PER_DAY &&
               (known(interval_s) || (frame->since_boot && context->usual_interval_s > 0))) {
        frame->time = (struct timestamp){
            MAX(context->last.ns, UNCLOCKED_NS) + (int64_t)(or_zero(interval_s) * 1e9), 0};
    } else {
        frame->time = (struct timestamp){NUMBERED_NS + (int64_t)context->count * NS_PER_S, 0};
    }
    frame->interval_s = interval_s;
    context->last = frame->time;
    context->has_time = context->is_short = false;
    context->interval_s = 0;
}
