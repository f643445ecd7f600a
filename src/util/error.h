/* Errors as values. A function that can fail returns false and fills the caller's error with one
 * line: what failed, on what, why, and what to try. */
#pragma once

#include "util/base.h"

struct error {
    char text[768];
    int number;  /* errno, or 0 */
    bool usage;  /* the command line is at fault */
    bool silent; /* stdout's reader has gone, as `head` does: dmon stops, and that is no fault */
};

void error_set(struct error *error, int number, bool usage, const char *pattern, ...)
    PRINTF_LIKE(4, 5);
/* Appends "; " and what to try. */
void error_hint(struct error *error, const char *pattern, ...) PRINTF_LIKE(2, 3);

/* For a step that runs even after a failure, whose error must not replace the first. */
struct error *error_while(bool no_failure, struct error *error);

static inline bool error_result(void)
{
    return false;
}

/* Each is false, so that a caller can write `return fail(...)`. fail_errno appends the reason. */
#define fail(error, ...) (error_set(error, 0, false, __VA_ARGS__), error_result())
#define fail_errno(error, number, ...) \
    (error_set(error, number, false, __VA_ARGS__), error_result())
#define fail_usage(error, ...) (error_set(error, 0, true, __VA_ARGS__), error_result())

/* Prints "dmon: " and one line on stderr, with control characters made visible. */
void warn_user(const char *pattern, ...) PRINTF_LIKE(1, 2);
