/* stdout as a sink: the chosen view of each frame, in the chosen format. */
#pragma once

#include "cli/options.h"
#include "model/tables/procs.h"

struct printer {
    const struct options *options;
    const struct format *format;
    struct listing listing;
    struct arrangement arrangement;
    bool begun;
};

/* The columns that --columns and --sort can name in a view. */
const struct schema *view_schema(uint32_t view);
/* What --columns and --sort ask for; `columns` stays empty without the first. */
bool view_choices(const struct options *options, struct column_list *columns,
                  struct arrangement *arrangement, struct error *error);
/* Decides between the screen, printing and silence, and settles `count` and `quiet` to match. */
bool output_wants_screen(struct options *options, bool replays);

/* `own_columns`, which may be NULL or empty, are those of a log that is replayed. */
bool printer_open(struct printer *printer, const struct options *options,
                  const struct column_list *own_columns, struct error *error);
uint32_t printer_needs(const struct printer *printer);
/* Adds the heading that comes once, unless it has come. */
void printer_begin(struct printer *printer, struct buf *out);
/* `processes` may be NULL. */
void printer_take(struct printer *printer, const struct frame *frame, const struct scan *processes,
                  double wanted_interval_s, struct buf *out);
void printer_close(struct printer *printer);
