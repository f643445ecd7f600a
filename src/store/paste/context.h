/* What the lines around a pasted table say of it: the command, the banner and the times. */
#pragma once

#include "model/frame.h"
#include "store/dates.h"

/* A zeroed one knows nothing, once its `order` is set. */
struct paste_context {
    enum date_order order;
    char host[80];
    double usual_interval_s; /* 0 if none was told */
    bool omits_boot;         /* the command had -y */
    bool is_at_start;        /* of a run of iostat, whose first block is then since boot */
    bool has_ambiguous_date;
    bool has_day;
    int64_t day_ns;
    /* Of the block to come: */
    bool has_time, is_short; /* the second: it covers only a part of the time since the last */
    struct timestamp time;
    double interval_s;
    /* Of the blocks so far: */
    struct timestamp last;
    uint64_t count;
};

/* True if the line is a command, a banner or a time, and so begins a new block. */
bool context_takes_line(struct paste_context *context, const char *line);
/* A time, with or without a date. False if the text is none. */
bool context_take_time(struct paste_context *context, const char *text);
/* Gives the frame its time and its interval. It invents neither; see util/timestamp.h. */
void context_stamp(struct paste_context *context, struct frame *frame);
