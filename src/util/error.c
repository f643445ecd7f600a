#include "util/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/text.h"

void error_set(struct error *error, int number, bool usage, const char *pattern, ...)
{
    /* An argument may be the error's own earlier text. */
    char text[sizeof error->text];
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(text, sizeof text, pattern, arguments);
    va_end(arguments);
    if (number != 0)
        text_append(text, sizeof text, ": %s", strerror(number));
    text_copy(error->text, sizeof error->text, text);
    error->number = number;
    error->usage = usage;
}

void error_hint(struct error *error, const char *pattern, ...)
{
    char hint[sizeof error->text];
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(hint, sizeof hint, pattern, arguments);
    va_end(arguments);
    text_append(error->text, sizeof error->text, "; %s", hint);
}

void warn_user(const char *pattern, ...)
{
    char raw[1024];
    char visible[2 * sizeof raw];
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(raw, sizeof raw, pattern, arguments);
    va_end(arguments);
    text_visible(visible, sizeof visible, raw);
    /* If stderr fails there is nowhere left to say so. */
    (void)fprintf(stderr, "dmon: %s\n", visible);
}
