/* Counts the calls that fail for want of space, which reach no device and move no counter. The hook
 * slows every system call on the machine, so only a short watch asks for it. */
#pragma once

#include <asm/errno.h>
#include <linux/magic.h>

#include "collect/trace/calls.bpf.h"
#include "collect/trace/users.bpf.h"

/* These have no descriptor that would tell the filesystem. NFS may report a failed write only when
 * the file is closed. Other calls, such as inotify_add_watch, give ENOSPC for limits of their own.
 */
INLINE bool takes_space_somewhere(long call)
{
#ifdef __NR_open
    if (call == __NR_open || call == __NR_creat || call == __NR_mkdir || call == __NR_symlink ||
        call == __NR_link || call == __NR_rename || call == __NR_mknod)
        return true;
#endif
    return call == __NR_openat || call == __NR_openat2 || call == __NR_mkdirat ||
           call == __NR_symlinkat || call == __NR_mknodat || call == __NR_linkat ||
           call == __NR_renameat || call == __NR_renameat2 || call == __NR_close ||
           call == __NR_msync;
}

INLINE const struct file *written_file(struct task_struct *task, struct call call)
{
    if (call.number == __NR_copy_file_range || call.number == __NR_splice)
        return file_of_descriptor(task, call.count); /* the third argument */
    if (is_writing(call.number) || is_syncing(call.number) || call.number == __NR_sendfile)
        return file_of_descriptor(task, call.descriptor);
    return 0;
}

/* /dev/full, the end of a raw device and some of the kernel's settings give ENOSPC too. */
INLINE bool can_run_out(const struct inode *inode)
{
    const unsigned long magic = BPF_CORE_READ(inode, i_sb, s_magic);
    return (BPF_CORE_READ(inode, i_mode) & MODE_TYPE) == MODE_REGULAR &&
           magic != PROC_SUPER_MAGIC && magic != SYSFS_MAGIC && magic != CGROUP_SUPER_MAGIC &&
           magic != CGROUP2_SUPER_MAGIC && magic != TRACEFS_MAGIC;
}

SEC("tp_btf/sys_exit")
int refusals_count(const __u64 *arguments)
{
    const long result = (long)arguments[1];
    if (result != -ENOSPC && result != -EDQUOT)
        return 0;
    struct task_struct *task = bpf_get_current_task_btf();
    const struct call call = call_of(task);
    const struct file *file = written_file(task, call);
    const struct inode *inode = file ? BPF_CORE_READ(file, f_inode) : 0;
    if (inode ? !can_run_out(inode) : !takes_space_somewhere(call.number))
        return 0;
    const struct actor actor = actor_of(task);
    struct amounts *amounts =
        amounts_of_current(&actor, inode ? device_of_inode(inode) : UNKNOWN_DEVICE);
    ADD(amounts, refusals, 1);
    ADD(amounts, over_quota, result == -EDQUOT);
    return 0;
}
