/* The tracer of a build without libbpf. It never starts, so nothing else here is ever reached. */
#include "collect/trace/trace.h"

struct tracer *tracer_start(bool follows, struct error *error)
{
    (void)follows;
    error_set(error, 0, false,
              "cannot trace: this dmon was built without libbpf; install libbpf and clang, and "
              "build it again");
    return NULL;
}

const char *tracer_shortfall(const struct tracer *tracer)
{
    (void)tracer;
    return "";
}

bool tracer_follow(struct tracer *tracer, pid_t pid, struct error *error)
{
    (void)tracer, (void)pid;
    return fail(error, "cannot trace: this dmon was built without libbpf");
}

void tracer_fill(struct tracer *tracer, const struct snapshot *snapshot,
                 const struct mounts *mounts, const struct sysroot *root, struct frame *frame)
{
    (void)tracer, (void)snapshot, (void)mounts, (void)root, (void)frame;
}

const struct scan *tracer_users(const struct tracer *tracer)
{
    (void)tracer;
    return NULL;
}

const struct latencies *tracer_latencies(const struct tracer *tracer)
{
    (void)tracer;
    return NULL;
}

const struct own_trace *tracer_own(const struct tracer *tracer)
{
    (void)tracer;
    return NULL;
}

void tracer_stop(struct tracer *tracer)
{
    (void)tracer;
}
