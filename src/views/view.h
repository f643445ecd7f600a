/* A view says which rows and columns of a table to show, on stdout and on the screen alike. */
#pragma once

#include "model/selection.h"
#include "views/process_groups.h"

struct view_filter {
    const struct selection *selection;
    struct arrangement arrangement;
    const struct column_list *chosen; /* by --columns; may be empty */
    bool idle_too;                    /* --all */
    bool on_screen, for_programs, traced, threads;
    enum grouping grouping;
    const char *folded; /* cgroups whose children are hidden, a line for each; may be NULL */
    const char *cgroup; /* only its processes, and those below it; may be NULL */
};

struct view {
    const char *title;
    const struct schema *table;
    uint64_t needs; /* besides its table and its columns */
    /* The columns that are printed for people: fixed, or chosen; with neither, gstat's. */
    const char *columns;
    const char *(*choose_columns)(const struct view_filter *filter);
    const struct schema *table_of_threads; /* stands in for its table with --threads; may be NULL */
    void (*columns_for_programs)(struct column_list *columns); /* NULL for all */
    /* Adds the frame's rows to an empty listing. False if there is no page to print. */
    bool (*list)(const struct view_filter *filter, const struct frame *frame,
                 struct listing *listing);
};

const struct schema *view_table(const struct view *view, const struct view_filter *filter);
uint64_t view_needs(const struct view *view, const struct view_filter *filter);
/* As the command line has it. */
struct options;
struct view_filter view_filter_of(const struct options *options);
/* What --columns and --sort ask for. Either may be NULL. */
bool view_parse_choices(const struct view *view, const char *keys, const char *sort_key,
                        struct column_list *columns, struct ordering *ordering,
                        struct error *error);
