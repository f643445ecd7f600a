#include "ui/panes/help_pane.h"

#include "util/text.h"

enum { KEY_COLUMN = 40, MOST_KEYS = 64, TITLE_WIDTH = 13 };

/* Hands out the lines of a text that is scrolled. Those out of sight have no height. */
struct pager {
    struct area area;
    size_t skipped, count;
};

static struct area next_line(struct pager *pager)
{
    return cut_top(&pager->area, pager->count++ >= pager->skipped);
}

static void add_heading(struct pager *pager, const char *text)
{
    struct area line = next_line(pager);
    draw_rule(&line, "%s", text);
}

static void add_entry(struct area line, int width, const char *name, const char *text)
{
    put_format(&line, STYLE_KEY, " %-*s", width, name);
    put_cut(&line, STYLE_PLAIN, text);
}

static void add_keys(struct pager *pager, bool replay)
{
    struct key_help keys[MOST_KEYS];
    const size_t count = keys_list(keys, MOST_KEYS, replay);
    const size_t columns = (size_t)CLAMP(pager->area.width / KEY_COLUMN, 1, 4);
    const size_t rows = (count + columns - 1) / columns;
    add_heading(pager, "Keys");
    for (size_t row = 0; row < rows; row++) {
        struct area line = next_line(pager);
        for (size_t i = row; i < count; i += rows)
            add_entry(cut_left(&line, KEY_COLUMN), 7, keys[i].names, keys[i].help);
    }
}

/* What does not fit goes on under it. */
static void add_meaning(struct pager *pager, const char *name, const char *meaning)
{
    struct buf lines = {0};
    char line[512];
    text_add_wrapped(&lines, meaning, (size_t)MAX(pager->area.width - TITLE_WIDTH - 1, 20), 0);
    for (const char *at = buf_text(&lines); text_next_word(&at, '\n', line, sizeof line); name = "")
        add_entry(next_line(pager), TITLE_WIDTH, name, line);
    buf_free(&lines);
}

static void add_columns(struct pager *pager, const struct help *help)
{
    if (help->columns->count > 0)
        add_heading(pager, "Columns; a dash means unknown, and C offers more");
    for (const struct key_help *each = help->meanings; each != NULL && each->names != NULL; each++)
        add_meaning(pager, each->names, each->help);
    for (size_t i = 0; help->meanings == NULL && i < help->columns->count; i++)
        add_meaning(pager, help->columns->at[i]->title, help->columns->at[i]->help);
}

static void add_signs(struct pager *pager)
{
    static const struct key_help signs[] = {
        {"a letter", "names the line that ends beside it, as in the title"},
        {"a blank", "is unknown: no request ended, or nothing was sampled"},
        {"an arrow", "at the top is a spike beyond the scale; see the peak"},
        {"! m p", "on the time axis: a finding, a mark, a probe"},
        {"hour, day", "each point is the highest sample of its stretch"},
        {"maybe", "without tracing, it could be on another of its devices"}};
    add_heading(pager, "Graphs and panes");
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        add_entry(next_line(pager), TITLE_WIDTH, signs[i].names, signs[i].help);
}

static size_t page(struct area area, size_t skipped, const struct help *help)
{
    struct pager pager = {area, skipped, 0};
    add_columns(&pager, help);
    add_keys(&pager, help->replay);
    add_signs(&pager);
    return pager.count;
}

void help_pane_draw(struct area area, struct cursor *cursor, const struct help *help)
{

    cursor->count = page(area, SIZE_MAX, help);
    cursor_fit(cursor, area, false);
    page(area, cursor->top, help);
}
