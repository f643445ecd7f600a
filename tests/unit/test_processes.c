/* The classes of waits, and the parts of a process's description. */
#include "unit.h"

#include <sys/syscall.h>

#include "collect/process/description.h"
#include "collect/process/task_files.h"
#include "collect/waits/classify.h"
#include "util/text.h"

/* The frames are separated by spaces, the innermost first. */
static const char *class_of(const char *frames, long call, uint32_t signs)
{
    struct sleep sleep = {.call = kind_of_call(call), .signs = signs};
    char frame[64];
    for (bool first = true; text_next_word(&frames, ' ', frame, sizeof frame); first = false)
        sleep.clues |= classify_frame(frame, first);
    return wait_class_words[classify_sleep(&sleep).kind];
}

TEST(a_wait_is_classed_by_all_its_frames_and_its_call)
{
    static const struct {
        const char *frames;
        long call;
        uint32_t signs;
        const char *expected;
    } cases[] = {
        {"folio_wait_bit_common filemap_read", SYS_read, SIGN_BLOCKED, "read"},
        {"folio_wait_bit_common filemap_fault", SYS_write, SIGN_BLOCKED, "page_fault"},
        {"folio_wait_bit_common do_swap_page", SYS_read, SIGN_BLOCKED, "swap"},
        {"folio_wait_bit_common", -1, SIGN_BLOCKED, "page_fault"},
        {"folio_wait_bit_common filemap_read nfs_file_read", SYS_read, SIGN_BLOCKED, "remote"},
        {"jbd2_log_wait_commit", SYS_fsync, SIGN_BLOCKED, "sync"},
        {"jbd2_log_wait_commit", SYS_unlinkat, SIGN_BLOCKED, "journal"},
        {"__iomap_dio_rw ext4_file_write_iter", SYS_pwrite64, SIGN_BLOCKED, "write"},
        {"__iomap_dio_rw", SYS_pwrite64, SIGN_BLOCKED | SIGN_SYNC_FILE, "sync"},
        {"ext4_file_write_iter", SYS_pwrite64, SIGN_BLOCKED, "lock"},
        {"chmod_common", SYS_fchmodat, SIGN_BLOCKED, "lock"},
        {"xfs_buf_iowait path_openat", SYS_openat, SIGN_BLOCKED, "metadata"},
        {"balance_dirty_pages", SYS_copy_file_range, SIGN_BLOCKED, "dirty_limit"},
        {"blk_mq_get_tag __iomap_dio_rw", SYS_read, SIGN_BLOCKED, "request_queue"},
        {"percpu_rwsem_wait mnt_want_write", SYS_mkdirat, SIGN_BLOCKED, "frozen"},
        {"percpu_rwsem_wait cgroup_can_fork", SYS_clone, SIGN_BLOCKED, "other"},
        {"request_wait_answer", SYS_statfs, 0, "remote"},
        {"fuse_dev_do_read", SYS_read, 0, "other"},
        {"synchronize_rcu_normal", SYS_membarrier, SIGN_BLOCKED, "other"},
        {"kernel_clone", SYS_clone, SIGN_BLOCKED, "other"},
        {"some_new_driver_wait", SYS_ioctl, SIGN_BLOCKED, "unknown"},
        {"some_new_driver_wait", SYS_ioctl, 0, "other"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(class_of(cases[i].frames, cases[i].call, cases[i].signs),
                            cases[i].expected);
}

TEST(a_name_in_stat_may_hold_brackets_and_spaces)
{
    struct task_stat stat;
    assert_true(task_stat_parse(
        "7 (a) R 1 (b) D 5 7 7 0 -1 2097152 10 11 0 0 100 200 300 400 20 0 1 0 250 0", &stat));
    assert_string_equal(stat.name, "a) R 1 (b");
    assert_int_equal(stat.state, 'D');
    assert_int_equal(stat.ppid, 5);
    assert_true(stat.kernel_thread);
    assert_int_equal(stat.child_faults, 11);
    assert_int_equal(stat.born_ns, 2500 * NS_PER_MS);
    assert_false(task_stat_parse("7 (a) D 5 7", &stat));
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
        cmocka_unit_test(a_wait_is_classed_by_all_its_frames_and_its_call),
        cmocka_unit_test(a_name_in_stat_may_hold_brackets_and_spaces),
        cmocka_unit_test(a_cgroup_is_the_unified_one_or_else_systemds),
    };
    return cmocka_run_group_tests(processes, NULL, NULL);
}
