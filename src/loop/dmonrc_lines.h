/* The lines of dmonrc, to and from the choices. */
#pragma once

#include "loop/dmonrc.h"

/* Takes the text apart. What must outlive a rewriting is added to `kept`, which may be NULL. */
void dmonrc_parse(struct dmonrc *settings, char *text, const char *path, struct buf *kept);
void dmonrc_spell(const struct dmonrc *settings, struct buf *out);
