/* The system call that a task is in, from its saved registers. */
#pragma once

#include <asm/unistd.h>

#include "collect/trace/common.bpf.h"

struct call {
    long number; /* negative outside a system call */
    __u64 count, position;
    __u32 descriptor;
};

INLINE struct call call_of(struct task_struct *task)
{
    const struct pt_regs *registers = (void *)bpf_task_pt_regs(task);
    if (task->flags & TASK_IO_WORKER) /* its registers are a copy of its creator's */
        return (struct call){__NR_io_uring_enter, 0, 0};
#if defined(__TARGET_ARCH_x86)
    return (struct call){(long)registers->orig_ax, registers->dx, registers->r10, registers->di};
#else
    return (struct call){registers->syscallno, registers->regs[2], registers->regs[3],
                         registers->orig_x0};
#endif
}

INLINE bool is_reading(long call)
{
    return call == __NR_read || call == __NR_pread64 || call == __NR_readv || call == __NR_preadv ||
           call == __NR_preadv2 || call == __NR_sendfile || call == __NR_splice ||
           call == __NR_copy_file_range || call == __NR_io_uring_enter || call == __NR_io_submit;
}

/* io_uring goes on with a read that had to wait whenever its task next leaves the kernel. */
INLINE bool may_be_reading(const struct task_struct *task, long call)
{
    return is_reading(call) || (bpf_core_field_exists(task->io_uring) && task->io_uring);
}

INLINE bool is_writing(long call)
{
    return call == __NR_write || call == __NR_pwrite64 || call == __NR_writev ||
           call == __NR_pwritev || call == __NR_pwritev2 || call == __NR_ftruncate ||
           call == __NR_fallocate;
}

INLINE bool is_syncing(long call)
{
    return call == __NR_fsync || call == __NR_fdatasync;
}

INLINE const struct file *file_of_descriptor(struct task_struct *task, __u32 descriptor)
{
    const struct fdtable *table = BPF_CORE_READ(task, files, fdt);
    const struct file *file = 0;
    if (descriptor < BPF_CORE_READ(table, max_fds))
        bpf_probe_read_kernel(&file, sizeof(void *), BPF_CORE_READ(table, fd) + descriptor);
    return file;
}

/* The file of a call whose first argument is a descriptor; NULL for any other call. */
INLINE const struct file *file_of_call(struct task_struct *task)
{
    const struct call call = call_of(task);
    const bool reads = call.number == __NR_read || call.number == __NR_pread64 ||
                       call.number == __NR_readv || call.number == __NR_preadv ||
                       call.number == __NR_preadv2;
    if (task->flags & TASK_KERNEL_THREAD)
        return 0;
    if (!reads && !is_writing(call.number) && !is_syncing(call.number))
        return 0;
    return file_of_descriptor(task, call.descriptor);
}
