#include "collect/waits/classify.h"

#include "util/text.h"

/* The wait is for a device, and the call tells what for. */
#define BY_CALL WAIT_CLASSES

/* The first that matches any frame decides, since reads, faults and syncs share their innermost
 * ones. A word matches the functions that begin with it; with ^, only in the innermost frame. */
// clang-format off
static const struct clue {
    enum wait_class kind;
    const char *functions;
    const char *phrase; /* if that of the class will not do */
} clues[] = {
    {WAIT_OTHER, "^synchronize_rcu ^synchronize_srcu ^__synchronize_srcu ^__wait_rcu_gp ^rcu_barrier ^exp_funnel_lock", NULL},
    {WAIT_OTHER, "^kernel_clone ^wait_for_vfork ^xfsaild ^fuse_dev_ ^pipe_ ^anon_pipe_ ^n_tty_ ^coredump_ ^call_usermodehelper", NULL},
    {WAIT_OTHER, "cgroup_can_fork cgroup_css_set_fork cgroup_procs_write exit_signals cpus_read_lock", NULL},
    {WAIT_OTHER, "^vm_mmap_pgoff ^__vm_munmap ^do_mprotect ^do_madvise ^lock_mm_and_find_vma ^do_user_addr_fault ^__access_remote_vm", NULL},
    {WAIT_FROZEN, "percpu_rwsem_wait ^mnt_want_write", NULL},
    {WAIT_LOCK, "locks_lock_inode_wait flock_lock_inode_wait posix_lock_inode_wait ^fcntl_setlk ^do_lock_file_wait", NULL},
    {WAIT_REMOTE, "request_wait_answer fuse_ __fuse_", "a FUSE daemon"},
    {WAIT_REMOTE, "nfs_ __nfs_ nfs3_ nfs4_proc_ nfs4_call_sync nfs4_wait nfs4_run_ nfs4_delay rpc_wait_ __rpc_execute", "an NFS server"},
    {WAIT_REMOTE, "cifs_ smb2_ wait_for_response ceph_ v9fs_ p9_client", NULL},
    {WAIT_IO_LIMIT, "ioc_rqos_throttle blkcg_iolatency_throttle blkcg_maybe_throttle", NULL},
    {WAIT_SYNC, "vfs_fsync do_fsync ext4_sync_file xfs_file_fsync btrfs_sync_file blkdev_fsync f2fs_do_sync_file zil_commit sync_filesystem ksys_sync", NULL},
    {WAIT_DIRTY_LIMIT, "balance_dirty_pages dmu_tx_wait", NULL},
    {WAIT_SWAP, "do_swap_page swap_read swap_write __swap_write swapin_readahead shmem_swapin", NULL},
    {WAIT_REQUEST_QUEUE, "blk_mq_get_tag rq_qos_wait wbt_wait", NULL},
    {WAIT_JOURNAL, "jbd2_ __jbd2_ do_get_write_access wait_transaction_ add_transaction_credits start_this_handle", NULL},
    {WAIT_JOURNAL, "xlog_ xfs_log_ btrfs_sync_log btrfs_commit_transaction wait_for_commit wait_current_trans wait_log_commit txg_wait", NULL},
    {WAIT_METADATA, "ext4_read_bh __ext4_get_inode_loc ext4_bread __ext4_find_entry ext4_wait_block_bitmap ext4_read_inode_bitmap __ext4_sb_bread", NULL},
    {WAIT_METADATA, "xfs_buf_ xfs_iget read_extent_buffer btrfs_search_slot btrfs_tree_ __btrfs_tree_ d_alloc_parallel __wait_on_freeing_inode", NULL},
    /* A stack leaves out a semaphore's own frames, so these are the callers that take an inode's. */
    {WAIT_LOCK, "^chmod_common ^chown_common ^vfs_utimes ^do_truncate ^vfs_setxattr ^lookup_slow ^walk_component ^open_last_lookups ^path_openat", NULL},
    {WAIT_LOCK, "^filename_create ^do_unlinkat ^do_rmdir ^vfs_unlink ^lock_rename ^iterate_dir ^start_dirop ^__start_dirop ^xfs_ilock ^btrfs_inode_lock", NULL},
    {WAIT_LOCK, "^ext4_buffered_write_iter ^ext4_file_write_iter ^ext4_dio_write_ ^ext4_file_read_iter ^ext4_llseek ^ext4_fallocate ^rwsem_down_", NULL},
    {WAIT_ASYNC, "do_io_getevents read_events io_cqring_wait ^__do_sys_io_uring_enter", NULL},
    {WAIT_PAGE_FAULT, "filemap_fault do_page_mkwrite", NULL},
    {WAIT_READ, "filemap_read filemap_splice_read filemap_get_pages filemap_update_page", NULL},
    {WAIT_WRITE, "wb_workfn do_writepages truncate_inode_pages folio_wait_writeback __filemap_fdatawait wb_wait_for_completion", NULL},
    {WAIT_WRITE, "inode_wait_for_writeback blkdev_issue_ btrfs_start_ordered_extent __reserve_bytes", NULL},
    {BY_CALL, "folio_wait __folio_lock wait_on_page __lock_page __wait_on_buffer __lock_buffer submit_bio_wait submit_dio_bio_wait bio_await", NULL},
    {BY_CALL, "__iomap_dio_rw iomap_dio_ __blkdev_direct_IO inode_dio_wait blk_io_schedule blk_wait_io io_schedule __bio_queue_enter zio_wait", NULL},
    {BY_CALL, "md_write_start md_flush_request md_handle_request wait_barrier raid5_get_active_stripe wait_extent_bit", NULL},
};
// clang-format on

