/* Decides whether a step measured the disk, or something else: memory, a limit, or others' I/O. */
#pragma once

#include "probes/step.h"
#include "probes/target.h"
#include "probes/verify.h"

/* What all jobs of a step did. */
struct step_work {
    const struct step *step;
    const struct target *target;
    bool makes_files; /* so its bytes say nothing */
    struct {
        double ops, bytes;
        double pieces; /* the requests once the device's limit has split them */
    } op[DIRECTIONS];
    double real_s;
};

/* A disturbance may be gone at another try. */
enum distrust { DISTRUST_NONE, DISTRUST_MEMORY, DISTRUST_LIMITED, DISTRUST_DISTURBED };

struct judgement {
    enum distrust distrust;
    char reason[160];
};

struct judgement trust_judge(const struct verifier *verifier, const struct step_work *work,
                             const struct counter_delta *delta);
/* True if the worker waited for the CPU for a fair part of that time. */
bool trust_shared_cpu(const struct counter_delta *delta, double real_s);
