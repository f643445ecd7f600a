/* Which of a frame's rows to show, and in what order. */
#pragma once

#include <regex.h>

#include "model/listing.h"
#include "model/tables/disks.h"
#include "util/name_map.h"

/* A zeroed one selects everything. */
struct selection {
    bool active_only, physical_only;
    struct name_map names; /* kernel names, labels or ids; empty for all */
    bool names_labels;     /* some of them are no kernel names */
    bool with_partitions;  /* of the named disks */
    char *filter_text;     /* NULL for none */
    regex_t filter;
};

/* An empty pattern clears the filter; a wrong one leaves it as it was. */
bool selection_set_filter(struct selection *selection, const char *pattern, struct error *error);
void selection_add_name(struct selection *selection, const char *name);
bool selection_names(const struct selection *selection, const char *name);
bool selection_takes(const struct selection *selection, const struct disk_row *row);
/* False if it lets every device pass, active or not. */
bool selection_narrows(const struct selection *selection);
/* As selection_takes, but whether or not the row is active. */
bool selection_covers(const struct selection *selection, const struct disk_row *row);
/* It covers a device other than `total`. */
bool selection_covers_any(const struct selection *selection, const struct frame *frame);
/* The error for when it covers none. */
void selection_say_none(const struct selection *selection, struct error *error);
/* For a process or a file: one of its devices is selected, or stands on one that is. The filter may
 * match its name instead. What is on no known device passes only where no device is named. */
bool selection_covers_user(const struct selection *selection, const struct frame *frame,
                           const char *name, const char *devices);
struct process_row;
bool selection_takes_process(const struct selection *selection, const struct frame *frame,
                             const struct process_row *row);
uint64_t selection_needs(const struct selection *selection);
void selection_free(struct selection *selection);

/* The devices whose trouble matters to a selection: its own, and those under them. */
struct scope {
    const struct selection *selection; /* NULL for all */
    const struct frame *frame;
    struct name_map devices;
    bool gathered;
};

bool scope_has(struct scope *scope, const char *device);
/* As selection_covers_user, for one whose disk is known and not its partition. */
bool scope_has_user(struct scope *scope, const char *name, const char *devices);
void scope_free(struct scope *scope);

struct arrangement {
    struct ordering ordering;
    bool tree; /* each device under those it sits on */
};

/* Replaces the listing's entries with the selected rows, and then `total`. */
void selection_fill(const struct selection *selection, struct arrangement arrangement,
                    const struct frame *frame, struct listing *listing);
