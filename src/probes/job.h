/* A job yields the requests of one thread of a step, and keeps their figures. An engine does them.
 */
#pragma once

#include <stdatomic.h>

#include "probes/speed_curve.h"
#include "probes/step.h"
#include "probes/target.h"

enum { ROUND_SAMPLES = 2048 };

struct io_request {
    enum op op;
    uint64_t offset, length;
    char *data;
};

/* Of one direction, in the round at hand. */
struct job_figures {
    uint64_t ops;
    struct histogram histogram;
    size_t sample_count;
    float samples_us[ROUND_SAMPLES]; /* for an exact median */
};

struct job {
    const struct step *step;
    const struct target *target;
    const struct engine *engine;
    uint32_t number; /* within its part */
    int fd, own_file;
    void *state; /* the engine's */
    bool has_state;
    uint64_t base, span_bytes;

    /* Each slot, which is one request in flight, has a block to read into and a pool to write from.
     */
    char *buffer, *pools;
    uint64_t buffer_bytes, pool_bytes;
    uint64_t *pool_at;

    uint64_t pass_ops, pass_done; /* where it is in this pass */
    bool wraps;                   /* a new pass needs nothing prepared */
    uint64_t blocks, shuffle, shuffle_mask, dice;

    uint64_t ops;
    uint64_t ops_limit;        /* of this round */
    const atomic_bool *halted; /* by the failure of any job of the step */
    /* When the step would have begun had it never paused, and when this stretch is to end and did.
     */
    int64_t origin_ns, until_ns, ended_ns;
    struct speed_curve *curve; /* may be NULL */
    struct job_figures figures[DIRECTIONS];
};

/* Each hook may be NULL, but one of `transfer` and `run` is not. On failure, errno says why. */
struct engine {
    const char *name;
    const char *write_name; /* if it has another in a step that only writes */
    bool makes_files;       /* it works on files of its own, and gets no descriptor */
    bool syncs_itself;      /* so a synchronous step needs no O_DSYNC */
    bool (*open)(struct job *job);
    bool (*transfer)(struct job *job, const struct io_request *request);
    /* For several requests at once: goes on while job_has_more, and until the job's deadline. */
    bool (*run)(struct job *job);
    bool (*flush)(struct job *job); /* hands over what the program itself holds; timed */
    bool (*sync)(struct job *job);  /* makes it stable */
    void (*close)(struct job *job);
};

extern const struct engine engine_plain, engine_commit, engine_mapped, engine_stdio, engine_uring,
    engine_threads;

/* io_uring, or threads where it is refused or too old. */
const struct engine *engine_for_depth(void);
/* A `sync` hook for a job that has a descriptor. */
bool engine_sync_file(struct job *job);

bool job_allocate(struct job *job, uint64_t seed);
void job_free(struct job *job);
void job_plan_passes(struct job *job, uint64_t seed);
bool job_has_more(const struct job *job);
/* Counts one more request. Its data stays as it is until the slot's next request, and if that is to
 * be written, it can be neither compressed nor deduplicated. */
struct io_request job_next_request(struct job *job, uint32_t slot);
void job_record(struct job *job, enum op op, int64_t since_ns, int64_t now_ns);
/* Until the deadline, or until it has no more. */
bool job_run(struct job *job);
/* Turns a short transfer into an error. */
bool transfer_is_whole(int64_t moved, uint64_t wanted, enum op op);
