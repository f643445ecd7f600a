/* The parsers of NFS's, device-mapper's and the cgroups' files, and the jobs that ask them. */
#include "unit.h"

#include <stdlib.h>
#include <unistd.h>

#include "collect/block/mountstats.h"
#include "collect/cgroup/cgroup_files.h"
#include "collect/cgroup/names.h"
#include "collect/health/mapper_status.h"
#include "model/counter_memory.h"
#include "model/tables/cgroups.h"
#include "util/clock.h"
#include "util/side_jobs.h"

TEST(mountstats_gives_payload_calls_and_retransmissions)
{
    const char *text = "device proc mounted on /proc with fstype proc\n"
                       "device nfsd mounted on /proc/fs/nfsd with fstype nfsd\n"
                       "device s:/a mounted on /mnt/my\\040data with fstype nfs4 statvers=1.1\n"
                       "\topts:\trw,vers=4.2\n"
                       "\timpl_id:\tname='FreeBSD 14.1\n    root@host:/usr/obj\n',date='0,0'\n"
                       "\tbytes:\t1 2 3 4 40960 81920 0 0 \n"
                       "\txprt:\ttcp 734 1 2 0 0 49 48 0 49 0 2 0 0\n"
                       "\tper-op statistics\n"
                       "\t        READ: 10 13 1 1040 42240 0 8 10 2\n"
                       "\t       WRITE: 20 20 0 84160 2720 4 150 158 0\n"
                       "\t      COMMIT: 1 1 0 1 1 0 7 7 0\n"
                       "\t      LOOKUP: 5 5 0 1 1 0 4 5 5\n"
                       "\t      STATFS: 9 9 0 1 1 0 9 9 0\n"
                       "\n"
                       "device tmpfs mounted on /tmp with fstype tmpfs\n";
    struct mount_stats stats;
    assert_true(mountstats_next(&text, &stats));
    assert_string_equal(stats.target, "/mnt/my data");
    assert_int_equal(stats.counters.op[OP_READ].requests, 10);
    assert_int_equal(stats.counters.op[OP_READ].sectors, 80);
    assert_int_equal(stats.counters.op[OP_WRITE].ms, 158);
    assert_int_equal(stats.counters.op[OP_FLUSH].requests, 1);
    assert_int_equal(stats.calls.other.requests, 5);
    assert_int_equal(stats.calls.retransmits, 3);
    assert_int_equal(stats.calls.failures, 2);
    assert_int_equal(stats.calls.replies, 48);
    assert_false(mountstats_next(&text, &stats));
}

static struct condition_row status_of(const char *type, const char *status)
{
    struct condition_row answer;
    condition_clear(&answer);
    mapper_status_take(&(struct mapper_target){type, status, "s 8:0 8:16 4096 0", 16384}, &answer);
    return answer;
}

static uint32_t trouble_of(const char *type, const char *status)
{
    const struct condition_row answer = status_of(type, status);
    return condition_health(&answer) & ~(uint32_t)HEALTH_CHECKED;
}

TEST(a_mapper_status_gives_space_and_hits)
{
    const struct condition_row pool =
        status_of("thin-pool", "0 512/2048 32/128 - rw no_discard - 512");
    assert_figure(pool.space_used_pct, 25);
    assert_figure(pool.space_free_kib, 6144);
    assert_figure(pool.pool_metadata_pct, 25);
    const struct condition_row cache =
        status_of("cache", "8 9/2048 128 6/128 110 90 32 0 0 6 2 1 writeback 0 smq 0 rw -");
    assert_figure(cache.hit_count, 110);
    assert_figure(cache.miss_count, 90);
    assert_figure(cache.block_cache_dirty_kib, 128);
    const struct condition_row old = status_of("writecache", "0 2040 2010 0");
    assert_figure(old.block_cache_dirty_kib, 120);
    assert_false(known(old.hit_count));
}

TEST(a_mapper_status_gives_health)
{
    assert_int_equal(trouble_of("linear", ""), 0);
    assert_int_equal(trouble_of("thin", "Fail"), HEALTH_OFFLINE);
    assert_int_equal(trouble_of("thin-pool", "0 9/9 1/128 - ro x needs_check 4"),
                     HEALTH_FULL | HEALTH_READ_ONLY | HEALTH_WARNING);
    assert_int_equal(trouble_of("raid", "raid1 2 AA 64/64 idle 0 0 -"), 0);
    assert_int_equal(trouble_of("raid", "raid1 2 aa 16/64 resync 0 0 -"), HEALTH_REBUILDING);
    assert_int_equal(trouble_of("raid", "raid1 2 Aa 16/64 recover 0 0 -"),
                     HEALTH_DEGRADED | HEALTH_REBUILDING);
    assert_int_equal(trouble_of("raid", "raid1 2 AA 16/64 check 0 0 -"), HEALTH_CHECKING);
    assert_figure(status_of("raid", "raid1 2 AA 16/64 check 0 0 -").rebuild_pct, 25);
    assert_int_equal(trouble_of("multipath", "2 0 0 0 1 1 E 0 2 0 8:0 A 0 8:16 F 1"),
                     HEALTH_DEGRADED);
    assert_int_equal(trouble_of("multipath", "2 0 0 0 1 1 E 0 2 0 8:0 F 1 8:16 F 1"),
                     HEALTH_OFFLINE);
    assert_int_equal(trouble_of("multipath", "2 0 0 0 0 0"), HEALTH_OFFLINE);
    assert_int_equal(trouble_of("mirror", "2 253:1 253:2 32/32 1 AA 3 disk 253:0 A"), 0);
    assert_int_equal(trouble_of("mirror", "2 253:1 253:2 31/32 1 AD 1 core"), HEALTH_DEGRADED);
    assert_int_equal(trouble_of("raid", "raid5_ls 3 AAA 64/64 idle 8 0 -"), HEALTH_WARNING);
    assert_int_equal(trouble_of("raid", "raid1 2 AA 64/64 idle 8 0 -"), 0);
}

