/* A probe's size, time, block, depth, jobs and mix. */
#pragma once

#include "model/probe_menu.h"
#include "ui/widgets/prompt.h"

/* A zeroed one leaves every choice to the probe. */
struct probe_form {
    struct probe_choices choices;
    /* While it is being edited: */
    const struct probe_offer *offer;
    struct prompt *prompt;
    size_t field;
};

void probe_form_draw(const struct probe_form *form, const struct probe_offer *offer,
                     struct area line);
/* Asks for each field that the probe takes. */
void probe_form_edit(struct probe_form *form, const struct probe_offer *offer,
                     struct prompt *prompt);
