/* The last lines, under every view. */
#pragma once

#include "ui/state/places.h"
#include "ui/state/shown.h"
#include "ui/widgets/prompt.h"

struct footer {
    const struct prompt *prompt;
    enum over over;
    struct area trouble, verdict, timeline, keys; /* the verdict is not drawn here */
    /* The view sets these as it draws: */
    const struct hint *hints;
    bool hides_graphs;
};

/* Takes its lines from the area. */
void footer_cut(struct footer *footer, const struct shown *shown, struct area *area,
                enum over over);
/* After the view, since a long message covers a part of it. */
void footer_draw(struct footer *footer, const struct shown *shown);
