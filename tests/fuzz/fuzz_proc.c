#include <stdlib.h>

#include "collect/host/host.h"
#include "collect/process/task_io.h"
#include "collect/process/waiting.h"
#include "fuzz.h"

static bool is_figure(double figure)
{
    return !known(figure) || (figure >= 0 && isfinite(figure));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    struct snapshot snapshot = {0};
    snapshot_reset(&snapshot);
    host_parse_vmstat(text, 4, &snapshot);
    host_parse_pressure(text, &snapshot);
    host_parse_arcstats(text, &snapshot);
    for (size_t i = 0; i < HOST_COUNTERS; i++)
        REQUIRE(is_figure(snapshot.host_counters[i]));
    const struct task_io io = task_io_parse(text);
    REQUIRE(is_figure(io.app_read) && is_figure(io.app_write));
    REQUIRE(is_figure(io.read) && is_figure(io.write));
    REQUIRE(waiting_words(text, (int64_t)size - 2) != NULL);
    snapshot_free(&snapshot);
    free(text);
    return 0;
}
