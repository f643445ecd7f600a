/* The share of waiting, and the parts of a process's description. */
#include "unit.h"

#include <sys/syscall.h>

#include "collect/process/description.h"
#include "collect/process/wait_share.h"

/* A letter for each look, in the order of enum wait_kind; a capital is a wait that goes on. */
static struct wait_looks looks_of(const char *kinds)
{
    static const char letters[] = ".rua";
    struct wait_looks looks = {0};
    for (; *kinds != '\0'; kinds++)
        wait_looks_count(&looks, (enum wait_kind)(strchr(letters, *kinds | ' ') - letters),
                         *kinds != 'A');
    return looks;
}

static double share_of(const char *kinds, double delay_share, bool uses_storage)
{
    const struct wait_looks looks = looks_of(kinds);
    return wait_share_pct(&looks, delay_share, uses_storage);
}

TEST(the_accounting_replaces_the_looks_only_for_what_it_counts)
{
    assert_figure(share_of("a.u.......", 0, true), 20);
    assert_figure(share_of("a.u.......", 0.37, true), 47);
    assert_figure(share_of("a....aAAAA", 0.1, true), 50);
    assert_figure(share_of("aA........", 3.2, true), 20); /* a long wait has ended */
    assert_figure(share_of("a", 0.62, true), 62);
    assert_unknown(share_of("aaa", 0, true));
}

TEST(only_a_wait_on_storage_counts)
{
    assert_figure(share_of("rrrr", 0.9, false), 0);
    assert_figure(share_of("rrr.", 0, true), 75);
    assert_int_equal(waiting_kind("jbd2_log_wait_commit", SYS_fsync), WAIT_UNACCOUNTED);
    assert_int_equal(waiting_kind("folio_wait_bit_common", -2), WAIT_ACCOUNTED);
    assert_int_equal(waiting_kind("rwsem_down_write_slowpath", SYS_pwrite64), WAIT_UNACCOUNTED);
    assert_int_equal(waiting_kind("rwsem_down_write_slowpath", SYS_munmap), WAIT_NOT_STORAGE);
    assert_int_equal(waiting_kind("kernel_clone", SYS_clone), WAIT_NOT_STORAGE);
}

static void assert_cgroup(const char *text, const char *expected)
{
    struct buf path = {0};
    description_parse_cgroup(text, &path);
    assert_string_equal(buf_text(&path), expected);
    buf_free(&path);
}

TEST(a_cgroup_is_the_unified_one_or_else_systemds)
{
    assert_cgroup("0::/system.slice/a:b.service\n", "/system.slice/a:b.service");
    assert_cgroup("4:blkio:/\n1:name=systemd:/system.slice/cron.service\n0::/\n",
                  "/system.slice/cron.service");
    assert_cgroup("0::/", "/");
    assert_cgroup("", "");
}

int main(void)
{
    const struct CMUnitTest processes[] = {
        cmocka_unit_test(the_accounting_replaces_the_looks_only_for_what_it_counts),
        cmocka_unit_test(only_a_wait_on_storage_counts),
        cmocka_unit_test(a_cgroup_is_the_unified_one_or_else_systemds),
    };
    return cmocka_run_group_tests(processes, NULL, NULL);
}
