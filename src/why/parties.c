#include "why/parties.h"

#include <stdlib.h>

void requests_add(struct requests *sum, struct requests more)
{
    sum->per_s += more.per_s;
    sum->kib_s += more.kib_s;
    sum->in_flight += more.in_flight;
    sum->device_share += more.device_share;
}

struct requests activity_requests(const struct activity *does)
{
    struct requests sum = {0};
    for (enum op op = 0; op < OP_KINDS; op++)
        requests_add(&sum, does->op[op]);
    return sum;
}

double activity_waiting(const struct activity *does)
{
    double threads = 0;
    for (enum wait_class kind = 0; kind < WAIT_CLASSES; kind++)
        threads += does->waits[kind];
    return threads;
}

enum wait_class activity_main_wait(const struct activity *does)
{
    enum wait_class most = WAIT_READ;
    for (enum wait_class kind = 0; kind < WAIT_CLASSES; kind++)
        if (does->waits[kind] > does->waits[most])
            most = kind;
    return most;
}

enum op activity_main_op(const struct activity *does)
{
    enum op most = OP_READ;
    for (enum op op = 0; op < OP_KINDS; op++)
        if (does->op[op].in_flight > does->op[most].in_flight)
            most = op;
    return most;
}

void activity_add(struct activity *sum, const struct activity *more)
{
    for (enum wait_class kind = 0; kind < WAIT_CLASSES; kind++)
        sum->waits[kind] += more->waits[kind];
    for (enum op op = 0; op < OP_KINDS; op++)
        requests_add(&sum->op[op], more->op[op]);
    for (size_t work = 0; work < COUNT_OF(sum->work_share); work++)
        sum->work_share[work] += more->work_share[work];
    sum->working += more->working;
    sum->threads += more->threads;
    sum->device_share += more->device_share;
}

void parties_free(struct parties *parties)
{
    free(parties->members);
    free(parties->at);
    *parties = (struct parties){0};
}
