/* Who waits for one device in one sample, and whose requests it serves. The rest of `why` reads
 * only this, so it need not know whether the sample was traced, scanned, logged or pasted.
 *
 * A member is a process. A party is one job: the processes of one name that behave alike, such as a
 * database's clients. Where no process is known, "reads", "syncs", "writes" and "discards" are
 * parties without a name. */
#pragma once

#include "model/tables/procs.h"
#include "model/tables/waits.h"
#include "model/work.h"

/* The name of the party that has the journal's work and the flushes whose owner is not known. */
#define JOURNAL_PARTY "the journal"
/* And of the one that has the data which was made dirty unseen. */
#define WRITEBACK_PARTY "writeback"

struct requests {
    double per_s, kib_s, in_flight;
    double device_share; /* of the interval, what the device spent on them; only if traced */
};

struct activity {
    double waits[WAIT_CLASSES]; /* threads that wait for this device, on average */
    double working;             /* threads that run or wait for any storage; 0 if unknown */
    double threads;             /* all that it has; 0 if unknown */
    struct requests op[OP_KINDS];
    /* Of the interval, what the device spent on it. Without tracing, its share of the requests'
     * time stands in. */
    double device_share, work_share[WORK_UNKNOWN + 1];
};

struct member {
    const struct process_row *process; /* may be NULL */
    const char *command;               /* NULL if it has no name */
    char name[64];                     /* with its role, as in "postgres: checkpointer" */
    double pid;
    double holder_pid; /* of the lock for which it waits longest; or unknown */
    struct activity does;
    size_t party;
};

struct party {
    const struct member *first;
    struct activity does;
    double most_waiting; /* of any one process */
};

/* A zeroed one is ready. It keeps its memory from one sample to the next. */
struct parties {
    const struct frame *frame;
    const struct disk_row *row;
    bool is_timed;   /* each request's owner was traced */
    bool sees_waits; /* of every process */
    struct member *members;
    struct party *at;
    size_t member_count, member_capacity, count, capacity;
};

void parties_free(struct parties *parties);

void requests_add(struct requests *sum, struct requests more);
struct requests activity_requests(const struct activity *does);
double activity_waiting(const struct activity *does);
/* The class that it waits in longest. */
enum wait_class activity_main_wait(const struct activity *does);
void activity_add(struct activity *sum, const struct activity *more);
/* The kind of request that takes most of its time. */
enum op activity_main_op(const struct activity *does);

static inline double requests_ms(struct requests requests)
{
    return 1000 * ratio(requests.in_flight, requests.per_s);
}

static inline double requests_size_kib(struct requests requests)
{
    return ratio(requests.kib_s, requests.per_s);
}
