/* What the views share on the screen. */
#pragma once

#include "ui/panes/leads.h"
#include "ui/ui.h"
#include "ui/widgets/grid.h"
#include "ui/widgets/line_editor.h"
#include "why/inquiry.h"

/* A view's table, with the row that is chosen. A zeroed one is ready. */
struct table_pane {
    bool has_moved; /* until then, the first or the busiest row is the chosen one */
    /* A fill sets the columns' own, and the view may change them. */
    uint8_t priorities[MAX_COLUMNS];
    const char *(*text)(const struct column *column, const void *row); /* as a grid's */
    struct grid_memory memory;
    struct cursor cursor;
};

typedef void prompt_answer(struct ui *ui, const char *text, struct request *request);
enum { KEPT_ANSWERS = 32, KEPT_PLACES = 16, KEPT_CAUSES = 4 };

struct prompt {
    const char *question; /* NULL if none is open */
    struct line_editor editor;
    char fallback[PATH_MAX];
    bool ends_pasted; /* so blanks at its ends are what the copy took along */
    prompt_answer *accept;
    struct {
        const char *question;
        char *text;
    } answers[KEPT_ANSWERS]; /* the latest first */
    int recalled;            /* or -1 */
};

/* Where the user is: a view, and what Enter has opened in it. */
struct place {
    size_t view;
    struct subject_name opened;
    struct cursor lead;
    bool has_paused; /* going there did, so going back plays on */
};

/* The causes that `w` would give, kept for a few seconds. */
struct verdict {
    int64_t time_ns; /* 0 to have them found anew */
    double seconds;
    size_t count;
    struct {
        enum kind kind;
        char device[DEVICE_NAME_MAX], text[400];
    } causes[KEPT_CAUSES];
};

/* What covers the view. */
enum over { OVER_NOTHING, OVER_HELP, OVER_WHY, OVER_COLUMNS };

struct ui {
    const struct ui_data *data;
    struct ui_choices *choices;
    struct place place, trail[KEPT_PLACES];
    size_t trail_length;
    void *states[MOST_VIEWS];
    struct table_pane panes[MOST_VIEWS];
    struct listing devices;
    size_t most_devices; /* that were listed lately; the panes stay below them */
    uint64_t most_devices_at;
    struct listing scratch; /* for a view's other tables, while it draws */
    struct leads leads;
    struct frame events; /* the rows of that view */
    struct prompt prompt;
    struct verdict verdict;
    char message[1024];
    enum over over;
    struct cursor over_cursor;
    bool shows_other_graphs;
    uint64_t lasting_needs; /* they stay when their view is left */
    char probe_target[PATH_MAX];

    /* What the last picture has left behind: */
    struct area screen, tabs[MOST_VIEWS], timeline_area;
    size_t drawn_view;
    enum over drawn_over;
    const struct hint *hints;
    uint64_t needs;
    bool hides_graphs;

    /* The moment shown: the present, or while paused a place in a copy of the past. */
    struct frame frame;
    uint64_t number;
    const struct history *history;
    const struct trends *trends;
    bool paused;
    struct history frozen;
    struct trends frozen_trends;
    uint64_t paused_at;
};

static inline bool ui_is_replay(const struct ui *ui)
{
    return ui->data->timeline != NULL;
}

static inline bool ui_shows_past(const struct ui *ui)
{
    return ui_is_replay(ui) || ui->paused;
}

/* It has lines to spare for what 80x24 goes without. */
static inline bool ui_is_tall(const struct ui *ui)
{
    return ui->screen.height >= 30;
}

static inline struct table_pane *ui_pane(struct ui *ui)
{
    return &ui->panes[ui->place.view];
}

static inline struct table_choices *ui_table_choices(const struct ui *ui)
{
    return &ui->choices->tables[ui->place.view];
}

/* Without an order or chosen columns. */
struct view_filter ui_filter(const struct ui *ui);
/* An empty listing with these columns. */
struct listing *ui_listing(struct ui *ui, const struct schema *schema, const char *keys);
/* "kB/s", or what stands for it. */
const char *ui_speed_unit(const struct ui *ui);
/* So no verdict can be given. Idle devices that are hidden count as selected. */
bool ui_selects_nothing(const struct ui *ui);
#define NOTHING_SELECTED "No device is selected, so there is no verdict; F clears a filter."
/* Whether a finding on the first device bears on the second. */
bool ui_concerns(const struct ui *ui, const char *found_on, const char *device);
bool request_set(struct request *request, enum request_kind kind, int number, const char *text);

/* moment.c */

