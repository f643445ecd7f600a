#include <stdlib.h>

#include "model/tables/files.h"
#include "ui/term/terminal.h"
#include "ui/view.h"
#include "util/text.h"

struct ui *ui_open(struct ui_choices *choices, const struct ui_data *data, struct error *error)
{
    if (!terminal_open(error)) {
        terminal_close();
        return NULL;
    }
    canvas_set_theme(choices->theme);
    struct ui *ui = memory_new(1, sizeof *ui);
    ui->data = data;
    ui->choices = choices;
    ui->place.view = choices->view;
    for (size_t i = 0; i < view_count; i++)
        ui->states[i] = memory_new(1, MAX(views[i]->state_size, 1));
    return ui;
}

void ui_close(struct ui *ui)
{
    if (ui == NULL)
        return;
    terminal_close();
    canvas_free();
    for (size_t i = 0; i < view_count; i++)
        free(ui->states[i]);
    prompt_free(&ui->prompt);
    listing_free(&ui->devices);
    listing_free(&ui->scratch);
    frame_free(&ui->frame);
    frame_free(&ui->events);
    moment_play_on(ui);
    free(ui);
}

static void draw_view(struct ui *ui, struct area area)
{
    const struct view *view = views[ui->place.view];
    const struct view_filter filter = ui_filter(ui);
    ui->needs = view_needs(view, &filter) | view->draw(ui, ui->states[ui->place.view], area);
}

static void draw_middle(struct ui *ui, struct area area)
{
    static const struct hint of_why[] = {{ACTION_BACK, "back"}, {ACTION_TRACE, "trace"}, {0}};
    switch (ui->over) {
    case OVER_HELP:
        help_pane_draw(ui, area);
        break;
    case OVER_WHY:
        why_pane_draw(ui, area);
        ui->hints = of_why;
        ui->needs = inquiry_needs();
        break;
    case OVER_COLUMNS:
        draw_view(ui, cut_top(&area, CLAMP(area.height / 3, 5, 10)));
        column_chooser_draw(ui, area);
        break;
    default:
        draw_view(ui, area);
    }
}

void ui_draw(struct ui *ui)
{
    struct area area = ui->screen = canvas_begin();
    moment_load(ui);
    ui->drawn_view = ui->place.view;
    ui->drawn_over = ui->over;
    ui->hints = NULL;
    ui->hides_graphs = false;
    const struct footer footer = status_cut_footer(ui, &area);
    /* On a screen of a line or two, the table comes first. */
    if (area.height > 2)
        status_draw_header(ui, &area);
    draw_middle(ui, area);
    status_draw_footer(ui, footer);
    canvas_end();
}

struct view_filter ui_filter(const struct ui *ui)
{
    const struct ui_choices *choices = ui->choices;
    const struct subject_name *opened = &ui->place.opened;
    const bool shows_members =
        opened->kind == SUBJECT_PROCESS ||
        (opened->kind == SUBJECT_CGROUP && choices->grouping == GROUP_BY_CGROUP);
    return (struct view_filter){&choices->selection,
                                .idle_too = choices->idle_too,
                                .on_screen = true,
                                .traced = frame_traces_users(&ui->frame),
                                .threads = choices->threads,
                                .grouping = shows_members ? GROUP_BY_NOTHING : choices->grouping,
                                .cgroup = opened->kind == SUBJECT_CGROUP ? opened->name : NULL};
}

struct listing *ui_listing(struct ui *ui, const struct schema *schema, const char *keys)
{
    ui->scratch.indented = NULL;
    ui->scratch.speeds = ui->choices->human ? SPEED_SCALED : SPEED_IN_KB;
    ui->scratch.count = ui->scratch.columns.count = 0;
    columns_pick(&ui->scratch.columns, schema, keys);
    return &ui->scratch;
}

const char *ui_speed_unit(const struct ui *ui)
{
    return ui->choices->human ? "B/s" : "kB/s";
}

bool ui_selects_nothing(const struct ui *ui)
{
    for (size_t i = 0; i < disk_count(&ui->frame); i++) {
        const struct disk_row *row = disk_at(&ui->frame, i);
        if (row->type != TYPE_TOTAL && selection_covers(&ui->choices->selection, row))
            return false;
    }
    return selection_narrows(&ui->choices->selection);
}

bool ui_concerns(const struct ui *ui, const char *found_on, const char *device)
{
    if (text_equal(device, "total") || text_equal(found_on, "total") ||
        text_equal(found_on, device))
        return true;
    return frame_is_over(&ui->frame, device, found_on) ||
           frame_is_over(&ui->frame, found_on, device);
}

bool request_set(struct request *request, enum request_kind kind, int number, const char *text)
{
    request->kind = kind;
    request->number = number;
    text_copy(request->text, sizeof request->text, text);
    return true;
}

/* The panes and the verdict need all that `dmon why` does. In every view, so that a paused screen
 * has them too. */
uint64_t ui_needs(const struct ui *ui)
{
    const uint64_t of_panes = (inquiry_needs() & ~(uint64_t)NEED_WAITS) | NEED_ROUGH_WAITS;
    const uint64_t of_trail = ui_opened_pid(ui) != 0 ? table_need(&open_file_schema) : 0;
    return ui->needs | of_trail | ui->lasting_needs | UI_CONSTANT_NEEDS |
           (ui->choices->no_panes ? 0 : of_panes);
}

int32_t ui_opened_pid(const struct ui *ui)
{
    const struct place *place = &ui->place;
    for (size_t i = ui->trail_length; i > 0 && place->opened.kind != SUBJECT_PROCESS;)
        place = &ui->trail[--i];
    return place->opened.kind == SUBJECT_PROCESS ? place->opened.pid : 0;
}

bool ui_is_paused(const struct ui *ui)
{
    return ui->paused;
}

void ui_say(struct ui *ui, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(ui->message, sizeof ui->message, pattern, arguments);
    va_end(arguments);
}

void ui_offer_target(struct ui *ui, const char *target)
{
    text_copy(ui->probe_target, sizeof ui->probe_target, target);
}
