/* What a system call says about a wait in it. The tracing programs use this too. */
#pragma once

#include <asm/unistd.h>

enum call_kind {
    /* A sleep in these is for no file: */
    CALL_IDLE,
    CALL_POLL,
    CALL_THREAD_LOCK,
    /* The first argument of these is a descriptor, but for a copy: */
    CALL_READ,
    CALL_WRITE,
    CALL_SYNC,
    CALL_COPY,
    CALL_FILE_LOCK,
    CALL_ON_FILE,
    /* The others: */
    CALL_SYNC_ALL,
    CALL_ON_PATH,
    CALL_ASYNC,
    CALL_SIGNAL,
    CALL_OTHER,
    CALL_NONE,   /* as in a page fault */
    CALL_UNSEEN, /* also that of a kernel thread */
};

// clang-format off
static inline __attribute__((always_inline)) enum call_kind kind_of_call(long number)
{
    switch (number) {
    case __NR_read: case __NR_pread64: case __NR_readv: case __NR_preadv: case __NR_preadv2:
    case __NR_readahead:
        return CALL_READ;
    case __NR_write: case __NR_pwrite64: case __NR_writev: case __NR_pwritev: case __NR_pwritev2:
    case __NR_ftruncate: case __NR_fallocate:
        return CALL_WRITE;
    case __NR_fsync: case __NR_fdatasync: case __NR_syncfs:
#ifdef __NR_sync_file_range
    case __NR_sync_file_range:
#endif
        return CALL_SYNC;
    case __NR_sync: case __NR_msync:
        return CALL_SYNC_ALL;
    case __NR_sendfile: case __NR_splice: case __NR_copy_file_range:
        return CALL_COPY;
    case __NR_flock: case __NR_fcntl:
        return CALL_FILE_LOCK;
    case __NR_getdents64: case __NR_fstat: case __NR_fstatfs: case __NR_fchmod: case __NR_fchown:
    case __NR_lseek: case __NR_ioctl: case __NR_fsetxattr: case __NR_fgetxattr:
        return CALL_ON_FILE;
    case __NR_openat: case __NR_statx: case __NR_mkdirat: case __NR_unlinkat: case __NR_renameat2:
    case __NR_linkat: case __NR_symlinkat: case __NR_fchmodat: case __NR_fchownat:
    case __NR_utimensat: case __NR_truncate: case __NR_statfs:
#ifdef __NR_newfstatat
    case __NR_newfstatat:
#endif
#ifdef __NR_open
    case __NR_open: case __NR_creat: case __NR_mkdir: case __NR_rmdir: case __NR_unlink:
    case __NR_rename: case __NR_renameat: case __NR_chmod:
#endif
        return CALL_ON_PATH;
    case __NR_io_submit: case __NR_io_getevents: case __NR_io_pgetevents: case __NR_io_uring_enter:
        return CALL_ASYNC;
    case __NR_futex:
#ifdef __NR_semop
    case __NR_semop:
#endif
#ifdef __NR_semtimedop
    case __NR_semtimedop:
#endif
        return CALL_THREAD_LOCK;
    case __NR_ppoll: case __NR_pselect6: case __NR_epoll_pwait:
#ifdef __NR_poll
    case __NR_poll: case __NR_epoll_wait:
#endif
#ifdef __NR_select
    case __NR_select:
#endif
        return CALL_POLL;
    case __NR_nanosleep: case __NR_clock_nanosleep: case __NR_wait4: case __NR_waitid:
    case __NR_recvfrom: case __NR_recvmsg: case __NR_sendto: case __NR_sendmsg: case __NR_accept4:
    case __NR_rt_sigsuspend: case __NR_rt_sigtimedwait: case __NR_restart_syscall:
        return CALL_IDLE;
    case __NR_kill: case __NR_tgkill:
        return CALL_SIGNAL;
    default:
        return number < 0 ? CALL_NONE : CALL_OTHER;
    }
}
// clang-format on

static inline __attribute__((always_inline)) int call_has_descriptor(enum call_kind kind)
{
    return kind >= CALL_READ && kind <= CALL_ON_FILE;
}

/* What the kernel's side has seen of a sleep, besides its stack and its call. */
enum sleep_sign {
    SIGN_BLOCKED = 1 << 0, /* no ordinary signal ends it */
    SIGN_IOWAIT = 1 << 1,
    SIGN_INODE_LOCK = 1 << 2,
    SIGN_FROZEN = 1 << 3,
    SIGN_SYNC_FILE = 1 << 4, /* a write to a file that was opened with O_SYNC or O_DSYNC */
    SIGN_ASYNC = 1 << 5,     /* its process had asynchronous requests at a device */
    SIGN_BEHIND = 1 << 6,    /* all else describes the wait of the thread that it slept behind */
    SIGN_LOOKED = 1 << 7,    /* it was seen once, and not timed */
};
