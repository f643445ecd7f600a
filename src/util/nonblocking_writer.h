/* Writes to a terminal or pipe without waiting for it: what it cannot take yet is kept. */
#pragma once

#include "util/buf.h"

struct nonblocking_writer {
    int fd;
    bool may_block; /* it shares the caller's blocking descriptor */
    struct buf pending;
};

bool nonblocking_writer_open(struct nonblocking_writer *writer, int fd);
/* Writes as much of `pending` as goes at once. False on an error, with errno. */
bool nonblocking_writer_push(struct nonblocking_writer *writer);
/* Waits until all is written, the deadline passes or a signal comes. False on an error. */
bool nonblocking_writer_drain(struct nonblocking_writer *writer, int64_t deadline_ns);
void nonblocking_writer_close(struct nonblocking_writer *writer);
