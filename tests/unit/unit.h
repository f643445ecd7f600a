/* cmocka, with the headers that it needs first, and assertions on figures that may be unknown. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The product has a macro of this name. */
#undef fail

#include "util/base.h"

static inline void check_near(double actual, double expected, double slack, const char *what,
                              const char *file, int line)
{
    if (known(expected) ? fabs(actual - expected) <= slack : !known(actual))
        return;
    print_error("%s is %.9g, not %.9g\n", what, actual, expected);
    _fail(file, line);
}

#define assert_near(actual, expected, slack) \
    check_near((double)(actual), (double)(expected), slack, #actual, __FILE__, __LINE__)
#define assert_figure(actual, expected) assert_near(actual, expected, 0)
#define assert_unknown(actual) assert_near(actual, UNKNOWN, 0)

#define TEST(name) static void name(void **state __attribute__((unused)))
