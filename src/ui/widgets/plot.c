#include "ui/widgets/plot.h"

#include <stdlib.h>

#include "util/memory.h"
#include "util/text.h"

/* So many of a line's points may be spikes, if they are so far above the rest. */
enum { SPIKES = 2, POINTS_PER_FURTHER_SPIKE = 60, MOST_SPIKES = 12, ROWS_PER_TICK = 2 };
#define SPIKE_FACTOR 4.0

struct scale {
    double bottom, top;
    bool is_logarithmic;
};

struct range {
    double least, usual, peak; /* of the values above 0; `usual` is the peak without the spikes */
};

static void widen_range(struct range *range, const double *values, size_t count)
{
    double largest[MOST_SPIKES + 1] = {0};
    const size_t spikes = MIN(SPIKES + count / POINTS_PER_FURTHER_SPIKE, MOST_SPIKES);
    for (size_t i = 0; i < count; i++) {
        if (values[i] >= 0)
            range->peak = max_known(range->peak, values[i]);
        if (values[i] > 0)
            range->least = min_known(range->least, values[i]);
        size_t at = spikes;
        if (!(values[i] > largest[at]))
            continue;
        for (; at > 0 && values[i] > largest[at - 1]; at--)
            largest[at] = largest[at - 1];
        largest[at] = values[i];
    }
    range->usual = max_known(range->usual, largest[spikes]);
}

static double power_below(double value, double base)
{
    double power = 1;
    while (power * base <= value)
        power *= base;
    while (power > value)
        power /= base;
    return power;
}

/* One whose half and quarters read well too. */
static double round_above(double value, enum unit unit)
{
    static const double steps[] = {1, 2, 3, 4, 6, 8, 10};
    const double prefix = unit == UNIT_KIB_S ? power_below(value, 1024) : 1;
    const double decade = prefix * power_below(value / prefix, 10);
    size_t step = 0;
    while (step + 1 < COUNT_OF(steps) && steps[step] * decade < value)
        step++;
    const double top = steps[step] * decade;
    return unit == UNIT_KIB_S && top >= 1000 * prefix ? 1024 * prefix : top;
}

static struct scale scale_for(struct range range, enum unit unit)
{
    const bool has_spikes = range.usual > 0 && range.peak > SPIKE_FACTOR * range.usual;
    const double highest = CLAMP(has_spikes ? 1.5 * range.usual : or_zero(range.peak), 0, 1e18);
    if (unit != UNIT_MS)
        return (struct scale){0, round_above(max_known(highest, unit == UNIT_KIB_S ? 4 : 2), unit),
                              false};
    if (!known(range.least))
        return (struct scale){0.1, 10, true};
    const double bottom = power_below(CLAMP(range.least, 0.001, 1e18), 10);
    return (struct scale){bottom, 10 * power_below(CLAMP(range.peak, bottom, 1e18), 10), true};
}

/* From 0 at the bottom; above `dots` - 1 if it is off the scale. */
static int height_of(const struct scale *scale, double value, int dots)
{
    double share = value / scale->top;
    if (scale->is_logarithmic)
        share =
            doublings(max_known(value / scale->bottom, 1)) / doublings(scale->top / scale->bottom);
    if (share > 1.0001)
        return dots;
    /* The lowest dots are for nothing at all. */
    return MAX((int)rounded(share * (dots - 1)), value > 0 && !scale->is_logarithmic);
}

static struct phrase say_tick(double value, enum unit unit)
{
    struct phrase tick = {""};
    if (unit == UNIT_KIB_S)
        return say_size(value * 1024);
    if (unit == UNIT_MS && value < 0.9)
        text_format(tick.text, sizeof tick.text, "%.0fus", value * 1000);
    else if (unit == UNIT_MS && value < 900)
        text_format(tick.text, sizeof tick.text, "%.0fms", value);
    else if (unit == UNIT_MS)
        text_format(tick.text, sizeof tick.text, "%.0fs", value / 1000);
    else if (value >= 1000)
        format_to_fit(tick.text, value, 0, value >= 1e4 ? 4 : 5, 1000);
    else
        text_format(tick.text, sizeof tick.text, "%g%s", value, unit == UNIT_PERCENT ? "%" : "");
    return tick;
}

static int row_of(struct area area, int height)
{
    return area.y + area.height - 1 - MIN(height / DOTS_UP, area.height - 1);
}

static void draw_tick(struct area area, const struct scale *scale, double value, enum unit unit)
{
    struct area line = {row_of(area, height_of(scale, value, area.height * DOTS_UP)), area.x, 1,
                        area.width};
    struct area mark = cut_right(&line, 1);
    area_clear(line);
    put_right(&line, STYLE_DIM, say_tick(value, unit).text);
    put_glyphs(&mark, STYLE_FRAME, GLYPH_TICK, 1);
}

