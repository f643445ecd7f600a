/* Steady loads for the incidents. Each goes on until it is killed. A link gives it another name.
 *
 *   load read FILE KIB THREADS [PAUSE_US]   direct reads at random places
 *   load write FILE KIB THREADS [PAUSE_US]  direct writes likewise
 *   load aio FILE KIB THREADS               direct reads through io_submit
 *   load cached FILE KIB THREADS            reads through the cache, without read-ahead
 *   load sync FILE KIB THREADS [PAUSE_US]   appends, and syncs each time
 *   load make FILE KIB THREADS [PAUSE_US]   makes the file, and removes it
 *   load memory - MIB 1                     changes pages of so much memory at random */
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096 };

static struct {
    const char *how, *path;
    int fd;
    long block_bytes, blocks, pause_us;
} load;

static long check(long result, const char *what)
{
    if (result < 0) {
        perror(what);
        exit(1);
    }
    return result;
}

static bool is(const char *how)
{
    return strcmp(load.how, how) == 0;
}

static void read_through_aio(const char *buffer, long at)
{
    static _Thread_local aio_context_t context;
    struct iocb request = {.aio_fildes = (__u32)load.fd,
                           .aio_buf = (size_t)buffer,
                           .aio_nbytes = (__u64)load.block_bytes,
                           .aio_offset = at};
    if (context == 0)
        check(syscall(SYS_io_setup, 1, &context), "io_setup");
    check(syscall(SYS_io_submit, context, 1, &(struct iocb *){&request}), "io_submit");
    check(syscall(SYS_io_getevents, context, 1, 1, &(struct io_event){0}, NULL), "io_getevents");
}

static _Noreturn void *transfer_for_ever(void *argument)
{
    (void)argument;
    unsigned int seed = (unsigned int)gettid();
    char *buffer = aligned_alloc(PAGE, (size_t)load.block_bytes);
    check(buffer != NULL ? 0 : -1, "memory");
    memset(buffer, 'x', (size_t)load.block_bytes);
    for (;;) {
        const long at = rand_r(&seed) % load.blocks * load.block_bytes;
        if (is("aio"))
            read_through_aio(buffer, at);
        else if (is("make"))
            check(close(creat(load.path, 0600)) | unlink(load.path), load.path);
        else if (is("sync"))
            check(write(load.fd, buffer, (size_t)load.block_bytes) < 0 ? -1 : fsync(load.fd),
                  "sync");
        else if (is("write"))
            check(pwrite(load.fd, buffer, (size_t)load.block_bytes, at), "write");
        else
            check(pread(load.fd, buffer, (size_t)load.block_bytes, at), "read");
        if (load.pause_us > 0)
            usleep((useconds_t)load.pause_us);
    }
}

static _Noreturn void use_memory(long mib)
{
    unsigned int seed = 1;
    const long pages = (mib << 20) / PAGE;
    volatile char *memory = malloc((size_t)pages * PAGE);
    check(memory != NULL ? 0 : -1, "memory");
    for (long turn = 0;; turn++)
        memory[(turn < pages ? turn : rand_r(&seed) % pages) * PAGE] = (char)(turn | 1);
}

int main(int argc, char **argv)
{
    if (argc < 5)
        return 2;
    load.how = argv[1];
    if (is("memory"))
        use_memory(strtol(argv[3], NULL, 10));
    int flags = is("write") ? O_WRONLY | O_DIRECT : O_RDONLY | (is("cached") ? 0 : O_DIRECT);
    if (is("sync") || is("make"))
        flags = O_WRONLY | O_CREAT | O_APPEND;
    load.path = argv[2];
    load.fd = (int)check(open(load.path, flags, 0600), load.path);
    load.block_bytes = strtol(argv[3], NULL, 10) * 1024;
    load.blocks = check(lseek(load.fd, 0, SEEK_END), "lseek") / load.block_bytes;
    load.blocks += load.blocks == 0;
    load.pause_us = argc > 5 ? strtol(argv[5], NULL, 10) : 0;
    if (is("cached"))
        check(-posix_fadvise(load.fd, 0, 0, POSIX_FADV_RANDOM), "fadvise");
    for (long more = strtol(argv[4], NULL, 10); more > 1; more--) {
        pthread_t thread;
        check(-pthread_create(&thread, NULL, transfer_for_ever, NULL), "thread");
    }
    transfer_for_ever(NULL);
}
