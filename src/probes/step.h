/* A step says what a probe wants done: which requests, by how many jobs, and for how long. */
#pragma once

#include "model/snapshot.h"
#include "probes/probe.h"

enum { MAX_ROUNDS = 12, MOST_PARTS = 3 };
/* A request is OP_READ or OP_WRITE. */
enum { DIRECTIONS = 2 };

enum step_source { SOURCE_TARGET, SOURCE_DEVICE, SOURCE_NULL, SOURCE_ZERO };
enum pattern { PATTERN_SEQUENTIAL, PATTERN_STRIDED, PATTERN_RANDOM };
enum advice { ADVICE_NORMAL, ADVICE_OFF, ADVICE_DOUBLED };
/* Whether a round that wrote ends with a sync, and whether that is part of the program's time. */
enum round_sync { SYNC_APART, SYNC_TIMED, SYNC_NEVER };

struct engine;

/* A zeroed step reads the whole working set of the target, in order, directly, with one job. */
struct step {
    char name[PROBE_WORD];
    const struct engine *engine; /* NULL: system calls, or whatever can keep its depth */
    enum step_source source;
    enum cache_mode mode;
    enum pattern pattern;
    enum advice advice;
    enum round_sync sync;
    uint32_t write_pct; /* of its requests */
    uint64_t block_bytes;
    uint64_t op_bytes[DIRECTIONS]; /* 0: a block; else that direction's requests are shorter */
    uint64_t start_bytes;
    uint64_t span_bytes; /* 0: the working set. Each job gets an equal share */
    uint64_t pass_ops;   /* requests before a job starts over; 0: its whole share */
    uint32_t depth;      /* of each job; 0: one */
    uint32_t jobs;       /* 0: one */
    int64_t time_ns;     /* 0: the session's */
    double rate;         /* of all jobs together; 0: as fast as it goes */
    bool synchronous;    /* each write is stable before it ends */
    bool appends;        /* each pass starts from an empty file */
    bool own_files;      /* each job has a scratch file to itself */
    bool once;           /* it ends with its first pass */
    bool primes;         /* the span is read through first, to fill a drive's cache */
    /* A further part: other jobs that run meanwhile, in the same mode, with rows of their own. */
    const struct step *beside;
    void *context; /* the engine's */
};

/* A strided pass reads so much of every so much. */
#define STRIDE_RUN_BYTES (128 * KIB)
#define STRIDE_BYTES MIB

uint32_t step_depth(const struct step *step);
uint32_t step_jobs(const struct step *step);
uint64_t step_request_bytes(const struct step *step, enum op op);
/* Whether this part makes such requests. */
bool step_makes(const struct step *step, enum op op);
/* Whether it or a part beside it writes. */
bool step_any_writes(const struct step *step);

/* "PREFIX-4k". */
void step_name(struct step *step, const char *prefix, uint64_t bytes);
/* Appends "-depth-8" and "-jobs-2", each if it is above one. */
void step_name_load(struct step *step);
