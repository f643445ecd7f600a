/* Which of a frame's rows to show, and in what order. */
#pragma once

#include <regex.h>

#include "model/frame.h"
#include "model/table.h"
#include "util/registry.h"

/* A zeroed one selects everything. */
struct selection {
    bool active_only, physical_only;
    struct registry names; /* kernel names or labels; empty for all */
    char *filter_text;     /* NULL for none */
    regex_t filter;
};

/* An empty pattern clears the filter; a wrong one leaves it as it was. */
bool selection_set_filter(struct selection *selection, const char *pattern, struct error *error);
void selection_add_name(struct selection *selection, const char *name);
bool selection_names(const struct selection *selection, const char *name);
bool selection_takes(const struct selection *selection, const struct row *row);
/* The filter matches a process's command or devices; names, any of its devices. */
struct process_row;
bool process_is_selected(const struct selection *selection, const struct process_row *row);
uint32_t selection_needs(const struct selection *selection);
void selection_free(struct selection *selection);

struct arrangement {
    struct ordering ordering;
    bool tree; /* each device under those it sits on */
};

/* Replaces the table's entries with the selected rows, and then `total`. */
void selection_fill(const struct selection *selection, struct arrangement arrangement,
                    const struct frame *frame, struct table *table);
