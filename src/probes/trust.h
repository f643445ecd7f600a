/* Decides whether a step measured the disk, or something else: memory, a limit, or others' I/O. */
#pragma once

#include "probes/step.h"
#include "probes/verify.h"

/* A disturbance may be gone at another try. */
enum distrust { DISTRUST_NONE, DISTRUST_MEMORY, DISTRUST_LIMITED, DISTRUST_DISTURBED };

/* Fills in the row's device figures and `trusted`, with the reason in its note. */
enum distrust trust_judge(const struct verifier *verifier, const struct job *job,
                          const struct counter_delta *delta, struct probe_row *row);
/* True if the worker waited for the CPU for a fair part of the step. */
bool trust_shared_cpu(const struct counter_delta *delta, const struct probe_row *row);
