#include "ui/panes/wait_graph.h"

#include "model/tables/waits.h"
#include "ui/panes/time_axis.h"
#include "ui/state/series.h"
#include "ui/widgets/plot.h"
#include "util/text.h"

struct stack wait_stack(void)
{
    // clang-format off
    static const struct {
        char letter;
        enum style style;
    } looks[WAIT_CLASSES] = {
        [WAIT_CPU] = {'c', STYLE_CALM},          [WAIT_CPU_QUEUE] = {'q', STYLE_LIME},
        [WAIT_READ] = {'r', STYLE_READ},         [WAIT_WRITE] = {'w', STYLE_WRITE},
        [WAIT_PAGE_FAULT] = {'p', STYLE_SKY},    [WAIT_SWAP] = {'x', STYLE_MAGENTA},
        [WAIT_SYNC] = {'s', STYLE_WARM},         [WAIT_JOURNAL] = {'j', STYLE_BROWN},
        [WAIT_METADATA] = {'m', STYLE_TEAL},     [WAIT_DIRTY_LIMIT] = {'d', STYLE_SALMON},
        [WAIT_IO_LIMIT] = {'i', STYLE_PINK},     [WAIT_REQUEST_QUEUE] = {'u', STYLE_OLIVE},
        [WAIT_ASYNC] = {'a', STYLE_COOL},        [WAIT_LOCK] = {'L', STYLE_HOT},
        [WAIT_FROZEN] = {'f', STYLE_ICE},        [WAIT_REMOTE] = {'n', STYLE_INDIGO},
        [WAIT_OTHER] = {'.', STYLE_FRAME},       [WAIT_UNKNOWN] = {'?', STYLE_DIM},
    };
    // clang-format on
    static struct layer layers[WAIT_CLASSES];
    for (size_t i = 0; i < WAIT_CLASSES; i++) {
        layers[i] = (struct layer){wait_class_words[i], looks[i].style, looks[i].letter};
        if (looks[i].letter == 0)
            layers[i] = (struct layer){wait_class_words[i], STYLE_PLAIN, wait_class_words[i][0]};
    }
    return (struct stack){layers, WAIT_CLASSES};
}

/* Returns their sum: unknown for a sample without waits, and PLOT_GAP where time is missing. */
static double read_point(const struct series *series, size_t at, double threads[WAIT_CLASSES])
{
    double sum = 0;
    for (size_t kind = 0; kind < WAIT_CLASSES; kind++) {
        threads[kind] = series->values[kind * series->points + at];
        sum += threads[kind];
    }
    return sum < 0 ? PLOT_GAP : sum;
}

void wait_graph_draw(const struct shown *shown, struct area area)
{
    const enum span span = shown->choices->span;
    const bool ignores_selection =
        span != SPAN_MINUTE && selection_narrows(&shown->choices->selection);
    char title[64] = "waiting threads";
    if (span != SPAN_MINUTE)
        text_append(title, sizeof title, "%s, the %s's worst",
                    ignores_selection ? " of all devices" : "", span_words[span]);
    struct box box = draw_box(area, title);
    const struct area scale = cut_left(&box.inside, SCALE_WIDTH);
    const struct area letters = cut_right(&box.inside, 1);
    struct series series = series_read_waits(shown, (size_t)box.inside.width);
    double threads[WAIT_CLASSES] = {0};
    double all[WAIT_CLASSES] = {0};
    double peak = 0;
    for (size_t at = 0; at < series.points; at++) {
        peak = max_known(peak, read_point(&series, at, threads));
        for (size_t kind = 0; kind < WAIT_CLASSES; kind++)
            all[kind] += max_known(threads[kind], 0);
    }
    const double full = plot_draw_scale(scale, peak);
    stack_draw_legend(&box.top, wait_stack(), all);
    cut_left(&box.bottom, SCALE_WIDTH);
    time_axis_draw(shown, cut_left(&box.bottom, box.inside.width), series.ends_ns, "total");
    for (size_t at = 0; at < series.points; at++) {
        struct area column = cut_left(&box.inside, 1);
        const double sum = read_point(&series, at, threads);
        if (sum > 0)
            stack_draw_column(column, wait_stack(), threads, full, false);
        struct area bottom = cut_bottom(&column, 1);
        if (sum == 0)
            put_text(&bottom, STYLE_FRAME, "_");
        else if (sum == PLOT_GAP)
            put_glyphs(&bottom, STYLE_DIM, GLYPH_GAP, 1);
    }
    if (canvas_has_shades())
        stack_draw_column(letters, wait_stack(), threads, full, true);
    series_free(&series);
}
