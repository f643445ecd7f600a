#include "ui/widgets/stack.h"

static double sum_of(struct stack stack, const double *values)
{
    double sum = 0;
    for (size_t i = 0; i < stack.count; i++)
        sum += or_zero(values[i]);
    return sum;
}

/* The layer that has most of the stretch between two heights. */
static size_t layer_between(struct stack stack, const double *values, double from, double to)
{
    size_t best = 0;
    double most = 0;
    double bottom = 0;
    for (size_t i = 0; i < stack.count; i++) {
        const double top = bottom + or_zero(values[i]);
        const double share = MIN(top, to) - MAX(bottom, from);
        if (share > most) {
            most = share;
            best = i;
        }
        bottom = top;
    }
    return best;
}

static void put_letter(struct area *line, const struct layer *layer, bool chosen)
{
    put_text(line, style_if_chosen(layer->style, chosen), (char[]){layer->letter, '\0'});
}

void stack_draw_bar(struct area line, struct stack stack, const double *values, double full,
                    bool chosen)
{
    const double sum = sum_of(stack, values);
    if (!(sum > 0) || line.width <= 0)
        return;
    const int cells = (int)CLAMP(rounded(sum / full * line.width), 1, line.width);
    size_t before = SIZE_MAX;
    for (int i = 0; i < cells; i++) {
        const size_t at = layer_between(stack, values, sum * i / cells, sum * (i + 1) / cells);
        if (at == before && canvas_has_shades())
            put_glyphs(&line, style_if_chosen(stack.layers[at].style, chosen), GLYPH_BAR, 1);
        else
            put_letter(&line, &stack.layers[at], chosen);
        before = at;
    }
}

void stack_draw_column(struct area column, struct stack stack, const double *values, double full,
                       bool as_letters)
{
    const double sum = sum_of(stack, values);
    const double per_cell = full / MAX(column.height, 1);
    for (int i = 0; column.height > 0 && i * per_cell < sum; i++) {
        struct area cell = cut_bottom(&column, 1);
        const struct layer *layer =
            &stack.layers[layer_between(stack, values, i * per_cell, (i + 1) * per_cell)];
        const int eighths = (int)rounded(min_known(sum / per_cell - i, 1) * 8);
        if (canvas_has_shades() && !as_letters && (eighths > 0 || i == 0))
            put_level(&cell, layer->style, eighths);
        else if (eighths >= 4 || i == 0)
            put_letter(&cell, layer, false);
    }
}

void stack_draw_legend(struct area *line, struct stack stack, const double *values)
{
    for (uint64_t named = 0;;) {
        size_t best = stack.count;
        for (size_t i = 0; i < stack.count; i++)
            if ((named >> i & 1) == 0 && values[i] > (best < stack.count ? values[best] : 0))
                best = i;
        if (best == stack.count || shown_width(stack.layers[best].name) + 4 > line->width)
            return;
        named |= UINT64_C(1) << best;
        const struct layer *layer = &stack.layers[best];
        put_format(line, layer->style, " %c", layer->letter);
        put_glyphs(line, layer->style, GLYPH_BAR, canvas_has_shades());
        put_format(line, STYLE_PLAIN, "%s%s ", canvas_has_shades() ? "" : "=", layer->name);
    }
}
