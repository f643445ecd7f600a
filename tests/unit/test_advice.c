/* Advised commands: what a shell makes of them, and when there is none. */
#include <stdio.h>

#include "unit.h"

#include "model/tables/cgroups.h"
#include "util/text.h"
#include "why/advice.h"

static const struct advice_place disk = {"sdb", TYPE_DISK, "/srv", "ext4", NULL, NULL};

TEST(a_shell_gets_each_name_back_as_one_argument)
{
    static const char *const names[] = {
        "/media/My Disk $(exit 1)", "it's",   "`false`;#", "~", "a*", "\"$HOME\" !! {a,b}", "=x",
        "/mnt/\xc3\xa9t\xc3\xa9",   "a\\x2db"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct draft draft = {0};
        char got[256] = "";
        char expected[256];
        advise_look(&draft, "", ARGUMENTS("printf", "<%s>", names[i]));
        FILE *shell = popen(draft.command, "r"); /* NOLINT(cert-env33-c): the shell is the judge */
        assert_non_null(shell);
        assert_non_null(fgets(got, sizeof got, shell));
        assert_int_equal(pclose(shell), 0);
        text_format(expected, sizeof expected, "<%s>", names[i]);
        assert_string_equal(got, expected);
    }
}

TEST(a_name_that_cannot_be_shown_whole_gives_no_command)
{
    char too_long[COMMAND_MAX] = "";
    memset(too_long, 'a', sizeof too_long - 1);
    const char *const names[] = {"a\nb", "a\x1b[2J", "a\xff", "a\\nb", "a\\", "", NULL, too_long};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct draft draft = {0};
        advise_change(&draft, "", ARGUMENTS("true"), ARGUMENTS("du", "--", names[i]));
        assert_string_equal(draft.command, "");
        assert_string_equal(draft.undo, "");
    }
}

TEST(a_leading_dash_is_no_option)
{
    struct draft draft = {0};
    advise_change(&draft, "", ARGUMENTS("du", "-x", "--", "-a"), ARGUMENTS("du", "-x", "--", "a"));
    assert_string_equal(draft.command, "du -x -- -a");
    assert_string_equal(draft.undo, "du -x a");
}

static struct draft limit_of(const char *cgroup, double version, const char *limit,
                             const struct advice_place *place)
{
    struct frame frame = {0};
    struct draft draft = {0};
    struct cgroup_row *row = frame_add_row(&frame, &cgroup_schema);
    row->cgroup = cgroup;
    row->io_version = version;
    row->limit = limit;
    advise_limit(&draft,
                 &(struct advice_process){"tar", cgroup, 9,
                                          .can_be_limited = advice_can_limit(&frame, cgroup)},
                 place, OP_READ, 5000);
    frame_free(&frame);
    assert_true(draft.advice[0] != '\0');
    return draft;
}

TEST(a_system_service_is_limited_until_the_next_boot)
{
    struct draft draft = limit_of("/system.slice/backup.service", 2, NULL, &disk);
    assert_string_equal(draft.command, "systemctl set-property --runtime backup.service "
                                       "'IOReadBandwidthMax=/dev/sdb 5M'");
    assert_string_equal(draft.undo, "systemctl set-property --runtime backup.service "
                                    "'IOReadBandwidthMax=/dev/sdb infinity'");
    draft = limit_of("/system.slice/system-a.slice/a@b\\x2dc.service", 2, NULL, &disk);
    assert_non_null(strstr(draft.command, " 'a@b\\x2dc.service' "));
    draft = limit_of("/system.slice/_io.service", 2, NULL, &disk);
    assert_non_null(strstr(draft.command, " io.service "));
}

