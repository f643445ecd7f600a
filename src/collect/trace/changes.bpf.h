/* What each thread changes in a filesystem. The journal, the metadata and the discards that follow
 * are written by whoever comes by, so ledger.c shares them out by these. The tracepoints are raw,
 * since a module's are. */
#pragma once

#include "collect/trace/users.bpf.h"

enum { USUAL_BLOCK_BYTES = 4096 };

/* NULL in a kernel's thread, which cannot tell for whom it works. */
INLINE struct amounts *amounts_of_changer(__u32 filesystem)
{
    struct task_struct *task = bpf_get_current_task_btf();
    if (task->flags & TASK_KERNEL_THREAD)
        return 0;
    const struct actor actor = actor_of(task);
    return amounts_of_current(&actor, filesystem);
}

INLINE int note_logged(__u32 filesystem, int bytes)
{
    struct amounts *amounts = bytes > 0 ? amounts_of_changer(filesystem) : 0;
    ADD(amounts, logged, bytes);
    ADD(amounts, changed, bytes > USUAL_BLOCK_BYTES ? bytes : USUAL_BLOCK_BYTES);
    return 0;
}

/* The last argument counts the blocks that the handle has added to the running transaction. */
SEC("raw_tp/jbd2_handle_stats")
int changes_ext4(const __u64 *arguments)
{
    return note_logged(arguments[0], (int)arguments[7] * USUAL_BLOCK_BYTES);
}

SEC("raw_tp/ext4_free_blocks")
int changes_ext4_free(const __u64 *arguments)
{
    const struct super_block *filesystem = BPF_CORE_READ((const struct inode *)arguments[0], i_sb);
    const __u64 bytes = arguments[2] * BPF_CORE_READ(filesystem, s_blocksize);
    ADD(amounts_of_changer(BPF_CORE_READ(filesystem, s_dev)), freed, bytes);
    return 0;
}

/* A transaction gives back what it has not used of its room in the log. Without CAP_SYS_ADMIN a
 * module's types cannot be read. */
INLINE int note_xfs_ticket(const struct xlog *log, const struct xlog_ticket *ticket)
{
    if (!bpf_core_field_exists(ticket->t_unit_res))
        return 0;
    return note_logged(BPF_CORE_READ(log, l_mp, m_super, s_dev),
                       BPF_CORE_READ(ticket, t_unit_res) - BPF_CORE_READ(ticket, t_curr_res));
}

SEC("raw_tp/xfs_log_ticket_ungrant")
int changes_xfs(const __u64 *arguments)
{
    return note_xfs_ticket((void *)arguments[0], (void *)arguments[1]);
}

SEC("raw_tp/xfs_log_ticket_regrant")
int changes_xfs_rolled(const __u64 *arguments)
{
    return note_xfs_ticket((void *)arguments[0], (void *)arguments[1]);
}
