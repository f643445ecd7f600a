#include "ui/panes/cache_curve.h"

#include "model/tables/curve.h"
#include "ui/widgets/plot.h"
#include "util/text.h"

enum { WIDEST_PLOT = 2 * CURVE_POINTS, LEAST_WORDS_WIDTH = 42 };

/* Today's size is marked under its column, or at the edge that it lies beyond. */
static void draw_axis(struct area line, const struct curve_row *curve, double last_bytes)
{
    char today[48];
    const struct phrase last = say_size(last_bytes);
    const struct phrase size = say_size(curve->cache_bytes);
    if (!(curve->cache_bytes <= last_bytes)) {
        text_format(today, sizeof today, "  today %s >",
                    known(curve->cache_bytes) ? size.text : "-");
        put_text(&line, STYLE_PLAIN, "0");
        put_spaces(&line, STYLE_PLAIN,
                   line.width - shown_width(last.text) - shown_width(today) - 3);
        put_format(&line, STYLE_PLAIN, "to %s", last.text);
        put_text(&line, STYLE_BOLD, today);
        return;
    }
    const int at = MIN((int)(curve->cache_bytes / last_bytes * line.width), line.width - 1);
    const bool words_first = at > line.width / 2;
    text_format(today, sizeof today, words_first ? "today %s ^" : "^ today %s", size.text);
    const int before = words_first ? at + 1 - shown_width(today) : at;
    put_text(&line, STYLE_PLAIN, before > 1 ? "0" : "");
    put_spaces(&line, STYLE_PLAIN, before - (before > 1));
    put_text(&line, STYLE_BOLD, today);
    if (line.width > shown_width(last.text)) {
        put_spaces(&line, STYLE_PLAIN, line.width - shown_width(last.text));
        put_text(&line, STYLE_PLAIN, last.text);
    }
}

static void draw_plot(struct area area, const struct curve_row *curve, const double *hits,
                      size_t count)
{
    double values[WIDEST_PLOT];
    const double last_bytes = curve->step_bytes * (double)count;
    struct area scale = cut_left(&area, SCALE_WIDTH);
    struct area axis = cut_bottom(&area, 1);
    const size_t width = (size_t)CLAMP(area.width, 0, WIDEST_PLOT);
    cut_bottom(&scale, 1);
    struct area bottom = cut_bottom(&scale, scale.height > 1);
    draw_line(&scale, STYLE_DIM, "100%%");
    draw_line(&bottom, STYLE_DIM, "  0%%");
    for (size_t i = 0; i < width; i++)
        values[i] = hits[((i + 1) * count - 1) / width];
    const size_t owned = (size_t)(min_known(1, curve->cache_bytes / last_bytes) * (double)width);
    plot_draw_bars(cut_left(&area, (int)owned), values, owned, 100, STYLE_CALM);
    plot_draw_bars(area, values + owned, width - owned, 100, STYLE_COOL);
    draw_axis(cut_left(&axis, (int)width), curve, last_bytes);
}

void cache_curve_draw(const struct shown *shown, struct area area)
{
    const struct curve_row *curve = table_row(frame_table(&shown->frame, &curve_schema), 0);
    struct buf words = {0};
    double hits[CURVE_POINTS];
    const size_t count = curve_points(curve, hits);
    draw_rule(&area, "Hits that the recent reads would have, by the size of the cache");
    if (count > 0 && area.width > LEAST_WORDS_WIDTH + 3 * SCALE_WIDTH) {
        const int width = MIN(area.width - LEAST_WORDS_WIDTH, SCALE_WIDTH + WIDEST_PLOT);
        draw_plot(cut_left(&area, MIN(width, area.width * 3 / 5)), curve, hits, count);
        cut_left(&area, 1);
    }
    curve_explain(curve, &words);
    draw_paragraph(&area, STYLE_PLAIN, buf_text(&words));
    buf_free(&words);
}
