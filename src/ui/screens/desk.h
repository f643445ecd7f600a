/* What the views' screens share, and what several of them do alike. */
#pragma once

#include "ui/panes/device_list.h"
#include "ui/panes/footer.h"
#include "ui/panes/verdict_line.h"

struct desk {
    struct shown shown;
    struct places places;
    struct prompt prompt;
    struct footer footer;
    struct verdict verdict;
    struct device_list devices;
    struct table_pane tables[MOST_VIEWS]; /* but that of the devices */
    struct listing scratch;               /* for a view's other tables, while it draws */
    struct request request;               /* what the last key asks of the loop */
    uint64_t lasting_needs;               /* they stay when their view is left */
    char probe_target[PATH_MAX];
    struct buf folded; /* as a view's filter has it */
};

/* How a view looks and what its keys do. */
struct view_screen {
    size_t state_size; /* it gets so much zeroed memory of its own */
    /* Returns what the panes that it has drawn need, besides the view's own needs. */
    uint64_t (*draw)(struct desk *desk, void *state, struct area area);
    /* Gets a key first, and returns false to leave it to the common keys. May be NULL. */
    bool (*take)(struct desk *desk, void *state, struct input_event input);
    /* After each key: true if it has asked the loop for what it now shows. May be NULL. */
    bool (*asks)(struct desk *desk, void *state);
    /* For the help, where its columns are not the table's. A zeroed one ends them. May be NULL. */
    const struct key_help *meanings;
};

/* Returns true, for a key that is thereby done with. */
bool desk_ask(struct desk *desk, enum request_kind kind, int number, const char *text);
/* Live: pauses at the time, or asks the recording for it. False if neither has it. */
bool desk_go_to(struct desk *desk, int64_t ns);
/* False if there is no way back. */
bool desk_go_back(struct desk *desk);
/* Without an order or chosen columns. */
struct view_filter desk_filter(const struct desk *desk);
/* An empty listing with these columns. */
struct listing *desk_listing(struct desk *desk, const struct schema *schema, const char *keys);
/* On a tall screen, takes room from the bottom for the graphs of a device; NULL for the chosen one.
 */
void desk_draw_strip(struct desk *desk, struct area *area, const char *device);
/* For the keys that select devices and their columns. */
bool desk_take_selection(struct desk *desk, struct input_event input);
/* The same, and those that choose a device or their order. */
bool desk_take_devices(struct desk *desk, struct input_event input);

/* The rest is for the table of the view at hand. */

struct table_pane *desk_table(struct desk *desk);
struct table_choices *desk_table_choices(const struct desk *desk);
/* Lists the view's rows under the columns that the user has chosen, or else `keys`, or if that is
 * NULL the view's. Returns the chosen row, which the column `key` tells from the others; or NULL.
 */
const void *desk_fill_table(struct desk *desk, const struct frame *frame, const char *keys,
                            const char *key);
/* Returns what its visible columns need. `style` may be NULL. */
uint64_t desk_draw_table(struct desk *desk, struct area area,
                         enum style (*style)(const struct column *column, const void *row));
/* After a fill: only the rows of what is open, whatever is selected. It takes its lines from the
 * area. */
uint64_t desk_draw_opened(struct desk *desk, struct area *area,
                          bool (*is_opened)(const struct subject_name *opened, const void *row));
bool desk_take_table(struct desk *desk, struct input_event input);
