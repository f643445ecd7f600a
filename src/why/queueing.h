/* How much of one party's wait is spent behind other parties' requests. Being on the same device
 * proves nothing, since it may serve them all at once: the party's requests must be seen to take
 * longer than they do alone. */
#pragma once

#include "why/device_model.h"

struct queue_question {
    const struct parties *parties;
    const struct device_model *model;
    const struct model_reading *reading;
    const struct party *party;
};

struct queueing {
    double harm_share;    /* of its wait; 0 unless that was shown */
    double least_waiting; /* threads, where a log cannot show that it waits */
    double ms;            /* what its requests take */
    double alone_ms;      /* and would take alone, or did before; unknown if that was not seen */
    bool is_stretched;    /* they take clearly longer than that */
    bool is_undecided;    /* others fill the queue, and nothing shows whether that costs it time */
};

/* With harm, it gives each party's weight in it. */
struct queueing queueing_of(const struct queue_question *question, double *weights);
