#include "cli/child.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/process/task_files.h"
#include "util/clock.h"
#include "util/io.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };

static void become_command(int gate, int report, char *const *words)
{
    char go = 0;
    if (read(gate, &go, 1) == 1)
        execvp(words[0], words);
    const int reason = errno;
    (void)io_write_all(report, &reason, sizeof reason); /* a parent that has gone needs no reason */
    _exit(EXIT_NOT_FOUND);
}

bool child_prepare(struct child *child, char *const *words, struct error *error)
{
    int gate[2] = {-1, -1};
    int report[2] = {-1, -1};
    pid_t pid = -1;
    if (pipe2(gate, O_CLOEXEC) == 0 && pipe2(report, O_CLOEXEC) == 0)
        pid = fork();
    if (pid == 0) {
        io_close(&gate[1]);
        become_command(gate[0], report[1], words);
    }
    io_close(&gate[0]);
    io_close(&report[1]);
    *child = (struct child){.pid = pid, .gate = gate[1], .report = report[0], .name = words[0]};
    if (pid < 0)
        child_abandon(child);
    return pid > 0 || fail_errno(error, errno, "cannot start %s", words[0]);
}

void child_abandon(struct child *child)
{
    io_close(&child->gate);
    io_close(&child->report);
    while (child->pid > 0 && waitpid(child->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    child->pid = 0;
}

int child_release(struct child *child, struct error *error)
{
    int reason = 0;
    child->started_ns = clock_now_ns();
    if (!io_write_all(child->gate, "", 1))
        reason = errno;
    while (reason == 0 && read(child->report, &reason, sizeof reason) < 0 && errno == EINTR)
        continue;
    io_close(&child->gate);
    io_close(&child->report);
    if (reason == 0)
        return 0;
    child_abandon(child);
    error_set(error, reason, false, "cannot run %s", child->name);
    return reason == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

bool child_collect(struct child *child, struct account *account)
{
    siginfo_t ended = {0};
    if (waitid(P_PID, (id_t)child->pid, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 ||
        ended.si_pid == 0)
        return false;
    account->real_s = seconds_of(clock_now_ns() - child->started_ns);
    /* Reaping adds a child's totals to its parent's; only root could read the zombie's own. */
    char text[320];
    struct rusage used = {0};
    int status = 0;
    io_read_line(AT_FDCWD, "/proc/self/io", text, sizeof text);
    const bool reaped = wait4(child->pid, &status, 0, &used) == child->pid;
    const struct task_io moved =
        task_io_minus(task_io_read(AT_FDCWD, "/proc/self/io"), task_io_parse(text));
    child->pid = 0;
    const int code = WIFSIGNALED(status) ? EXIT_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
    account->exit_status = reaped ? code : UNKNOWN;
    account->user_s = timeval_seconds(used.ru_utime);
    account->sys_s = timeval_seconds(used.ru_stime);
    account->max_rss_bytes = (double)used.ru_maxrss * 1024;
    account->major_faults = (double)used.ru_majflt;
    account->minor_faults = (double)used.ru_minflt;
    account->voluntary_switches = (double)used.ru_nvcsw;
    account->involuntary_switches = (double)used.ru_nivcsw;
    /* Less dmon's own reads: that text with its newline, and the byte that opened the gate. */
    account->app_read_bytes = moved.app_read - (double)strlen(text) - 2;
    account->app_write_bytes = moved.app_write;
    account->storage_read_bytes = moved.read;
    account->storage_write_bytes = moved.write;
    account->cancelled_bytes = moved.cancelled;
    return true;
}
