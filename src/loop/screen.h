/* The screen's part in a loop: keys, signals and when to draw. It serves both live and replay. */
#pragma once

#include "options.h"
#include "ui/ui.h"
#include "util/poller.h"

struct screen {
    struct ui *ui;
    struct ui_settings settings;
    struct column_list columns;
    /* Carries out every request but quitting. */
    void (*carry_out)(void *context, const struct request *request);
    void *context;
    bool dirty, quit;
    int64_t drawn_ns;
};

/* Checks the options; nothing is drawn yet. */
bool screen_prepare(struct screen *screen, const struct options *options, struct error *error);
bool screen_open(struct screen *screen, const struct ui_data *data, struct error *error);
/* Before each wait: handles signals, draws if it should and can, and says what it waits for. */
void screen_turn(struct screen *screen, struct poller *poller);
void screen_close(struct screen *screen);
