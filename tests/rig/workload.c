/* Workloads whose truth is known, and two odd jobs, for the tests and the benchmarks.
 *
 *   workload read FILE BLOCK [BYTES]   read(2) from the start
 *   workload pread FILE BLOCK [BYTES]  the same with pread(2)
 *   workload strided FILE              pread 128 KiB of each MiB, 16 KiB at a time
 *   workload mapped FILE STRIDE        map it, and copy 128 KiB of each STRIDE bytes
 *   workload sendfile FILE             send it to /dev/null
 *   workload uring FILE                read it through io_uring, 64 KiB at a time
 *   workload lease FILE                map it, take a write lease on it, and keep reading it
 *   workload threads FILE              keep reading 1 MiB of it directly, in a new thread each time
 *   workload churn FILE                keep writing 2 MiB to it, and deleting it
 *   workload mapper FILE               map it, close it, and keep making system calls
 *   workload scribble FILE             map it, change every page, and sync it
 *   workload unlinked FILE MIB         delete a new file, write it, sync it, and read it back cold
 *   workload halting FILE              read it directly for 50 ms and sleep for 50 ms, for ever
 *   workload pair FILE                 a thread "reader" reads it directly, and the first sleeps
 *   workload pin FILE BYTES            lock its start in the cache, say so, and wait
 *   workload litter DIR N              make N files of 4 KiB, and sync the filesystem
 *   workload no-uring COMMAND...       run it with io_uring refused, as Docker does
 *   workload loops add|remove FIRST N  make or remove idle loop devices
 *   workload sleepers N                hold N idle processes until stdin ends */
#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <linux/filter.h>
#include <linux/loop.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/quota.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { RUN = 128 * 1024, PIECE = 16 * 1024, STRIDE = 1024 * 1024, REMOVERS = 64 };

static _Alignas(4096) char buffer[16 * STRIDE];

static long check(long result, const char *what)
{
    if (result < 0) {
        perror(what);
        exit(1);
    }
    return result;
}

static long number(const char *text)
{
    return text != NULL ? strtol(text, NULL, 10) : 0;
}

static void read_file(const char *how, char **arguments)
{
    const int fd = (int)check(open(arguments[0], O_RDONLY), arguments[0]);
    const off_t size = check(lseek(fd, 0, SEEK_END), "lseek");
    const long block = number(arguments[1]);
    check(lseek(fd, 0, SEEK_SET), "lseek");
    if (strcmp(how, "strided") == 0) {
        for (off_t at = 0; at < size;
             at += at % STRIDE + PIECE == RUN ? STRIDE - RUN + PIECE : PIECE)
            check(pread(fd, buffer, PIECE, at), "pread");
    } else if (strcmp(how, "mapped") == 0) {
        const char *bytes = mmap(NULL, (size_t)size, PROT_READ, MAP_SHARED, fd, 0);
        check(bytes == MAP_FAILED ? -1 : 0, "mmap");
        for (off_t at = 0; at + RUN <= size; at += block) {
            memcpy(buffer, bytes + at, RUN);
            __asm__ volatile("" : : "r"(buffer) : "memory");
        }
    } else {
        const off_t end = arguments[2] != NULL ? number(arguments[2]) : size;
        for (off_t at = 0; at < end; at += block)
            check(how[0] == 'r' ? read(fd, buffer, (size_t)block)
                                : pread(fd, buffer, (size_t)block, at),
                  how);
    }
}

static void send_file(const char *path)
{
    const int fd = (int)check(open(path, O_RDONLY), path);
    const int null = (int)check(open("/dev/null", O_WRONLY), "/dev/null");
    while (check(sendfile(null, fd, NULL, STRIDE), "sendfile") > 0)
        continue;
}

static void read_by_uring(const char *path)
{
    const int fd = (int)check(open(path, O_RDONLY), path);
    struct io_uring ring;
    struct io_uring_cqe *done = NULL;
    check(io_uring_queue_init(2, &ring, 0), "io_uring");
    for (long at = 0, got = 1; got > 0; at += got) {
        io_uring_prep_read(io_uring_get_sqe(&ring), fd, buffer, RUN / 2, at);
        check(io_uring_submit(&ring), "submit");
        check(io_uring_wait_cqe(&ring, &done), "wait");
        got = check(done->res, "read");
        io_uring_cqe_seen(&ring, done);
    }
}