_Static_assert(COUNT_OF(clues) <= 64, "each clue is a bit");

uint64_t classify_frame(const char *function, bool is_innermost)
{
    uint64_t found = 0;
    for (size_t i = 0; i < COUNT_OF(clues); i++)
        for (const char *word = clues[i].functions; *word != '\0'; word += strspn(word, " ")) {
            const bool must_be_innermost = *word == '^';
            word += must_be_innermost;
            const size_t length = strcspn(word, " ");
            if (strncmp(function, word, length) == 0 && (is_innermost || !must_be_innermost))
                found |= UINT64_C(1) << i;
            word += length;
        }
    return found;
}

static enum wait_class class_of_call(const struct sleep *sleep)
{
    switch (sleep->call) {
    case CALL_READ:
    case CALL_COPY:
        return WAIT_READ;
    case CALL_WRITE:
        return WAIT_WRITE;
    case CALL_ON_FILE:
    case CALL_ON_PATH:
        return WAIT_METADATA;
    case CALL_ASYNC:
        return WAIT_ASYNC;
    case CALL_NONE:
        return WAIT_PAGE_FAULT;
    default:
        return WAIT_UNKNOWN;
    }
}

static enum wait_class class_of(const struct sleep *sleep, const struct clue *clue)
{
    const bool is_blocked = (sleep->signs & SIGN_BLOCKED) != 0;
    const bool syncs = sleep->call == CALL_SYNC || sleep->call == CALL_SYNC_ALL ||
                       (sleep->signs & SIGN_SYNC_FILE) != 0;
    const enum wait_class told = clue != NULL ? clue->kind : BY_CALL;
    if ((sleep->signs & SIGN_ASYNC) != 0)
        return WAIT_ASYNC;
    if ((sleep->signs & SIGN_FROZEN) != 0)
        return WAIT_FROZEN;
    if (told == WAIT_OTHER || told == WAIT_FROZEN || told == WAIT_REMOTE || told == WAIT_IO_LIMIT)
        return told;
    if ((sleep->signs & SIGN_INODE_LOCK) != 0 && sleep->call != CALL_SYNC)
        return WAIT_LOCK;
    if (syncs && (is_blocked || clue != NULL))
        return WAIT_SYNC;
    if (told != BY_CALL)
        return told;
    if (is_blocked && (clue != NULL || (sleep->signs & SIGN_IOWAIT) != 0))
        return class_of_call(sleep);
    /* Many of the kernel's threads idle in a sleep that looks blocked. */
    return is_blocked && !sleep->kernel_thread ? WAIT_UNKNOWN : WAIT_OTHER;
}

struct classified classify_sleep(const struct sleep *sleep)
{
    const struct clue *clue = sleep->clues != 0 ? &clues[__builtin_ctzll(sleep->clues)] : NULL;
    const enum wait_class kind = class_of(sleep, clue);
    const bool has_phrase = clue != NULL && clue->kind == kind && clue->phrase != NULL;
    return (struct classified){kind, has_phrase ? clue->phrase : wait_class_phrases[kind]};
}
