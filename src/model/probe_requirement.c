#include "model/probe_requirement.h"

#include "util/text.h"

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " ");
}

bool requirement_parse(const char *text, struct requirement *requirement)
{
    const char *key = skip_spaces(text);
    const size_t length = strcspn(key, " <>");
    const char *sign = skip_spaces(key + length);
    *requirement = (struct requirement){.text = text, .is_upper_bound = sign[0] == '<'};
    if (length == 0 || length >= sizeof requirement->key || (sign[0] != '<' && sign[0] != '>'))
        return false;
    memcpy(requirement->key, key, length);
    const char *at = skip_spaces(sign + 1);
    return scan_decimal(&at, &requirement->bound) && skip_spaces(at)[0] == '\0';
}

bool requirement_is_met(const struct requirement *requirement, const struct probe_result *result,
                        char *why, size_t size)
{
    const struct probe_figure *figure = probe_figure_find(&result->summary, requirement->key);
    char number[NUMBER_TEXT_MAX];
    if (figure == NULL || !known(figure->number)) {
        text_format(why, size, "%s is unknown", requirement->key);
        return false;
    }
    format_trimmed(number, figure->number, 3);
    text_format(why, size, "%s is %s%s", requirement->key, number,
                result->trusted ? "" : ", but the result cannot be trusted");
    if (!result->trusted)
        return false;
    return requirement->is_upper_bound ? figure->number < requirement->bound
                                       : figure->number > requirement->bound;
}
