#include "store/recording/keep.h"

#include "util/number.h"
#include "util/text.h"

#define LEAST_KEPT_BYTES (16 * KIB)

bool keep_parse(const char *text, struct keep *keep)
{
    struct keep found = {0};
    char word[sizeof found.text];
    *keep = found;
    if (text[0] == '\0' || strlen(text) >= sizeof found.text)
        return false;
    text_copy(found.text, sizeof found.text, text);
    while (!text_equal(found.text, "all") && text_next_word(&text, ',', word, sizeof word)) {
        /* A bare number could be days or bytes. */
        bool valid = word[0] != '\0' && !is_digit(word[strlen(word) - 1]);
        if (valid && parse_duration(word, 0, &found.age_ns))
            valid = found.age_ns >= NS_PER_S;
        else if (valid)
            valid = parse_size(word, &found.bytes) && found.bytes >= LEAST_KEPT_BYTES;
        if (!valid)
            return false;
    }
    *keep = found;
    return true;
}
