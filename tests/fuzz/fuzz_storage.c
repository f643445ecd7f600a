#include <stdlib.h>

#include "collect/block/mountstats.h"
#include "collect/cgroup/cgroup_files.h"
#include "collect/cgroup/names.h"
#include "collect/health/mapper_status.h"
#include "fuzz.h"

static bool is_share(double pct)
{
    return !known(pct) || (pct >= 0 && pct <= 100);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const types[] = {"thin-pool", "cache", "writecache", "raid", "multipath"};
    char *text = fuzz_text(data, size);
    struct mount_stats stats;
    for (const char *at = text; mountstats_next(&at, &stats);)
        REQUIRE(stats.port_count <= MOST_CONNECTIONS && at > text);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        struct condition_row answer;
        condition_clear(&answer);
        mapper_status_take(&(struct mapper_target){types[i], text, text, size}, &answer);
        REQUIRE(is_share(answer.space_used_pct) && is_share(answer.rebuild_pct));
        REQUIRE(!(answer.space_free_kib < 0) && !(answer.block_cache_dirty_kib < 0));
    }
    struct amounts_list list = {0};
    amounts_parse(text, &list);
    REQUIRE(list.count <= size);
    char name[CGROUP_NAME_MAX];
    cgroup_name_by_path(text, name);
    REQUIRE(strlen(name) < sizeof name);
    free(list.all);
    free(text);
    return 0;
}
