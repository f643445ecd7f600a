/* A program that times its own phases. It prints, as JSON, the seconds that each class of wait has
 * taken: a phase's wall time, less its time on a CPU or waiting for one.
 *
 * Usage: phases COLD_FILE NEW_FILE ROUNDS */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096, STRIDE = 16 * PAGE, SLEEP_US = 2000, SPINS = 500000 };
enum phase { READ, PAGE_FAULT, SYNC, OTHER, CPU, PHASES };

static long check(long result, const char *what)
{
    if (result < 0) {
        perror(what);
        exit(1);
    }
    return result;
}

static double clock_s(clockid_t clock)
{
    struct timespec now;
    check(clock_gettime(clock, &now), "clock");
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double asleep_s(void)
{
    char text[128] = "";
    char *rest = NULL;
    const int fd = (int)check(open("/proc/self/schedstat", O_RDONLY), "schedstat");
    check(read(fd, text, sizeof text - 1), "schedstat");
    check(close(fd), "schedstat");
    (void)strtod(text, &rest);
    return clock_s(CLOCK_MONOTONIC) - clock_s(CLOCK_THREAD_CPUTIME_ID) - strtod(rest, NULL) / 1e9;
}

int main(int argc, char **argv)
{
    static char page[PAGE];
    double seconds[PHASES] = {0};
    if (argc != 4)
        return 2;
    const long rounds = strtol(argv[3], NULL, 10);
    const int cold = (int)check(open(argv[1], O_RDONLY), argv[1]);
    const int fresh = (int)check(open(argv[2], O_WRONLY | O_CREAT, 0600), argv[2]);
    const size_t length = (size_t)(2 * rounds * STRIDE);
    void *start = mmap(NULL, length, PROT_READ, MAP_SHARED, cold, 0);
    check(start == MAP_FAILED ? -1 : madvise(start, length, MADV_RANDOM), "map");
    const volatile char *mapped = start;
    check(-posix_fadvise(cold, 0, 0, POSIX_FADV_RANDOM), "fadvise");
    for (enum phase phase = 0; phase < PHASES; phase++) {
        const double began_s = asleep_s();
        for (long i = 0; i < rounds; i++) {
            if (phase == READ)
                check(pread(cold, page, PAGE, i * STRIDE), "read");
            if (phase == PAGE_FAULT)
                page[0] = mapped[(rounds + i) * STRIDE];
            if (phase == SYNC)
                check(write(fresh, page, PAGE) < 0 ? -1 : fsync(fresh), "sync");
            if (phase == OTHER)
                check(usleep(SLEEP_US), "sleep");
            for (volatile long spin = 0; phase == CPU && spin < SPINS;)
                spin++;
        }
        seconds[phase] = asleep_s() - began_s;
    }
    return printf("{\"read\":%f,\"page_fault\":%f,\"sync\":%f,\"other\":%f,\"cpu\":%f}\n",
                  seconds[READ], seconds[PAGE_FAULT], seconds[SYNC], seconds[OTHER],
                  clock_s(CLOCK_THREAD_CPUTIME_ID)) < 0;
}
