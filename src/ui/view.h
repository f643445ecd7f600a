/* What the views share on the screen. */
#pragma once

#include "ui/grid.h"
#include "ui/ui.h"
#include "ui/views/views.h"

/* A view's own table, with the row that is chosen and the order. A zeroed one is ready. */
struct table_pane {
    bool started;
    bool has_moved; /* until then, the first row is the chosen one */
    struct column_list chosen, shown;
    uint8_t
        priorities[MAX_COLUMNS]; /* a fill sets the columns' own, and the view may change them */
    const char *(*text)(const struct column *column, const void *row); /* as a grid's */
    struct ordering ordering;
    struct cursor cursor;
};

/* The table of devices, which several views show. */
struct device_list {
    struct selection selection;
    struct arrangement arrangement;
    bool discards, flushes, sizes;
    struct column_list chosen, shown;
    struct listing listing;
    struct cursor cursor;
};

struct prompt {
    const char *question; /* NULL if none is open */
    char text[PATH_MAX], fallback[PATH_MAX];
    bool ends_pasted; /* so blanks at its ends are what the copy took along */
    void (*accept)(struct ui *ui, const char *text, struct request *request);
};

struct ui {
    const struct ui_data *data;
    const struct ui_settings *settings;
    size_t view;
    void *states[MOST_VIEWS];
    struct area tabs[MOST_VIEWS], timeline_area;
    struct device_list devices;
    struct listing scratch; /* for a view's other tables, while it draws */
    struct prompt prompt;
    char message[1024];
    bool helping, explaining;
    struct frame events; /* the rows of that view */
    uint64_t needs;
    uint64_t lasting_needs; /* they stay when their view is left */
    bool threads;
    enum grouping grouping;
    int32_t opened_pid;
    char opened_cgroup[PATH_MAX]; /* whose processes are shown; or "" */
    char probe_target[PATH_MAX];
    bool target_is_new;

    /* The moment shown: the present, or while paused a place in a copy of the past. */
    struct frame frame;
    uint64_t number;
    const struct history *history;
    bool paused;
    struct history frozen;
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

/* Without an order or chosen columns. */
struct view_filter ui_filter(const struct ui *ui);
/* An empty listing with these columns. */
struct listing *ui_listing(struct ui *ui, const struct schema *schema, const char *keys);
/* An empty answer takes the fallback. */
void ui_ask(struct ui *ui, const char *question, const char *fallback,
            void (*accept)(struct ui *ui, const char *text, struct request *request));
bool request_set(struct request *request, enum request_kind kind, int number, const char *text);

/* table_pane.c */

/* Lists the view's rows in ui->scratch, under these columns unless --columns has chosen others.
 * Returns the chosen row, which the column `key` tells from the others; or NULL. */
const void *table_pane_fill(struct ui *ui, struct table_pane *pane, const char *keys,
                            const char *key);
/* The same from another frame than the one that is shown. */
const void *table_pane_fill_from(struct ui *ui, struct table_pane *pane, const struct frame *frame,
                                 const char *keys, const char *key);
/* Returns what its visible columns need. `style` may be NULL. */
uint64_t table_pane_draw(struct ui *ui, struct table_pane *pane, struct area area,
                         enum style (*style)(const struct column *column, const void *row));
bool table_pane_take(struct ui *ui, struct table_pane *pane, struct input_event input);

/* device_list.c */
/* Arranges the shown frame's rows, and returns the chosen one or NULL. */
const struct disk_row *device_list_fill(struct ui *ui);
/* Returns what its visible columns need. */
uint64_t device_list_draw(struct ui *ui, struct area area);
bool device_list_take(struct ui *ui, struct input_event input);

/* status_lines.c: what stands around every view. Each takes its lines from the area. */
void status_draw_header(struct ui *ui, struct area *area);
void status_draw_cache_line(const struct ui *ui, struct area *area);
void status_draw_footer(struct ui *ui, struct area *area);

/* cache_curve.c: for a frame that has a row of the curve. */
void cache_curve_draw(const struct ui *ui, struct area area);

/* why_pane.c: returns what it needs. */
uint64_t why_pane_draw(const struct ui *ui, struct area area);

/* device_details.c */
void device_details_draw(struct ui *ui, struct area area, const struct disk_row *row);
