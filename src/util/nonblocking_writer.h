/* Writes to a terminal or pipe without waiting for it: what it cannot take yet is kept. */
#pragma once

#include "util/buf.h"

struct outlet {
    int fd;
    bool may_block; /* it shares the caller's blocking descriptor */
    struct buf pending;
};

bool outlet_open(struct outlet *outlet, int fd);
/* Writes as much of `pending` as goes at once. False on an error, with errno. */
bool outlet_push(struct outlet *outlet);
/* Waits until all is written, the deadline passes or a signal comes. False on an error. */
bool outlet_drain(struct outlet *outlet, int64_t deadline_ns);
void outlet_close(struct outlet *outlet);
