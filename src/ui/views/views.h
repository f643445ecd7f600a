/* A view, as the options, stdout and the screen all know it. To add one, write its file and name it
 * in views.c. */
#pragma once

#include "model/selection.h"
#include "ui/keys.h"

struct ui;
struct request;

struct view_filter {
    const struct selection *selection;
    struct arrangement arrangement;
    bool idle_too;
};

struct view {
    const char *title;
    const struct schema *table;
    uint32_t needs;      /* besides its table and its columns */
    const char *columns; /* printed for people; NULL for gstat's */
    void (*columns_for_programs)(struct column_list *columns); /* NULL for all */
    /* Adds the frame's rows to an empty listing. False if there is no page to print. */
    bool (*list)(const struct view_filter *filter, const struct frame *frame,
                 struct listing *listing);

    size_t state_size; /* on the screen it gets so much zeroed memory of its own */
    /* Returns what the panes that it has drawn need besides. */
    uint32_t (*draw)(struct ui *ui, void *state, struct area area);
    /* Gets a key first, and returns false to leave it to the screen. May be NULL. */
    bool (*take)(struct ui *ui, void *state, struct input_event input, struct request *request);
};

enum { MOST_VIEWS = 9 };

extern const struct view *const views[];
extern const char *const view_names[]; /* and then NULL */
extern const size_t view_count;

uint32_t view_needs(const struct view *view);
/* What --columns and --sort ask for. Either may be NULL. */
bool view_parse_choices(const struct view *view, const char *keys, const char *sort_key,
                        struct column_list *columns, struct ordering *ordering,
                        struct error *error);
