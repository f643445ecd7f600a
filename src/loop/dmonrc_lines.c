#include "loop/dmonrc_lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "util/text.h"

#define AT(field) offsetof(struct ui_choices, field)

static const struct {
    const char *name;
    size_t offset;
} flags[] = {{"active", AT(selection.active_only)},
             {"physical", AT(selection.physical_only)},
             {"tree", AT(tree)},
             {"discards", AT(discards)},
             {"flushes", AT(flushes)},
             {"sizes", AT(sizes)},
             {"threads", AT(threads)},
             {"human", AT(human)},
             {"no-panes", AT(no_panes)}};

static const struct {
    const char *name;
    size_t offset;
    const char *const *words;
    uint32_t first; /* the value of the first word */
} lists[] = {{"view", AT(view), view_names, 0},
             {"theme", AT(theme), theme_words, 0},
             {"zoom", AT(span), span_words, 0},
             {"group", AT(grouping), grouping_words, GROUP_BY_NAME}};

struct reader {
    struct dmonrc *settings;
    uint32_t view; /* that `columns` and `sort` are for; view_count after a wrong heading */
    struct error error;
    char skipped[200], reasons[600];
};

static bool take_word(const char *const *words, const char *value, uint32_t *index,
                      struct error *error)
{
    char wanted[128] = "";
    for (uint32_t i = 0; words[i] != NULL; i++) {
        if (strcasecmp(words[i], value) == 0) {
            *index = i;
            return true;
        }
        text_append(wanted, sizeof wanted, "%s%s", i > 0 ? ", " : "", words[i]);
    }
    return fail(error, "'%.40s' is none of %s", value, wanted);
}

static bool take_flag(bool *flag, const char *value, struct error *error)
{
    static const char *const words[] = {"yes", "no", "true", "false", "on", "off", "1", "0", NULL};
    uint32_t index = 0;
    if (value[0] != '\0' && !take_word(words, value, &index, error))
        return false;
    *flag = index % 2 == 0;
    return true;
}

static bool take_table_choice(struct reader *reader, const char *keys, const char *sort_key)
{
    if (reader->view == view_count)
        return fail(&reader->error, "it is under a heading that names no view");
    struct table_choices *table = &reader->settings->choices->tables[reader->view];
    struct table_choices changed = *table;
    if (keys != NULL)
        changed.columns.count = 0;
    if (!view_parse_choices(views[reader->view], keys, sort_key, &changed.columns,
                            &changed.ordering, &reader->error))
        return false;
    *table = changed;
    return true;
}

static bool take_interval(struct reader *reader, const char *value)
{
    int64_t ns = 0;
    if (!parse_duration(value, NS_PER_US, &ns) || ns < NS_PER_MS)
        return fail(&reader->error, "'%.40s' is no time such as 500ms or 2s, of at least 1ms",
                    value);
    reader->settings->interval_ns = ns;
    return true;
}

static bool take_setting(struct reader *reader, const char *name, const char *value)
{
    struct ui_choices *choices = reader->settings->choices;
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (strcasecmp(name, flags[i].name) == 0)
            return take_flag((bool *)choices + flags[i].offset, value, &reader->error);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        uint32_t index = 0;
        if (strcasecmp(name, lists[i].name) != 0)
            continue;
        if (!take_word(lists[i].words, value, &index, &reader->error))
            return false;
        index += lists[i].first;
        memcpy((char *)choices + lists[i].offset, &index, sizeof index);
        if (lists[i].words == view_names)
            reader->view = index;
        return true;
    }
    if (strcasecmp(name, "filter") == 0)
        return selection_set_filter(&choices->selection, value, &reader->error);
    if (strcasecmp(name, "interval") == 0)
        return take_interval(reader, value);
    if (strcasecmp(name, "columns") == 0)
        return take_table_choice(reader, value, NULL);
    if (strcasecmp(name, "sort") == 0)
        return take_table_choice(reader, NULL, value);
    return fail(&reader->error, "'%.40s' is no option of the screen", name);
}