TEST(a_device_without_figures_takes_none_of_the_next)
{
    struct amounts_list list = {0};
    amounts_parse("8:0 8:16 rbytes=4096 wbytes=0 rios=1 wios=2 dbytes=9 dios=9\n9:0 \n7:1 rbps=max "
                  "riops=50\n(unknown) rbytes=7 wbytes=7 rios=7 wios=7\n",
                  &list);
    assert_int_equal(list.count, 4);
    assert_false(known(list.all[0].at[READS]));
    assert_figure(list.all[1].at[READ_BYTES], 4096);
    assert_figure(list.all[1].at[WRITES], 2);
    assert_false(known(list.all[3].at[READ_BYTES]));
    assert_figure(amounts_find(&list, 7, 1)->at[READS], 50);
    free(list.all);
}

#define CONTAINER "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

TEST(a_cgroup_is_named_by_its_path)
{
    static const char *const names[][2] = {
        {"/system.slice/my\\x2dapp.service", "my-app.service"},
        {"/system.slice/docker-" CONTAINER ".scope", "docker 0123456789ab"},
        {"/docker/" CONTAINER, "docker 0123456789ab"},
        {"/machine.slice/libpod-conmon-" CONTAINER ".scope", "libpod-conmon-" CONTAINER ".scope"},
        {"/kubepods.slice/kubepods-pod11112222_3333_4444_5555_666677778888.slice", "pod 11112222"},
        {"/system.slice/podman.service", "podman.service"},
        {"/lxc.payload.web", "web"}};
    char name[CGROUP_NAME_MAX];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        cgroup_name_by_path(names[i][0], name);
        assert_string_equal(name, names[i][1]);
    }
    assert_true(cgroup_contains("/a", "/a/b") && cgroup_contains("/", "/a") &&
                cgroup_contains("/a", "/a"));
    assert_false(cgroup_contains("/a", "/ab") || cgroup_contains("/", ""));
}

TEST(a_counter_that_is_new_or_falls_gives_no_growth)
{
    struct counter_memory memory = {0};
    double values[] = {10, 10};
    counter_memory_subtract(&memory, "a", values, 2);
    assert_false(known(values[0]));
    values[0] = 14;
    values[1] = 3;
    counter_memory_subtract(&memory, "a", values, 2);
    assert_figure(values[0], 4);
    assert_false(known(values[1]));
    counter_memory_free(&memory);
}

static int gate[2];

static void wait_at_gate(struct side_job *job)
{
    (void)job;
    char byte = 0;
    if (read(gate[0], &byte, 1) != 0)
        abort();
}

static void pass(struct side_job *job)
{
    (void)job;
}

static bool comes_to_end(const struct side_job *job)
{
    for (int tries = 0; job->busy && tries < 10000; tries++)
        clock_pause(NS_PER_MS);
    return !job->busy;
}

TEST(a_job_ends_behind_a_hundred_that_hang)
{
    static struct side_job hung[100];
    static struct side_job quick = {.run = pass};
    assert_int_equal(pipe(gate), 0);
    for (size_t i = 0; i < COUNT_OF(hung); i++) {
        hung[i].run = wait_at_gate;
        side_jobs_add(&hung[i]);
    }
    side_jobs_add(&quick);
    side_jobs_run(100 * NS_PER_MS);
    for (int round = 0; quick.busy && round < 1000; round++) /* on a busy machine */
        side_jobs_run(NS_PER_MS);
    assert_true(comes_to_end(&quick));
    assert_true(hung[0].busy);
    assert_int_equal(close(gate[1]), 0);
    for (size_t i = 0; i < COUNT_OF(hung); i++)
        assert_true(comes_to_end(&hung[i]));
}

int main(void)
{
    const struct CMUnitTest storage[] = {
        cmocka_unit_test(mountstats_gives_payload_calls_and_retransmissions),
        cmocka_unit_test(a_mapper_status_gives_space_and_hits),
        cmocka_unit_test(a_mapper_status_gives_health),
        cmocka_unit_test(a_device_without_figures_takes_none_of_the_next),
        cmocka_unit_test(a_cgroup_is_named_by_its_path),
        cmocka_unit_test(a_counter_that_is_new_or_falls_gives_no_growth),
        cmocka_unit_test(a_job_ends_behind_a_hundred_that_hang),
    };
    return cmocka_run_group_tests(storage, NULL, NULL);
}
