/* The tracer of a build without libbpf. It never starts, so nothing else here is ever reached. */
#include "collect/trace/trace.h"
#include "model/tables/curve.h"
#include "model/tables/latencies.h"
#include "model/tables/owners.h"
#include "model/tables/requests.h"

static bool refuse(void *state, const struct collect_request *request, struct error *error)
{
    (void)state, (void)request;
    return fail(error, "cannot trace: this dmon was built without libbpf; install libbpf and "
                       "clang, and build it again");
}

const struct collector collector_trace = {
    .fills = &latency_schema,
    .also_fills = {&curve_schema, &request_schema, &owner_schema},
    .switched_by = NEED_TRACER | NEED_TIMED_WAITS,
    .open = refuse};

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

const struct own_trace *tracer_own(const struct tracer *tracer)
{
    (void)tracer;
    return NULL;
}