static void draw_scale(struct area area, const struct scale *scale, enum unit unit)
{
    for (struct area rest = area; rest.height > 0;) {
        struct area line = cut_top(&rest, 1);
        struct area side = cut_right(&line, 1);
        put_glyphs(&side, STYLE_FRAME, GLYPH_SIDE, 1);
    }
    int parts = area.height > 4 * ROWS_PER_TICK ? 4 : 2;
    if (scale->is_logarithmic)
        parts = (int)rounded(doublings(scale->top / scale->bottom) / doublings(10));
    double value = scale->bottom;
    for (int i = 0; i <= parts; i++) {
        if (i == 0 || i == parts || area.height > parts)
            draw_tick(area, scale, value, unit);
        value = scale->is_logarithmic ? value * 10 : scale->top * (i + 1) / parts;
    }
}

struct dotted_cell {
    uint8_t dots, style;
    bool overflows;
};

static void set_dots(struct dotted_cell *column, int half, int from, int to, enum style style)
{
    for (int dot = MIN(from, to); dot <= MAX(from, to); dot++) {
        column[dot / DOTS_UP].dots |= (uint8_t)(1 << (half * DOTS_UP + dot % DOTS_UP));
        column[dot / DOTS_UP].style = (uint8_t)style;
    }
}

/* `cells` has a column after another, each from the bottom. Returns the last height, or -1. */
static int trace(struct dotted_cell *cells, int rows, const struct line *line, size_t points,
                 const struct scale *scale)
{
    const int dots = rows * DOTS_UP;
    int before = -1;
    int last = -1;
    for (size_t i = 0; i < points; i++) {
        struct dotted_cell *column = &cells[i / DOTS_ACROSS * (size_t)rows];
        if (!(line->values[i] >= 0)) {
            before = -1;
            continue;
        }
        const int height = height_of(scale, line->values[i], dots);
        last = MIN(height, dots - 1);
        const int from = before < 0 ? last : before + (last > before) - (last < before);
        const bool is_idle = line->values[i] == 0 && from == 0;
        /* A line at rest does not hide another. */
        if (!is_idle || column[0].dots == 0 || column[0].style == STYLE_FRAME)
            set_dots(column, (int)(i % DOTS_ACROSS), from, last,
                     is_idle ? STYLE_FRAME : line->style);
        column[rows - 1].overflows |= height == dots;
        before = last;
    }
    return last;
}

static void draw_column(struct area column, const struct dotted_cell *cells, bool has_gap)
{
    for (const struct dotted_cell *cell = cells; column.height > 0; cell++) {
        struct area place = cut_bottom(&column, 1);
        if (cell->overflows)
            put_glyphs(&place, cell->style, GLYPH_UP, 1);
        else if (has_gap)
            put_glyphs(&place, STYLE_DIM, GLYPH_GAP, 1);
        else if (cell->dots != 0)
            put_dots(&place, cell->style, cell->dots);
    }
}

static void draw_letter(struct area letters, size_t index, const struct line *line, int height)
{
    struct area place = {row_of(letters, height), letters.x, 1, letters.width};
    cut_left(&place, (int)index);
    if (height >= 0)
        put_text(&place, line->style, (char[]){line->letter, '\0'});
}

double plot_draw(struct area scale, struct area dots, struct area letters, const struct plot *plot)
{
    struct range range = {UNKNOWN, 0, UNKNOWN};
    for (size_t i = 0; i < plot->line_count; i++)
        widen_range(&range, plot->lines[i].values, plot->points);
    if (dots.height <= 0 || plot->points == 0)
        return range.peak;
    const struct scale chosen = scale_for(range, plot->unit);
    const size_t columns = plot->points / DOTS_ACROSS;
    struct dotted_cell *cells = memory_new(columns * (size_t)dots.height, sizeof *cells);
    draw_scale(scale, &chosen, plot->unit);
    /* The first line is drawn last, and so gives its colour to a cell that it shares. */
    for (size_t i = plot->line_count; i-- > 0;)
        draw_letter(letters, i, &plot->lines[i],
                    trace(cells, dots.height, &plot->lines[i], plot->points, &chosen));
    for (size_t i = 0; i < columns; i++) {
        const double *values = plot->lines[0].values;
        draw_column(cut_left(&dots, 1), &cells[i * (size_t)dots.height],
                    values[i * DOTS_ACROSS] == PLOT_GAP || values[i * DOTS_ACROSS + 1] == PLOT_GAP);
    }
    free(cells);
    return range.peak;
}

double plot_draw_scale(struct area area, double peak)
{
    /* Rounding makes one thread 1.001, which is not worth twice the scale. */
    const struct scale scale = {0, round_above(CLAMP(peak * 0.98, 1, 1e18), UNIT_MEAN), false};
    if (area.height > 0)
        draw_scale(area, &scale, UNIT_MEAN);
    return scale.top;
}

void plot_draw_bars(struct area area, const double *values, size_t count, double top,
                    enum style style)
{
    for (size_t i = 0; i < count && area.width > 0; i++) {
        struct area column = cut_left(&area, 1);
        const double share = min_known(or_zero(values[i] / top), 1);
        int eighths = share > 0 ? (int)max_known(1, rounded(share * 8 * column.height)) : 0;
        struct area cell = cut_bottom(&column, 1);
        if (values[i] == 0)
            put_text(&cell, STYLE_FRAME, "_");
        for (; cell.height > 0 && eighths > 0; cell = cut_bottom(&column, 1), eighths -= 8)
            put_level(&cell, style, eighths);
    }
}
