/* The benchmarks' floors and stopwatches.
 *
 *   meter diskstats              reads /proc/diskstats once a second, and does nothing else
 *   meter reads FILE             a bare loop of 4 KiB preads for 0.3 s; prints us per read
 *   meter pipe                   two processes pass a byte to and fro for 0.3 s; prints us per
 * round meter cpu PID...             prints the ns of CPU that they have used, ended threads
 * included meter time COMMAND...        prints its real seconds and its peak resident KiB meter pty
 * SECONDS COMMAND... runs it on a 120x40 terminal. Prints its pid; then the ms until "total" was
 * drawn, and the bytes a second of the second half meter keys COMMAND...        types at it there;
 * prints the mean and the longest ms to an answer
 */
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static _Alignas(4096) char buffer[1 << 20];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int watch_diskstats(void)
{
    const int fd = open("/proc/diskstats", O_RDONLY);
    for (ssize_t got = 0; got == 0; sleep(1))
        for (off_t at = 0; (got = pread(fd, buffer, sizeof buffer, at)) > 0;)
            at += got;
    return 1;
}

static int time_reads(const char *path)
{
    const int fd = open(path, O_RDONLY);
    const off_t size = lseek(fd, 0, SEEK_END);
    const double start = now();
    long count = 0;
    while (now() < start + 0.3)
        for (off_t at = 0; at < size; at += 4096, count++)
            if (pread(fd, buffer, 4096, at) != 4096)
                return 1;
    return printf("%f\n", (now() - start) * 1e6 / (double)count) < 0;
}

static int time_pipe(void)
{
    int there[2];
    int back[2];
    if (pipe(there) != 0 || pipe(back) != 0)
        return 1;
    const pid_t pid = fork();
    if (pid == 0) {
        close(there[1]);
        while (read(there[0], buffer, 1) == 1 && write(back[1], buffer, 1) == 1) {
        }
        _exit(0);
    }
    const double start = now();
    long count = 0;
    for (; pid > 0 && now() < start + 0.3; count++)
        if (write(there[1], buffer, 1) != 1 || read(back[0], buffer, 1) != 1)
            return 1;
    return pid < 0 || printf("%f\n", (now() - start) * 1e6 / (double)count) < 0;
}

static int time_command(char **command)
{
    struct rusage used;
    int status = 0;
    const double start = now();
    const pid_t pid = fork();
    if (pid == 0) {
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        _exit(execvp(command[0], command));
    }
    return wait4(pid, &status, 0, &used) != pid || status != 0 ||
           printf("%f %ld\n", now() - start, used.ru_maxrss) < 0;
}

static pid_t start_on_terminal(int *terminal, char **command)
{
    const pid_t pid = forkpty(terminal, NULL, NULL, &(struct winsize){.ws_row = 40, .ws_col = 120});
    if (pid == 0)
        _exit(execvp(command[0], command));
    return pid;
}

static void drain(int terminal, double seconds)
{
    for (const double end = now() + seconds; now() < end;)
        if (poll(&(struct pollfd){terminal, POLLIN, 0}, 1, 10) > 0 &&
            read(terminal, buffer, sizeof buffer) < 0)
            return;
}

/* Once the history is full, > slows the samples down, so that only a key makes the screen write. */
static int time_keys(char **command)
{
    static const char keys[] = "2135671zzzuuw1?1CCvv";
    enum { ROUNDS = 5 };
    int terminal = -1;
    double sum = 0;
    double longest = 0;
    const pid_t pid = start_on_terminal(&terminal, command);
    if (pid < 0)
        return 1;
    drain(terminal, 8);
    bool ok = write(terminal, ">>>>>>>>>>>>", 12) == 12;
    for (size_t i = 0; ok && i < ROUNDS * strlen(keys); i++) {
        drain(terminal, 0.1);
        const double start = now();
        ok = write(terminal, &keys[i % strlen(keys)], 1) == 1 &&
             poll(&(struct pollfd){terminal, POLLIN, 0}, 1, 1000) > 0;
        const double ms = (now() - start) * 1000;
        sum += ms;
        longest = ms > longest ? ms : longest;
    }
    kill(pid, SIGKILL);
    return waitpid(pid, NULL, 0) != pid || !ok ||
           printf("%.1f %.1f\n", sum / ROUNDS / (double)strlen(keys), longest) < 0;
}

static int host_terminal(double seconds, char **command)
{
    int terminal = -1;
    double first = -1;
    double bytes = 0;
    const double start = now();
    const pid_t pid = start_on_terminal(&terminal, command);
    if (pid < 0 || printf("%d\n", pid) < 0 || fflush(stdout) != 0)
        return 1;
    while (now() < start + seconds) {
        const ssize_t got = poll(&(struct pollfd){terminal, POLLIN, 0}, 1, 50) > 0
                                ? read(terminal, buffer, sizeof buffer)
                                : 0;
        if (got < 0)
            break;
        first =
            first < 0 && memmem(buffer, (size_t)got, "total", 5) != NULL ? now() - start : first;
        bytes += now() > start + seconds / 2 ? (double)got : 0;
    }
    kill(pid, SIGKILL);
    return waitpid(pid, NULL, 0) != pid ||
           printf("%.1f %.0f\n", first * 1000, bytes / (seconds / 2)) < 0;
}

static int add_up_cpu(char **pids)
{
    long long ns = 0;
    for (; *pids != NULL; pids++) {
        clockid_t clock = 0;
        struct timespec used;
        if (clock_getcpuclockid((pid_t)strtol(*pids, NULL, 10), &clock) != 0 ||
            clock_gettime(clock, &used) != 0)
            return 1;
        ns += used.tv_sec * 1000000000LL + used.tv_nsec;
    }
    return printf("%lld\n", ns) < 0;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "diskstats") == 0)
        return watch_diskstats();
    if (argc == 2 && strcmp(argv[1], "pipe") == 0)
        return time_pipe();
    if (argc == 3 && strcmp(argv[1], "reads") == 0)
        return time_reads(argv[2]);
    if (argc > 2 && strcmp(argv[1], "cpu") == 0)
        return add_up_cpu(argv + 2);
    if (argc > 2 && strcmp(argv[1], "time") == 0)
        return time_command(argv + 2);
    if (argc > 2 && strcmp(argv[1], "keys") == 0)
        return time_keys(argv + 2);
    return argc > 3 && strcmp(argv[1], "pty") == 0 ? host_terminal(strtod(argv[2], NULL), argv + 3)
                                                   : 2;
}
