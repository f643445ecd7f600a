/* Counts the calls that fail for want of space, which reach no device and move no counter. The hook
 * slows every system call on the machine, so only a short watch asks for it. */
#pragma once

#include <asm/errno.h>

#include "collect/trace/calls.bpf.h"
#include "collect/trace/users.bpf.h"

/* Other calls, such as inotify_add_watch, give that error for limits of their own. */
INLINE bool makes_a_name(long call)
{
#ifdef __NR_open
    if (call == __NR_open || call == __NR_creat || call == __NR_mkdir || call == __NR_symlink)
        return true;
#endif
    return call == __NR_openat || call == __NR_mkdirat || call == __NR_symlinkat ||
           call == __NR_mknodat;
}

SEC("tp_btf/sys_exit")
int refusals_count(const __u64 *arguments)
{
    if ((long)arguments[1] != -ENOSPC)
        return 0;
    struct task_struct *task = bpf_get_current_task_btf();
    const long call = call_of(task).number;
    const struct file *file = file_of_call(task);
    const bool copies = call == __NR_copy_file_range || call == __NR_sendfile;
    if (!file && !copies && !makes_a_name(call))
        return 0;
    const struct actor actor = actor_of(task);
    const __u32 device = file ? device_of_inode(BPF_CORE_READ(file, f_inode)) : UNKNOWN_DEVICE;
    ADD(amounts_of_current(&actor, device), refusals, 1);
    return 0;
}
