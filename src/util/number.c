#include "util/number.h"

#include <string.h>
#include <strings.h>

#include "util/text.h"

static const double powers_of_ten[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
static const char suffixes[] = "kMGTPE";

bool parse_u64(const char *text, uint64_t *value)
{
    return is_digit(*text) && scan_u64(&text, value) && *text == '\0';
}

bool scan_decimal(const char **cursor, double *value)
{
    const char *at = *cursor;
    double digits = 0;
    double scale = 1;
    bool any = false;
    for (; is_digit(*at); at++, any = true)
        digits = digits * 10 + (*at - '0');
    if (*at == '.')
        for (at++; is_digit(*at); at++, any = true) {
            digits = digits * 10 + (*at - '0');
            scale *= 10;
        }
    *value = digits / scale;
    *cursor = *at == ' ' ? at + 1 : at;
    return any;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    double value = 0;
    if (!scan_decimal(&text, &value))
        return false;
    for (size_t i = 0; suffixes[i] != '\0'; i++)
        if (strncasecmp(text, &suffixes[i], 1) == 0) {
            value *= (double)(UINT64_C(1) << (10 * (i + 1)));
            text += strcasecmp(text + 1, "iB") == 0 ? 2 : 1;
            break;
        }
    if ((*text != '\0' && strcasecmp(text, "B") != 0) || !(value < 9e18))
        return false;
    *bytes = (uint64_t)value;
    return true;
}

bool parse_duration(const char *text, int64_t bare_unit_ns, int64_t *ns)
{
    const struct {
        const char *suffix;
        int64_t ns;
    } units[] = {{"", bare_unit_ns},     {"us", NS_PER_US},      {"ms", NS_PER_MS},
                 {"s", NS_PER_S},        {"m", 60 * NS_PER_S},   {"min", 60 * NS_PER_S},
                 {"h", 3600 * NS_PER_S}, {"d", 86400 * NS_PER_S}};
    double value = 0;
    if (!scan_decimal(&text, &value))
        return false;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_equal(text, units[i].suffix) && value * (double)units[i].ns < 1e18) {
            *ns = (int64_t)rounded(value * (double)units[i].ns);
            return true;
        }
    return false;
}

/* printf takes ten times as long, and most of a sample's cost would be printf. */
size_t format_fixed(char *out, double value, int decimals)
{
    const double scaled = fabs(value) * powers_of_ten[decimals] + 0.5;
    if (!(scaled < 9e18)) {
        text_format(out, NUMBER_TEXT_MAX, fabs(value) < 1e30 ? "%.0f" : "%g", value);
        return strlen(out);
    }
    uint64_t digits = (uint64_t)scaled;
    char reversed[NUMBER_TEXT_MAX];
    size_t length = 0;
    const bool negative = value < 0 && digits > 0;
    for (int place = 0; digits > 0 || place <= decimals; place++) {
        if (place == decimals && decimals > 0)
            reversed[length++] = '.';
        reversed[length++] = (char)('0' + digits % 10);
        digits /= 10;
    }
    if (negative)
        reversed[length++] = '-';
    for (size_t i = 0; i < length; i++)
        out[i] = reversed[length - 1 - i];
    out[length] = '\0';
    return length;
}

size_t format_trimmed(char *out, double value, int decimals)
{
    if (value == floor(value))
        return format_fixed(out, value, 0);
    size_t length = format_fixed(out, value, decimals);
    if (memchr(out, '.', length) != NULL) {
        while (out[length - 1] == '0')
            length--;
        if (out[length - 1] == '.')
            length--;
    }
    out[length] = '\0';
    return length;
}

size_t format_to_fit(char *out, double value, int decimals, size_t width, double base)
{
    size_t length = format_fixed(out, value, decimals);
    while (length > width && decimals > 0)
        length = format_fixed(out, value, --decimals);
    for (size_t i = 0; length > width && suffixes[i] != '\0'; i++) {
        value /= base;
        length = format_fixed(out, value, 1);
        if (length + 1 > width)
            length = format_fixed(out, value, 0);
        out[length++] = suffixes[i];
        out[length] = '\0';
    }
    return length;
}

static struct phrase say_with_unit(double value, const char *unit)
{
    struct phrase phrase = {"unknown"};
    if (known(value)) {
        const int decimals = fabs(value) >= 10 ? 1 : 2;
        format_trimmed(phrase.text, value, fabs(value) >= 100 ? 0 : decimals);
        text_append(phrase.text, sizeof phrase.text, "%s", unit);
    }
    return phrase;
}

static struct phrase say_scaled(double value, const char *const units[6])
{
    size_t unit = 0;
    for (; fabs(value) >= 1024 && unit < 5; unit++)
        value /= 1024;
    return say_with_unit(value, units[unit]);
}

struct phrase say_number(double value)
{
    return say_with_unit(value, "");
}

struct phrase say_bytes(double bytes)
{
    return say_scaled(bytes, (const char *const[]){" B", " kB", " MB", " GB", " TB", " PB"});
}

struct phrase say_speed(double kib_s)
{
    return say_scaled(kib_s,
                      (const char *const[]){" kB/s", " MB/s", " GB/s", " TB/s", " PB/s", " EB/s"});
}

struct phrase say_id(double number)
{
    struct phrase id = {""};
    format_fixed(id.text, number, 0);
    return id;
}

struct phrase say_size(double bytes)
{
    return say_scaled(bytes, (const char *const[]){"", "k", "M", "G", "T", "P"});
}

struct phrase say_seconds(double seconds)
{
    if (seconds >= 7200)
        return say_with_unit(seconds / 3600, " h");
    if (seconds >= 120)
        return say_with_unit(seconds / 60, " min");
    if (seconds >= 0.9995 || seconds == 0)
        return say_with_unit(seconds, " s");
    if (seconds >= 0.9995e-3)
        return say_with_unit(seconds * 1e3, " ms");
    return say_with_unit(seconds * 1e6, " us");
}

double number_after(const char *text, const char *key)
{
    for (const char *at = text; (at = strstr(at, key)) != NULL; at++) {
        const char *digits = at + strlen(key);
        uint64_t value = 0;
        if (at == text || at[-1] == '\n' || at[-1] == ' ')
            return scan_u64(&digits, &value) ? (double)value : UNKNOWN;
    }
    return UNKNOWN;
}

bool parse_number_list(const char *text, bool (*parse)(const char *, uint64_t *), uint64_t most,
                       struct number_list *list)
{
    char word[32];
    list->count = 0;
    for (uint64_t value = 0; text_next_word(&text, ',', word, sizeof word);) {
        if (list->count == NUMBER_LIST_MAX || !parse(word, &value) || value == 0 || value > most)
            return false;
        bool repeated = false;
        for (size_t i = 0; i < list->count; i++)
            repeated |= list->at[i] == value;
        if (!repeated)
            list->at[list->count++] = value;
    }
    return list->count > 0;
}

double doublings(double factor)
{
    int whole = 0;
    while (isfinite(factor) && factor >= 2) {
        factor /= 2;
        whole++;
    }
    const double rest = factor - 1;
    return whole + rest + 0.346 * rest * (1 - rest);
}
