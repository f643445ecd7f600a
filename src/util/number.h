/* Numbers to and from text, the same in every locale. */
#pragma once

#include "util/base.h"

enum { NUMBER_TEXT_MAX = 40 };

/* A short text returned by value, so that it can be used in place: say_bytes(n).text. */
struct phrase {
    char text[NUMBER_TEXT_MAX];
};

/* Skips blanks, reads digits and moves the cursor. False if there are none, or too many. */
static inline bool scan_u64(const char **cursor, uint64_t *value)
{
    const char *at = *cursor;
    while (*at == ' ' || *at == '\t')
        at++;
    const char *const start = at;
    uint64_t sum = 0;
    for (; *at >= '0' && *at <= '9'; at++)
        if (__builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, (uint64_t)(*at - '0'), &sum))
            return false;
    *value = sum;
    *cursor = at;
    return at != start;
}

/* Digits with or without a point, and one space after them. */
bool scan_decimal(const char **cursor, double *value);
bool parse_u64(const char *text, uint64_t *value);
/* The whole number that follows `key` where that begins a word of the text; else unknown. */
double number_after(const char *text, const char *key);
/* 512, 4k, 4KiB, 1.5G: powers of 1024. */
bool parse_size(const char *text, uint64_t *bytes);
enum { NUMBER_LIST_MAX = 16 };

struct number_list {
    uint64_t at[NUMBER_LIST_MAX];
    size_t count;
};

/* Numbers from 1 to `most`, separated by commas. A repeated one is taken once. */
bool parse_number_list(const char *text, bool (*parse)(const char *, uint64_t *), uint64_t most,
                       struct number_list *list);
/* 500ms, 0.5s, 2m. A bare number counts `bare_unit_ns`. */
bool parse_duration(const char *text, int64_t bare_unit_ns, int64_t *ns);

/* Each writes at most NUMBER_TEXT_MAX bytes with a terminator, and returns the length. */
size_t format_fixed(char *out, double value, int decimals);
/* Like format_fixed, without zeros at the end. */
size_t format_trimmed(char *out, double value, int decimals);
/* Gives up decimals, then takes a suffix (k, M, G...) of the base, until it fits the width. */
size_t format_to_fit(char *out, double value, int decimals, size_t width, double base);

/* The value that reading back its three-decimal text gives. */
static inline double round_thousandths(double value)
{
    return value > 0 && value < 9e12 ? (double)(int64_t)(value * 1000 + 0.5) / 1000 : value;
}

/* For a rate whose decimals are noise from 100 up, and would only cost a recording its digits. */
static inline double round_rate(double value)
{
    return value >= 100 ? rounded(value) : value;
}

/* log2 of a factor from 1 up, within 0.01, and without libm. */
double doublings(double factor);

/* For sentences, to about three digits; each gives "unknown" for an unknown figure. */
struct phrase say_number(double value);
struct phrase say_bytes(double bytes);     /* 1.5 MB */
struct phrase say_speed(double kib_s);     /* 137 MB/s */
struct phrase say_seconds(double seconds); /* 250 us, 2.1 ms, 14 s, 3 min */
/* Whole and unscaled, as a name map's key. */
struct phrase say_id(double number);
/* For tables and names: 512, 4k, 11.2G. */
struct phrase say_size(double bytes);