static void hold_mapped(const char *path, int leases)
{
    int fd = (int)check(open(path, leases ? O_RDWR : O_RDONLY), path);
    check(mmap(NULL, PIECE, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED ? -1 : 0, "mmap");
    if (leases) {
        check(fcntl(fd, F_SETLEASE, F_WRLCK), "lease");
    } else {
        check(close(fd), "close");
        fd = (int)check(open("/dev/zero", O_RDONLY), "/dev/zero");
    }
    while (check(pread(fd, buffer, PIECE, 0), "pread") > 0)
        usleep(20000);
}

static void set_quota(const char *device, long user, long kib)
{
    struct dqblk quota = {.dqb_bhardlimit = (uint64_t)kib, .dqb_valid = QIF_BLIMITS};
    check(quotactl((int)QCMD((uint32_t)Q_SETQUOTA, USRQUOTA), device, (int)user, (char *)&quota),
          device);
}

static void pin(const char *path, size_t length)
{
    const int fd = (int)check(open(path, O_RDONLY), path);
    void *bytes = mmap(NULL, length, PROT_READ, MAP_SHARED, fd, 0);
    check(bytes == MAP_FAILED ? -1 : madvise(bytes, length, MADV_RANDOM), "mmap");
    check(mlock(bytes, length), "mlock");
    check(write(STDOUT_FILENO, "pinned\n", 7), "write");
    pause();
}

static void *read_directly(void *path)
{
    const int fd = (int)check(open(path, O_RDONLY | O_DIRECT), path);
    check(read(fd, buffer, STRIDE), "read");
    check(close(fd), "close");
    return NULL;
}

static void read_in_threads(char *path)
{
    pthread_t thread;
    while (pthread_create(&thread, NULL, read_directly, path) == 0 &&
           pthread_join(thread, NULL) == 0)
        usleep(50000);
}

static void churn(const char *path)
{
    for (;;) {
        const int fd = (int)check(open(path, O_WRONLY | O_CREAT, 0600), path);
        check(write(fd, buffer, 2 * STRIDE), "write");
        check(unlink(path), "unlink");
        check(close(fd), "close");
        usleep(50000);
    }
}

static void scribble(const char *path)
{
    const int fd = (int)check(open(path, O_RDWR), path);
    const size_t size = (size_t)check(lseek(fd, 0, SEEK_END), "lseek");
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    check(bytes == MAP_FAILED ? -1 : close(fd), "mmap");
    for (size_t at = 0; at < size; at += 4096)
        bytes[at]++;
    check(msync(bytes, size, MS_SYNC), "msync");
}

static void use_unlinked(const char *path, long mib)
{
    const int fd = (int)check(open(path, O_RDWR | O_CREAT | O_EXCL, 0600), path);
    check(unlink(path), "unlink");
    for (long i = 0; i < mib; i++)
        check(write(fd, buffer, STRIDE), "write");
    check(fsync(fd), "fsync");
    check(-posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED), "fadvise");
    for (long i = 0; i < mib; i++)
        check(pread(fd, buffer, STRIDE, i * STRIDE), "pread");
}

static long now_ms(void)
{
    struct timespec now;
    check(clock_gettime(CLOCK_MONOTONIC, &now), "clock");
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static _Noreturn void read_for_ever(const char *path, int pause_ms)
{
    const int fd = (int)check(open(path, O_RDONLY | O_DIRECT), path);
    for (;;) {
        for (const long end = now_ms() + 50; now_ms() < end;)
            check(pread(fd, buffer, 4096, 0), "pread");
        usleep((useconds_t)pause_ms * 1000);
    }
}

static void *read_as_thread(void *path)
{
    check(prctl(PR_SET_NAME, "reader"), "prctl");
    read_for_ever(path, 0);
}

static void read_in_pair(char *path)
{
    pthread_t thread;
    check(-pthread_create(&thread, NULL, read_as_thread, path), "thread");
    pause();
}

static void litter(const char *path, long count)
{
    const int directory = (int)check(open(path, O_RDONLY | O_DIRECTORY), path);
    char name[32];
    for (long i = 0; i < count; i++) {
        check(snprintf(name, sizeof name, "f%ld", i), "snprintf");
        const int fd = (int)check(openat(directory, name, O_WRONLY | O_CREAT, 0600), name);
        check(write(fd, buffer, 4096), "write");
        check(close(fd), "close");
    }
    check(syncfs(directory), "syncfs");
}

static void refuse_uring(char **command)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_setup, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl");
    check(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}), "seccomp");
    check(execvp(command[0], command), command[0]);
}

/* Removing one takes a while, so several processes share the work. */
static void change_loops(const char *how, long first, long count)
{
    const int control = (int)check(open("/dev/loop-control", O_RDWR), "/dev/loop-control");
    for (long i = 0; strcmp(how, "add") == 0 && i < count; i++)
        check(ioctl(control, LOOP_CTL_ADD, first + i), "LOOP_CTL_ADD");
    for (long share = 0; strcmp(how, "remove") == 0 && share < REMOVERS; share++)
        if (check(fork(), "fork") == 0) {
            for (long i = share; i < count; i += REMOVERS)
                ioctl(control, LOOP_CTL_REMOVE, first + i);
            _exit(0);
        }
}

static void hold_sleepers(long count)
{
    for (long i = 0; i < count; i++)
        if (check(fork(), "fork") == 0)
            _exit(read(STDIN_FILENO, buffer, 1) < 0);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    if (strcmp(argv[1], "no-uring") == 0)
        refuse_uring(argv + 2);
    else if (strcmp(argv[1], "loops") == 0 && argc == 5)
        change_loops(argv[2], number(argv[3]), number(argv[4]));
    else if (strcmp(argv[1], "sleepers") == 0)
        hold_sleepers(number(argv[2]));
    else if (strcmp(argv[1], "sendfile") == 0)
        send_file(argv[2]);
    else if (strcmp(argv[1], "uring") == 0)
        read_by_uring(argv[2]);
    else if (strcmp(argv[1], "lease") == 0 || strcmp(argv[1], "mapper") == 0)
        hold_mapped(argv[2], argv[1][0] == 'l');
    else if (strcmp(argv[1], "threads") == 0)
        read_in_threads(argv[2]);
    else if (strcmp(argv[1], "churn") == 0)
        churn(argv[2]);
    else if (strcmp(argv[1], "scribble") == 0)
        scribble(argv[2]);
    else if (strcmp(argv[1], "unlinked") == 0)
        use_unlinked(argv[2], number(argv[3]));
    else if (strcmp(argv[1], "halting") == 0)
        read_for_ever(argv[2], 50);
    else if (strcmp(argv[1], "pair") == 0)
        read_in_pair(argv[2]);
    else if (strcmp(argv[1], "pin") == 0)
        pin(argv[2], (size_t)number(argv[3]));
    else if (strcmp(argv[1], "quota") == 0 && argc == 5)
        set_quota(argv[2], number(argv[3]), number(argv[4]));
    else if (strcmp(argv[1], "litter") == 0)
        litter(argv[2], number(argv[3]));
    else
        read_file(argv[1], argv + 2);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