void moment_load(struct ui *ui);
/* For Space, Left and Right. */
void moment_take(struct ui *ui, enum action action, struct request *request);
/* Live: pauses at the sample that holds the time. False if the history begins later. */
bool moment_pause_at(struct ui *ui, int64_t ns);
void moment_play_on(struct ui *ui);

/* places.c */

/* Forgets the way back. */
void places_show_view(struct ui *ui, size_t view);
/* Esc comes back from each of these. */
void places_visit(struct ui *ui, size_t view);
void places_open(struct ui *ui, enum subject_kind kind, const char *name, double pid);
/* False if there is no way back. */
bool places_go_back(struct ui *ui);

/* prompt.c */

/* An empty answer takes the fallback. */
void prompt_ask(struct ui *ui, const char *question, const char *fallback, prompt_answer *accept);
void prompt_take(struct ui *ui, struct input_event input, struct request *request);
void prompt_draw(const struct prompt *prompt, struct area line);
void prompt_free(struct prompt *prompt);

/* table_pane.c: each is for the table of the view at hand. */

/* Lists the view's rows in ui->scratch, under these columns unless the user has chosen others.
 * Returns the chosen row, which the column `key` tells from the others; or NULL. */
const void *table_pane_fill(struct ui *ui, const char *keys, const char *key);
/* The same from another frame than the one that is shown. */
const void *table_pane_fill_from(struct ui *ui, const struct frame *frame, const char *keys,
                                 const char *key);
/* Returns what its visible columns need. `style` may be NULL. */
uint64_t table_pane_draw(struct ui *ui, struct area area,
                         enum style (*style)(const struct column *column, const void *row));
/* After a fill: only these rows, whatever is selected. It takes its lines from the area. */
uint64_t table_pane_draw_some(struct ui *ui, struct area *area,
                              bool (*is_wanted)(const struct ui *ui, const void *row));
bool table_pane_take(struct ui *ui, struct input_event input);

/* device_list.c: the table of devices, which several views show. */

/* Arranges the shown frame's rows, and returns the chosen one or NULL. */
const struct disk_row *device_list_fill(struct ui *ui);
int device_list_height(const struct ui *ui);
/* Returns what its visible columns need. */
uint64_t device_list_draw(struct ui *ui, struct area area);
/* Only that row, whether or not it is selected. It takes its lines from the area. */
uint64_t device_list_draw_one(struct ui *ui, struct area *area, const struct disk_row *row);
/* For the keys that change its rows and columns, which work in other views too. */
bool device_list_take(struct ui *ui, struct input_event input);
/* The same, and those that choose a row or an order. */
bool device_list_take_all(struct ui *ui, struct input_event input);
/* On a tall screen, takes room from the bottom for the graphs of a device; NULL for the chosen one.
 */
void device_list_draw_strip(struct ui *ui, struct area *area, const char *device);

/* device_columns.c: gstat's, and more as the width allows and the moment calls for. */
void device_columns_choose(const struct ui *ui, struct listing *devices, uint8_t *priorities);
const char *device_columns_group(const struct column *column);

/* status_lines.c: what stands around every view. Each takes its lines from the area. */

struct footer {
    struct area trouble, verdict, timeline, keys;
};

void status_draw_header(struct ui *ui, struct area *area);
void status_draw_cache_line(const struct ui *ui, struct area *area);
struct footer status_cut_footer(const struct ui *ui, struct area *area);
/* After the view, since a long message covers a part of it. */
void status_draw_footer(struct ui *ui, struct footer footer);

/* replay_timeline.c */
void replay_timeline_draw(struct ui *ui, struct area area);

/* verdict_line.c */
void verdict_line_draw(struct ui *ui, struct area line);

/* why_pane.c */

/* On the last seconds before the moment shown. In the past, it learns how the devices behave from
 * so many samples before those. */
void why_inquire(const struct ui *ui, struct inquiry *inquiry, uint64_t most_learnt);
void why_pane_draw(const struct ui *ui, struct area area);

/* help_pane.c */
void help_pane_draw(struct ui *ui, struct area area);

/* column_chooser.c */
void column_chooser_open(struct ui *ui);
void column_chooser_draw(struct ui *ui, struct area area);
bool column_chooser_take(struct ui *ui, struct input_event input);

/* cache_curve.c: for a frame that has a row of the curve. */
void cache_curve_draw(const struct ui *ui, struct area area);

/* device_facts.c: takes what it needs from the top of the area. */
void device_facts_draw(const struct ui *ui, struct area *area, const struct disk_row *row);

/* latency_panes.c */
void latency_panes_draw(const struct ui *ui, struct area area, const char *device);
void histogram_draw(struct area area, const struct histogram *histogram);
