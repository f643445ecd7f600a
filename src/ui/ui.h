/* The screen. It reads its data and changes none of it: what a key asks for comes back as a
 * request, which the loop carries out. */
#pragma once

#include "ui/state/choices.h"
#include "ui/state/data.h"
#include "why/inquiry.h"

/* The choices stay the caller's, and keys change them. */
struct ui *ui_open(struct ui_choices *choices, const struct ui_data *data, struct error *error);
void ui_draw(struct ui *ui);
/* Handles waiting keys up to the first that asks something of the loop. False when there are no
 * more. */
bool ui_next_request(struct ui *ui, struct request *request);
/* In every view: labels, since the filter matches them; the rest, since the history is stepped back
 * through, and a drive is not to be asked anew at each change of view. */
#define UI_CONSTANT_NEEDS (NEED_LABELS | NEED_MEMORY | NEED_NFS | NEED_SPACE | NEED_HEALTH)
/* What must be collected for the present picture. */
uint64_t ui_needs(const struct ui *ui);
/* The process whose files are shown, or that Esc leads back to; or 0. */
int32_t ui_opened_pid(const struct ui *ui);
/* Live. False if no history holds the time. */
bool ui_pause_at(struct ui *ui, int64_t ns);
/* Live: takes over samples from a recording, and pauses at the time. */
void ui_show_past(struct ui *ui, struct history *history, struct trends *trends, int64_t ns);
void ui_play_on(struct ui *ui);
bool ui_is_paused(const struct ui *ui);
/* Shows a line until the next key. */
void ui_say(struct ui *ui, const char *pattern, ...) PRINTF_LIKE(2, 3);
void ui_take_back(struct ui *ui, const char *message);
/* The same line, and if that key is Enter, it makes the request. */
void ui_offer(struct ui *ui, enum request_kind kind, const char *pattern, ...) PRINTF_LIKE(3, 4);
/* What `w` shows. The caller frees it. */
void ui_inquire(const struct ui *ui, struct inquiry *inquiry);
void ui_offer_target(struct ui *ui, const char *target);
void ui_choose_device(struct ui *ui, const char *device);
void ui_close(struct ui *ui);
