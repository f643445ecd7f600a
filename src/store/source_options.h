/* What is asked of a file or a recording that is read. */
#pragma once

#include "model/command_line.h"
#include "model/selection.h"
#include "store/dates.h"
#include "store/recording/segments.h"

struct source_options {
    bool all; /* also the devices of a capture that are hidden by default */
    const struct selection *selection; /* the devices it names are not hidden; may be NULL */
    enum date_order date_order;
    uint64_t needs; /* a table that is not needed may be left out */
    /* For a recording; without the tables, a folder is refused. */
    const struct recorded_tables *tables;
    struct moment from, to;
    uint32_t lead_in_s; /* the frames of so long before `from` come too, marked `before_period` */
    enum command_lines command_lines; /* an old recording has them whole */
};
