/* The log is one table, so it spells two others as text, in lists joined by "; ". Its column `top`
 * has shares, as "NAME[PID] r=KIB_S w=KIB_S", and its column `note` has events, as "KIND: TEXT". */
#pragma once

#include "model/frame.h"

/* Sets `note`, and with `with_top` also `top`. */
void log_texts_spell(struct frame *frame, bool with_top);
/* Fills the shares and the events, and with `with_processes` lists the processes that `top` names.
 */
void log_texts_parse(struct frame *frame, bool with_processes);
