/* The parts of the Probes view. */
#pragma once

#include "ui/view.h"

/* probe_form.c */

/* A zeroed one leaves every choice to the probe. */
struct probe_form {
    struct probe_choices choices;
    const struct probe_offer *offer; /* for which it is being edited */
    size_t field;
};

void probe_form_draw(const struct ui *ui, const struct probe_form *form,
                     const struct probe_offer *offer, struct area line);
/* Asks for each field that the probe takes. The form must begin the state of the view at hand. */
void probe_form_edit(struct ui *ui, struct probe_form *form, const struct probe_offer *offer);

/* probe_result_pane.c: for an offer that has a result. `rows` may be NULL. */
void probe_result_draw(struct ui *ui, struct area area, const struct probe_offer *offer,
                       struct cursor *rows);
