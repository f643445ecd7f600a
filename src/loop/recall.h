/* Gives the live screen its past, from the service's recording or from --input. A worker reads it,
 * since it may be on the disk that is in trouble, so nothing here ever waits. */
#pragma once

#include "model/history.h"
#include "model/timeline.h"
#include "model/trends.h"
#include "options.h"
#include "util/poller.h"
#include "why/findings.h"

enum recall_kind {
    RECALL_OPENING, /* all that came before the time: samples, findings, notes and baselines */
    RECALL_MOMENT,  /* the samples around the time */
    RECALL_DAY,     /* only the peaks of the day before it */
};

/* Zeroed, but for the first three. */
struct recall {
    const struct options *options;
    struct findings *learner; /* gets the baselines */
    struct timeline *notes;   /* gets the marks, probes and losses */

    struct worker worker;
    enum recall_kind kind;
    int64_t time_ns;
    char host[72];

    /* The answer. The caller may take the first two. */
    struct history history;
    struct trends trends;
    struct findings findings; /* of all answers so far; only to be shown */
    bool is_answered;         /* the caller clears it */
    bool is_readable;
    char trouble[400]; /* or "" */
};

/* It replaces a question that is still open. `host` may be NULL; another host's samples are
 * refused. */
void recall_ask(struct recall *recall, enum recall_kind kind, int64_t time_ns, const char *host);
void recall_watch(struct recall *recall, struct poller *poller);
void recall_close(struct recall *recall);
