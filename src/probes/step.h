/* A step says what to do; a job is one step while it runs; an engine does the requests. */
#pragma once

#include "probes/probe.h"
#include "probes/target.h"

enum { MAX_ROUNDS = 12, ROUND_SAMPLES = 2048 };

enum step_source { SOURCE_TARGET, SOURCE_DEVICE, SOURCE_NULL, SOURCE_ZERO };
enum pattern { PATTERN_SEQUENTIAL, PATTERN_STRIDED, PATTERN_RANDOM };
enum advice { ADVICE_NORMAL, ADVICE_OFF, ADVICE_DOUBLED };

/* A zeroed step reads the whole working set of the target, in order, directly. */
struct step {
    char name[PROBE_WORD];
    const struct engine *engine; /* NULL: one pread at a time */
    enum step_source source;
    enum cache_mode mode;
    enum pattern pattern;
    enum advice advice;
    uint64_t block_bytes;
    uint64_t span_bytes; /* 0: the working set */
    uint64_t pass_ops;   /* requests before it starts over; 0: the whole span */
    uint32_t depth;      /* 0: one */
    int64_t time_ns;     /* 0: the session's */
    double rate;         /* 0: as fast as it goes */
    bool synchronous;    /* each write is stable before it returns */
    bool appends;        /* each pass starts from an empty file */
    bool sync_counts;    /* the sync that ends a round is part of the program's time */
    bool once;           /* it ends with its first pass */
    bool primes;         /* the span is read through first, to fill a drive's cache */
    void *context;       /* the engine's */
};

/* A writer takes its blocks in turn from at least so much random data, which is more than a
 * filesystem compresses as one piece. */
#define WRITE_POOL_BYTES MIB

/* A strided pass reads so much of every so much. */
#define STRIDE_RUN_BYTES (128 * KIB)
#define STRIDE_BYTES MIB

struct job {
    const struct step *step;
    const struct target *target;
    const struct engine *engine;
    int fd;
    char *buffer; /* a block for each request in flight; for a writer, its pool */
    uint64_t buffer_bytes, pool_at;
    void *state; /* the engine's */
    uint64_t base, span_bytes;

    uint64_t pass_ops, pass_done; /* where it is in this pass */
    bool wraps;                   /* a new pass needs nothing prepared */
    uint64_t slots, shuffle, shuffle_mask;

    uint64_t ops;
    uint64_t ops_limit; /* of this round */
    int64_t real_ns;    /* before the stretch in hand */
    struct histogram histogram;
    float samples_us[ROUND_SAMPLES]; /* of this round, for an exact median */
    size_t sample_count;
};

/* Each hook but `transfer` may be NULL. On failure, errno says why. */
struct engine {
    const char *name;
    bool writes;
    bool makes_files; /* it works on files of its own, and gets no descriptor */
    bool (*open)(struct job *job);
    bool (*transfer)(struct job *job, uint64_t offset);
    /* For several requests at once: goes on while job_has_more, and until the deadline. */
    bool (*run)(struct job *job, int64_t until_ns);
    bool (*flush)(struct job *job); /* hands over what the program itself holds; timed */
    bool (*sync)(struct job *job);  /* makes it stable */
    void (*close)(struct job *job);
};

extern const struct engine engine_read, engine_mapped, engine_write, engine_stdio, engine_uring,
    engine_threads;

/* io_uring, or threads where it is refused. */
const struct engine *engine_for_depth(void);

void job_plan_passes(struct job *job, uint64_t seed);
bool job_has_more(const struct job *job);
/* Counts one more request, and says where it goes. */
uint64_t job_take_offset(struct job *job);
/* A block to write that can be neither compressed nor deduplicated. */
const char *job_fresh_data(struct job *job);
void job_record(struct job *job, int64_t took_ns);
/* One request at a time, through the engine's `transfer`. */
bool job_run_serially(struct job *job, int64_t until_ns);
/* Turns a short transfer into an error. */
bool transfer_is_whole(int64_t moved, uint64_t wanted, bool writing);
