/* Figures that add up, side by side or on top of one another. Without many colours each is drawn
 * with its letter. */
#pragma once

#include "ui/term/canvas.h"

struct layer {
    const char *name;
    enum style style;
    char letter;
};

struct stack {
    const struct layer *layers;
    size_t count;
};

/* The whole line stands for `full`. Each part begins with its letter. */
void stack_draw_bar(struct area line, struct stack stack, const double *values, double full,
                    bool chosen);
/* One column, from the bottom, whose height stands for `full`. */
void stack_draw_column(struct area column, struct stack stack, const double *values, double full,
                       bool as_letters);
/* Names the layers whose values are above 0, the largest first, as far as the line goes. */
void stack_draw_legend(struct area *line, struct stack stack, const double *values);
