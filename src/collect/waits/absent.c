/* A build without libbpf has only /proc. */
#include "collect/waits/census.h"

struct kernel_census *kernel_census_open(enum census_level level, struct error *error)
{
    (void)level;
    error_set(error, 0, false, "this dmon was built without libbpf");
    return NULL;
}

bool kernel_census_take(struct kernel_census *source, struct census *census)
{
    (void)source, (void)census;
    return false;
}

void kernel_census_close(struct kernel_census *source)
{
    (void)source;
}
