/* The lines of dmonrc, to and from the choices. */
#pragma once

#include "ui/state/choices.h"

struct dmonrc {
    struct ui_choices *choices;
    int64_t interval_ns; /* 0 if it is not set */
    char trouble[900];   /* with the file or some of its lines; or "" */
};

/* Takes the text apart. What must outlive a rewriting is added to `kept`, which may be NULL. */
void dmonrc_parse(struct dmonrc *settings, char *text, const char *path, struct buf *kept);
void dmonrc_spell(const struct dmonrc *settings, struct buf *out);
