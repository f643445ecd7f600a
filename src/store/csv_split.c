#include "store/csv_split.h"

#include <endian.h>
#include <string.h>

/* Moves a quoted cell's text to its start, and returns what follows the closing quote. */
static char *unquote(char *cell, char **end, bool *open_quote)
{
    char *to = cell;
    char *at = cell + 1;
    for (; *at != '\0' && (*at != '"' || at[1] == '"'); at++) {
        if (*at == '"') /* a doubled quote stands for one */
            at++;
        *to++ = *at;
    }
    *open_quote = *at == '\0';
    *end = to;
    return *open_quote ? at : at + 1;
}

/* Any line: its cells may be quoted, or padded with spaces. */
static size_t split_by_character(char *line, char separator, char *cells[MAX_COLUMNS],
                                 bool *open_quote)
{
    size_t count = 0;
    for (char *at = line; count < MAX_COLUMNS; at++) {
        at += strspn(at, " ");
        char *const cell = at;
        char *end = NULL;
        if (*at == '"')
            at = unquote(cell, &end, open_quote);
        at = strchrnul(at, separator);
        if (end == NULL)
            for (end = at; end > cell && end[-1] == ' ';)
                end--;
        const bool is_last = *at == '\0';
        *at = *end = '\0';
        cells[count++] = cell;
        if (is_last)
            return count;
    }
    return MAX_COLUMNS + 1;
}

static bool has_padding(const char *line, char separator)
{
    for (const char *at = strchr(line, ' '); at != NULL; at = strchr(at + 1, ' '))
        if (at == line || at[-1] == separator || at[1] == separator || at[1] == '\0')
            return true;
    return false;
}

/* Turns the separators among 8 bytes into terminators, and returns a bit for each. */
static uint64_t cut_word(char *bytes, char separator)
{
    const uint64_t ones = 0x0101010101010101;
    const uint64_t low_bits = 0x7f * ones;
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    const uint64_t differing = word ^ (uint8_t)separator * ones;
    /* Adding 0x7f carries into the top bit of each byte that is not 0. */
    const uint64_t found = ~(((differing & low_bits) + low_bits) | differing | low_bits) >> 7;
    word ^= found * (uint8_t)separator;
    memcpy(bytes, &word, sizeof word);
    /* The product gathers the lowest bits of the eight bytes in its top byte. */
    return le64toh(found) * 0x0102040810204080 >> 56;
}

/* The same for up to 64 bytes. */
static uint64_t cut_block(char *bytes, size_t length, char separator)
{
    uint64_t found = 0;
    size_t at = 0;
    for (; at + 8 <= length; at += 8)
        found |= cut_word(bytes + at, separator) << at;
    for (; at < length; at++)
        if (bytes[at] == separator) {
            bytes[at] = '\0';
            found |= UINT64_C(1) << at;
        }
    return found;
}

/* For a line without quotes or padding. A loop over characters mispredicts a branch in each cell.
 */
static size_t split_by_block(char *line, char separator, char *cells[MAX_COLUMNS])
{
    const size_t length = strlen(line);
    size_t count = 1;
    cells[0] = line;
    for (size_t at = 0; at < length; at += 64) {
        uint64_t found = cut_block(line + at, MIN(64, length - at), separator);
        for (; found != 0; found &= found - 1) {
            if (count == MAX_COLUMNS)
                return MAX_COLUMNS + 1;
            cells[count++] = line + at + __builtin_ctzll(found) + 1;
        }
    }
    return count;
}

size_t csv_split(char *line, char separator, char *cells[MAX_COLUMNS], bool *open_quote)
{
    *open_quote = false;
    if (strchr(line, '"') != NULL || has_padding(line, separator))
        return split_by_character(line, separator, cells, open_quote);
    return split_by_block(line, separator, cells);
}
