/* Which moment the screen shows. */
#include "ui/view.h"

void moment_load(struct ui *ui)
{
    ui->history = ui->paused ? &ui->frozen : ui->data->history;
    ui->trends = ui->paused ? &ui->frozen_trends : ui->data->trends;
    if (!ui->paused)
        ui->number = ui->history->end - (ui->history->end > 0);
    history_load(ui->history, ui->number, &ui->frame);
}

void moment_play_on(struct ui *ui)
{
    ui->paused = false;
    history_clear(&ui->frozen);
    trends_clear(&ui->frozen_trends);
}

static void freeze(struct ui *ui)
{
    moment_play_on(ui);
    history_copy(&ui->frozen, ui->data->history);
    trends_copy(&ui->frozen_trends, ui->data->trends);
    ui->paused_at = ui->frozen.end - 1;
    ui->paused = true;
}

static void step(struct ui *ui, int samples)
{
    if (!ui->paused || (samples > 0 && ui->number == ui->paused_at))
        freeze(ui);
    if (samples < 0 && ui->number == ui->frozen.first)
        ui_say(ui, "The history begins here; a log reaches further back.");
    const int64_t wanted = (int64_t)ui->number + samples;
    ui->number = (uint64_t)CLAMP(wanted, (int64_t)ui->frozen.first, (int64_t)ui->paused_at);
}

void moment_take(struct ui *ui, enum action action, struct request *request)
{
    const int samples = (action == ACTION_LATER) - (action == ACTION_EARLIER);
    if (ui_is_replay(ui))
        request_set(request, samples == 0 ? REQUEST_PLAY : REQUEST_STEP, samples, "");
    else if (samples == 0 && ui->paused)
        moment_play_on(ui);
    else
        step(ui, samples);
}

static bool holds(const struct history *history, int64_t ns)
{
    return history->slots[history->first % HISTORY_FRAMES].time.ns <= ns &&
           history->slots[(history->end - 1) % HISTORY_FRAMES].time.ns >= ns;
}

bool moment_pause_at(struct ui *ui, int64_t ns)
{
    if (!ui->paused || !holds(&ui->frozen, ns)) {
        if (!holds(ui->data->history, ns))
            return false;
        freeze(ui);
    }
    ui->number = ui->frozen.first;
    while (ui->number < ui->paused_at && ui->frozen.slots[ui->number % HISTORY_FRAMES].time.ns < ns)
        ui->number++;
    return true;
}
