#include "ui/panes/probe_result_pane.h"

#include "model/probe_change.h"
#include "ui/widgets/grid.h"
#include "ui/widgets/histogram.h"
#include "util/text.h"

enum { BAR_WIDTH = 9, WIDEST_BAR = 40, CHANGE_WIDTH = 28 };

static void put_change(struct area line, const struct probe_row *row,
                       const struct probe_row *before)
{
    const char *word =
        before != NULL && before->trusted ? probe_row_change_word(row, before) : NULL;
    char text[96];
    if (word == NULL)
        return;
    if (before->kib_s > 0)
        text_format(text, sizeof text, "%s/s", say_size(before->kib_s * 1024).text);
    else
        text_format(text, sizeof text, "%s/s", say_number(before->ops_s).text);
    put_figure(&line, " was ", STYLE_PLAIN, text);
    text_format(text, sizeof text, "%+.0f%% %s", probe_row_change_pct(row, before), word);
    const enum style change = text_equal(word, "faster") ? STYLE_CALM : STYLE_WARM;
    put_figure(&line, " ", text_equal(word, "noise") ? STYLE_DIM : change, text);
}

static void draw_beside(struct area rest, const void *any, bool chosen, const void *context)
{
    (void)chosen;
    const struct probe_row *row = any;
    const struct probe_offer *offer = context;
    if (row->skipped || !row->trusted) {
        put_text(&rest, STYLE_WARM, row->skipped ? "skipped" : "untrue");
        return;
    }
    if (offer->previous != NULL)
        put_change(cut_left(&rest, CHANGE_WIDTH), row, probe_result_find_row(offer->previous, row));
    cut_right(&rest, 1);
    put_bar(cut_left(&rest, WIDEST_BAR), STYLE_COOL, probe_result_bar(offer->latest, row));
}

static const char *outcome_of(const struct probe_result *result)
{
    if (result->failed)
        return result->cancelled ? "cancelled" : "failed";
    return result->trusted ? "done" : "not trusted";
}

static void closing_words(const struct probe_result *result, char *text, size_t size)
{
    const char *ending = result->failed ? result->error.text : result->verdict;
    text_copy(text, size, result->finished ? ending : result->plan);
    for (size_t i = 0; result->finished && i < result->warning_count; i++)
        if (strstr(text, result->warnings[i]) == NULL)
            text_append(text, size, " Warning: %s.", result->warnings[i]);
    for (size_t i = 0; result->finished && i < result->row_count; i++)
        if (result->rows[i].skipped && strstr(text, result->rows[i].note) == NULL)
            text_append(text, size, " Skipped: %s.", result->rows[i].note);
}

static void draw_before(struct area *area, const struct probe_result *previous)
{
    char words[2048];
    if (previous == NULL || previous->row_count == 0)
        return;
    text_format(words, sizeof words, "Before, at %s on %s: %s",
                timestamp_clock(previous->rows[0].time).text, previous->target, previous->verdict);
    struct area lines =
        cut_bottom(area, MIN(paragraph_height(words, area->width), area->height / 4));
    draw_paragraph(&lines, STYLE_DIM, words);
}

void probe_result_draw(const struct shown *shown, struct area area, const struct probe_offer *offer,
                       struct cursor *rows)
{
    const struct probe_result *result = offer->latest;
    char words[2048];
    closing_words(result, words, sizeof words);
    draw_rule(&area, "%s: %s; on %s", offer->about.name,
              result->finished ? outcome_of(result) : result->activity, result->target);
    draw_before(&area, offer->previous);
    const int room = area.height < 4 ? area.height : area.height / 2;
    struct area closing = cut_bottom(&area, MIN(paragraph_height(words, area.width), room));
    draw_paragraph(&closing, result->failed || !result->trusted ? STYLE_ALARM : STYLE_PLAIN, words);
    if (result->histogram.count > 0)
        histogram_draw(cut_bottom(&area, area.height - (int)result->row_count - 1),
                       &result->histogram);
    struct listing *listing =
        &(struct listing){.speeds = shown->choices->human ? SPEED_SCALED : SPEED_IN_KB};
    probe_result_listing(result, listing);
    const struct phrase title = probe_result_bar_title(result);
    const int bar_width = MAX(BAR_WIDTH, (int)strlen(title.text) + 2);
    if (listing->count > 0)
        grid_draw(area, &(struct grid){.listing = listing,
                                       .cursor = rows,
                                       .hides_choice = true,
                                       .suffix = draw_beside,
                                       .context = offer,
                                       .suffix_title = offer->previous != NULL ? NULL : title.text,
                                       .suffix_width =
                                           offer->previous != NULL ? CHANGE_WIDTH : bar_width});
    listing_free(listing);
}