static char *without_ends(char *text, char first, char last)
{
    const size_t length = strlen(text);
    if (length < 2 || text[0] != first || text[length - 1] != last)
        return NULL;
    text[length - 1] = '\0';
    return text + 1;
}

static const char *unquoted(char *value)
{
    const bool has_quote = value[0] == '"' || value[0] == '\'';
    const char *inside = has_quote ? without_ends(value, value[0], value[0]) : NULL;
    return inside != NULL ? inside : value;
}

/* NAME, NAME = VALUE or NAME VALUE, with or without the dashes; or [VIEW]. */
static bool take_line(struct reader *reader, char *line)
{
    char *heading = without_ends(line, '[', ']');
    if (heading != NULL) {
        reader->view = (uint32_t)view_count;
        return take_word(view_names, text_trim(heading), &reader->view, &reader->error);
    }
    char *name = line + strspn(line, "-");
    char *end = name + strcspn(name, " \t=");
    char *value = end + strspn(end, " \t");
    value = text_trim(value + (*value == '='));
    const char *text = unquoted(value);
    *end = '\0';
    return take_setting(reader, name, text);
}

static void complain(struct reader *reader, size_t number)
{
    text_append(reader->skipped, sizeof reader->skipped, "%s%zu",
                reader->skipped[0] != '\0' ? ", " : "", number);
    text_append(reader->reasons, sizeof reader->reasons, " Line %zu: %s.", number,
                reader->error.text);
}

void dmonrc_parse(struct dmonrc *settings, char *text, const char *path, struct buf *kept)
{
    struct reader reader = {.settings = settings};
    if (text_after(text, "\xef\xbb\xbf") != NULL)
        text += 3;
    for (size_t number = 1; text != NULL; number++) {
        const char *line = text_trim(strsep(&text, "\n"));
        const bool is_comment = line[0] == '#' || line[0] == ';';
        char *copy = memory_copy_text(line);
        const bool is_skipped = !is_comment && line[0] != '\0' && !take_line(&reader, copy);
        free(copy);
        if (is_skipped)
            complain(&reader, number);
        if (kept != NULL && (is_comment || is_skipped))
            buf_printf(kept, "%s%s\n", is_skipped ? "# " : "", line);
    }
    /* The numbers come first, since a small screen has no room for all the reasons. */
    if (reader.skipped[0] != '\0')
        text_format(settings->trouble, sizeof settings->trouble, "Skipped in %s: line%s %s.%s",
                    path, strchr(reader.skipped, ',') != NULL ? "s" : "", reader.skipped,
                    reader.reasons);
    if (settings->choices->grouping != GROUP_BY_NOTHING)
        settings->choices->threads = false;
}

static void spell_table(const struct table_choices *table, const char *view, struct buf *out)
{
    if (table->columns.count == 0 && table->ordering.column == NULL)
        return;
    buf_printf(out, "\n[%s]\n", view);
    for (size_t i = 0; i < table->columns.count; i++)
        buf_printf(out, "%s%s%s", i == 0 ? "columns = " : ",", table->columns.at[i]->key,
                   i + 1 == table->columns.count ? "\n" : "");
    if (table->ordering.column != NULL)
        buf_printf(out, "sort = %s%s\n", table->ordering.reversed ? "-" : "",
                   table->ordering.column->key);
}

void dmonrc_spell(const struct dmonrc *settings, struct buf *out)
{
    const struct ui_choices *choices = settings->choices;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        uint32_t value = 0;
        memcpy(&value, (const char *)choices + lists[i].offset, sizeof value);
        if (value >= lists[i].first)
            buf_printf(out, "%s = %s\n", lists[i].name, lists[i].words[value - lists[i].first]);
    }
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (*((const bool *)choices + flags[i].offset))
            buf_printf(out, "%s\n", flags[i].name);
    if (choices->selection.filter_text != NULL)
        buf_printf(out, "filter = \"%s\"\n", choices->selection.filter_text);
    if (settings->interval_ns > 0)
        buf_printf(out, "interval = %" PRId64 "ms\n", settings->interval_ns / NS_PER_MS);
    for (size_t i = 0; i < view_count; i++)
        spell_table(&choices->tables[i], view_names[i], out);
}