TEST(no_other_unit_is_limited)
{
    static const char *const cgroups[] = {
        "/",
        "/init.scope",
        "/system.slice/cron.service",
        "/system.slice/crond.service",
        "/system.slice/anacron.service",
        "/system.slice/ssh.service",
        "/system.slice/sshd.service",
        "/system.slice/system-sshd.slice/sshd@1-a.service",
        "/system.slice/system-getty.slice/getty@tty1.service",
        "/system.slice/docker-1f.scope",
        "/user.slice/user-0.slice/session-4.scope",
        "/user.slice/user-9.slice/user@9.service",
        "/user.slice/user-9.slice/user@9.service/app.slice/db.service",
        "/lxc.payload.web/system.slice/db.service",
        "/../../system.slice/db.service",
        "/system.slice/docker-1f.scope/system.slice/db.service",
        "/system.slice/db.service/worker",
        "/machine.slice/box.service",
        "/system.slice/*.service",
        "/system.slice/a b.service",
        "/system.slice/lo...ng.service"};
    for (size_t i = 0; i < COUNT_OF(cgroups); i++)
        assert_string_equal(limit_of(cgroups[i], 2, NULL, &disk).command, "");
}

TEST(nor_is_one_where_that_would_not_work_or_would_replace_a_limit)
{
    const char *unit = "/system.slice/backup.service";
    const struct advice_place nfs = {"nfs-42", TYPE_NFS, "/srv", "nfs4", NULL, NULL};
    const struct advice_place zfs = {"sdb", TYPE_DISK, "/srv", "zfs", NULL, NULL};
    assert_string_equal(limit_of(unit, 1, NULL, &disk).command, "");
    assert_string_equal(limit_of(unit, UNKNOWN, NULL, &disk).command, "");
    assert_string_equal(limit_of(unit, 2, "9 reads/s on sdb", &disk).command, "");
    assert_string_equal(limit_of(unit, 2, NULL, &nfs).command, "");
    assert_string_equal(limit_of(unit, 2, NULL, &zfs).command, "");
}

TEST(only_a_process_that_runs_now_is_paused)
{
    struct draft draft = {0};
    advise_pause(&draft, &(struct advice_process){"tar", .pid = 258});
    advise_pause(&draft, &(struct advice_process){"init", .pid = 1, .runs_now = true});
    advise_pause(&draft, &(struct advice_process){"tar", .pid = UNKNOWN, .runs_now = true});
    assert_string_equal(draft.command, "");
    advise_pause(&draft, &(struct advice_process){"tar", .pid = 258, .runs_now = true});
    assert_string_equal(draft.command, "kill -STOP 258");
    assert_string_equal(draft.undo, "kill -CONT 258");
}

TEST(btrfs_has_its_own_read_ahead_and_discard_option)
{
    const struct advice_place btrfs = {"sdb", TYPE_DISK, "/srv", "btrfs", "12-ab", NULL};
    struct draft draft = {0};
    advise_read_ahead(&draft, &disk, 4096, 128);
    assert_string_equal(draft.command, "blockdev --setra 256 /dev/sdb");
    assert_string_equal(draft.undo, "blockdev --setra 8192 /dev/sdb");
    advise_read_ahead(&draft, &btrfs, 4096, 128);
    assert_string_equal(draft.command, "sh -c 'echo 128 >/sys/fs/btrfs/12-ab/bdi/read_ahead_kb'");
    assert_string_equal(draft.undo, "sh -c 'echo 4096 >/sys/fs/btrfs/12-ab/bdi/read_ahead_kb'");
    advise_fewer_discards(&draft, &btrfs);
    assert_non_null(strstr(draft.advice, "with 'nodiscard'"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shell_gets_each_name_back_as_one_argument),
        cmocka_unit_test(a_name_that_cannot_be_shown_whole_gives_no_command),
        cmocka_unit_test(a_leading_dash_is_no_option),
        cmocka_unit_test(a_system_service_is_limited_until_the_next_boot),
        cmocka_unit_test(no_other_unit_is_limited),
        cmocka_unit_test(nor_is_one_where_that_would_not_work_or_would_replace_a_limit),
        cmocka_unit_test(only_a_process_that_runs_now_is_paused),
        cmocka_unit_test(btrfs_has_its_own_read_ahead_and_discard_option),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
