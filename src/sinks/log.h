/* The log as a sink. A worker does the writing, fed from a bounded buffer; if that overflows or the
 * disk is full, whole samples are dropped, and the log says how many once it can. */
#pragma once

#include "model/frame.h"
#include "model/listing.h"
#include "util/poller.h"

/* A zeroed one is closed. */
struct logger {
    char *path;
    uint64_t size_limit;
    struct worker worker;
    struct log_progress *progress; /* shared with the worker */
    uint64_t handed, dropped;      /* samples; the second since the last one handed over */
    int64_t caught_up_ns;          /* when the worker last made progress or had nothing to do */
    uint64_t done_then;
    bool answered, repaired, refused;
    struct error refusal;
    struct listing listing;
    struct buf text;
    char trouble[900];
};

/* Waits a moment to hear whether the file can be used. A later refusal sets `refused`. */
bool logger_open(struct logger *logger, const char *path, uint64_t size_limit, int64_t patience_ns,
                 struct error *error);
void logger_take(struct logger *logger, const struct listing *rows);
void logger_watch(struct logger *logger, struct poller *poller);
/* What is wrong with the log now, or NULL. */
const char *logger_trouble(struct logger *logger);
/* Waits for the last samples as long as the worker gets on. False if some are lost without a word
 * in the log. Takes a closed one too. */
bool logger_close(struct logger *logger, struct error *error);
