/* The screen's part in a loop: keys, signals and when to draw. It serves both live and replay. */
#pragma once

#include "loop/dmonrc.h"
#include "options.h"
#include "ui/ui.h"
#include "util/poller.h"

struct screen {
    struct ui *ui;
    struct ui_choices choices;
    struct dmonrc saved;
    /* Carries out every request but quitting and saving. */
    void (*carry_out)(void *context, const struct request *request);
    void *context;
    bool is_new, dirty, quit;
    int64_t drawn_ns;
};

/* Reads dmonrc and checks the options; nothing is drawn yet. Close the screen in any case. */
bool screen_prepare(struct screen *screen, const struct options *options, struct error *error);
bool screen_open(struct screen *screen, const struct ui_data *data, struct error *error);
/* Before each wait: handles signals, draws if it should and can, and says what it waits for. */
void screen_turn(struct screen *screen, struct poller *poller);
/* The answer to REQUEST_GO_TO. */
bool screen_parse_time(const char *text, struct moment *moment, struct error *error);
void screen_close(struct screen *screen);
