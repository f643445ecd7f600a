#include <stdlib.h>

#include "collect/host/host.h"
#include "collect/process/description.h"
#include "collect/process/task_files.h"
#include "collect/waits/classify.h"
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
    host_parse("proc/vmstat", text, 4, &snapshot.machine);
    host_parse("proc/pressure/io", text, 4, &snapshot.machine);
    host_parse("proc/spl/kstat/zfs/arcstats", text, 4, &snapshot.machine);
    for (size_t i = 0; i < HOST_FIGURES; i++)
        REQUIRE(is_figure(*host_figure(&snapshot.machine, i)));
    const struct task_io io = task_io_parse(text);
    REQUIRE(is_figure(io.app_read) && is_figure(io.app_write));
    REQUIRE(is_figure(io.read) && is_figure(io.write));
    struct task_stat stat;
    REQUIRE(!task_stat_parse(text, &stat) || strlen(stat.name) < sizeof stat.name);
    const struct sleep sleep = {classify_frame(text, true), kind_of_call((long)size - 1),
                                SIGN_BLOCKED, false};
    REQUIRE(classify_sleep(&sleep).phrase != NULL);
    char line[COMMAND_LINE_MAX];
    struct buf cgroup = {0};
    description_spell_command_line(text, size, size % 2 == 0, line);
    REQUIRE(strlen(line) < sizeof line);
    description_parse_cgroup(text, &cgroup);
    REQUIRE(cgroup.length == 0 || cgroup.bytes[0] == '/');
    buf_free(&cgroup);
    snapshot_free(&snapshot);
    free(text);
    return 0;
}
