#include "util/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/text.h"

void error_set(struct error *error, int number, bool usage, const char *pattern, ...)
{
    /* An argument may be the error's own earlier text. */
    char text[2 * sizeof error->text];
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat_elided(text, sizeof error->text, pattern, arguments);
    va_end(arguments);
    if (number != 0)
        text_append(text, sizeof text, ": %s", strerror(number));
    text_copy_elided(error->text, sizeof error->text, text);
    error->number = number;
    error->usage = usage;
    error->silent = false;
}

struct error *error_while(bool no_failure, struct error *error)
{
    static struct error ignored;
    return no_failure ? error : &ignored;
}

void error_hint(struct error *error, const char *pattern, ...)
{
    char hint[sizeof error->text / 2];
    char text[2 * sizeof error->text];
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat_elided(hint, sizeof hint, pattern, arguments);
    va_end(arguments);
    text_format(text, sizeof text, "%s; %s", error->text, hint);
    text_copy_elided(error->text, sizeof error->text, text);
}

void warn_user(const char *pattern, ...)
{
    char raw[1024];
    char visible[4 * sizeof raw]; /* a byte can become \xNN */
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat_elided(raw, sizeof raw, pattern, arguments);
    va_end(arguments);
    text_visible(visible, sizeof visible, raw);
    /* If stderr fails there is nowhere left to say so. */
    (void)fprintf(stderr, "dmon: %s\n", visible);
}
