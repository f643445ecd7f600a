/* Stand-ins for the few kernel structures that the tracing programs read. libbpf finds each field
 * in the running kernel by its name, so order and omissions do not matter. */
#pragma once

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct request_queue {
    const void *mq_ops;
    struct gendisk *disk;
};

struct gendisk {
    char disk_name[32];
    struct block_device *part0;
    struct request_queue *queue;
    __u64 diskseq;
};

struct block_device {
    __u32 bd_dev;
    struct gendisk *bd_disk;
    void *bd_holder;
};

struct bio_vec {
    struct page *bv_page;
};

struct bvec_iter {
    __u64 bi_sector;
    unsigned int bi_size;
};

struct cgroup_subsys_state {
    struct cgroup_subsys_state *parent;
};

struct kernfs_node {
    struct kernfs_node *parent, *__parent; /* the second from Linux 6.15 */
    const char *name;
};

struct cgroup {
    struct kernfs_node *kn;
};

struct css_set {
    struct cgroup *dfl_cgrp;
    struct cgroup_subsys_state *subsys[1];
};

struct blkcg_gq {
    struct blkcg *blkcg; /* it begins with its cgroup_subsys_state */
};

struct bio_set {
    unsigned int front_pad;
};

struct bio {
    void *bi_private;
    struct bio_set *bi_pool;
    struct block_device *bi_bdev;
    unsigned int bi_opf;
    unsigned char bi_status;
    struct bvec_iter bi_iter;
    struct bio_vec *bi_io_vec;
    unsigned short bi_max_vecs; /* 0 in a clone, which borrows the vector */
    struct blkcg_gq *bi_blkg;
};

struct request {
    void *end_io;
    struct request_queue *q;
    unsigned int cmd_flags;
    unsigned int __data_len;
    struct bio *bio, *biotail;
    struct block_device *part;
    __u64 start_time_ns;
    struct {
        int counter;
    } ref; /* 0 while it is free */
};

/* Before Linux 5.17 a request named its disk, before 5.12 a bio did, and before 5.11 a partition
 * was no block_device. libbpf ignores what follows three underscores. */
struct device {
    __u32 devt;
};

struct hd_struct {
    struct device __dev;
};

struct gendisk___old {
    struct hd_struct part0;
};

struct request___old {
    struct gendisk *rq_disk;
    struct hd_struct *part;
};

struct bio___old {
    struct gendisk *bi_disk;
};

struct page {
    unsigned char compound_order;
    struct address_space *mapping;
    unsigned long index;
};

struct folio {
    struct address_space *mapping;
    unsigned long index;
    unsigned long _flags_1;
    unsigned char _folio_order; /* until Linux 6.5 */
};

struct hlist_node {
    struct hlist_node *next;
};

struct hlist_head {
    struct hlist_node *first;
};

struct qstr {
    const char *name;
};

struct hlist_bl_node {
    struct hlist_bl_node **pprev;
};

struct dentry {
    struct hlist_bl_node d_hash; /* in no list once its name has been removed */
    struct dentry *d_parent;
    struct qstr d_name;
    struct hlist_node d_alias;
    union {
        struct hlist_node d_alias;
    } d_u;
};

struct super_block {
    struct dentry *s_root;
    __u32 s_dev;
    unsigned long s_magic, s_blocksize;
};

typedef struct {
    long counter;
} atomic64_t;
typedef atomic64_t atomic_long_t;

struct rw_semaphore {
    atomic_long_t owner; /* with flags in its low bits; the lowest is set for readers */
};

struct list_head {
    struct list_head *next;
};

struct inode {
    struct rw_semaphore i_rwsem;
    unsigned short i_mode;
    struct super_block *i_sb;
    struct address_space *i_mapping;
    unsigned long i_ino;
    __u32 i_rdev;
    long long i_size;
    unsigned int i_nlink;
    __u32 i_generation;
    struct hlist_head i_dentry;
    struct list_head i_io_list; /* empty while it is clean */
};

struct xfs_inode {
    struct inode i_vnode;
};

struct xfs_mount {
    struct super_block *m_super;
};

struct xlog {
    struct xfs_mount *l_mp;
};

struct xlog_ticket {
    int t_curr_res, t_unit_res;
};

struct btrfs_inode {
    struct inode vfs_inode;
};

struct iomap_dio_simple {
    struct kiocb *iocb;
    struct bio bio;
};

struct btrfs_bio {
    struct btrfs_inode *inode;
    struct bio bio;
};

struct address_space {
    struct inode *host;
    unsigned long nrpages;
};

struct file {
    struct address_space *f_mapping;
    struct inode *f_inode;
    unsigned int f_flags;
};

struct fdtable {
    unsigned int max_fds;
    struct file **fd;
};

struct files_struct {
    struct fdtable *fdt;
};

struct mm_struct {
    unsigned long arg_start, arg_end;
};

typedef struct {
    __u32 val;
} kuid_t;

struct cred {
    kuid_t euid;
};

struct kiocb {
    struct file *ki_filp;
    long long ki_pos;
    int ki_flags;
};

struct ns_common {
    unsigned int inum;
};

struct pid_namespace {
    struct ns_common ns;
};

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct task_io_accounting {
    __u64 rchar, wchar, read_bytes, write_bytes, cancelled_write_bytes;
};

struct task_struct {
    unsigned int flags;
    unsigned int __state;
    int pid, tgid;
    __u64 self_exec_id;
    struct task_struct *group_leader, *real_parent;
    struct mm_struct *mm;
    struct files_struct *files;
    const struct cred *cred;
    struct pid *thread_pid;
    char comm[16];
    struct bio_list *bio_list; /* set while a driver handles a bio of this task's */
    struct io_uring_task *io_uring;
    struct css_set *cgroups;
    struct task_io_accounting ioac;
};

struct bpf_iter__task_file {
    struct task_struct *task;
    struct file *file;
};

#if defined(__TARGET_ARCH_x86)
struct pt_regs {
    unsigned long orig_ax, di, dx, r10;
};
#elif defined(__TARGET_ARCH_arm64)
struct pt_regs {
    __u64 regs[31], orig_x0;
    __s32 syscallno;
};
#endif

#pragma clang attribute pop

enum pageflags { PG_head, PG_swapbacked };
enum req_flag_bits { __REQ_FUA, __REQ_PREFLUSH, __REQ_META, __REQ_IDLE, __REQ_SWAP, __REQ_RAHEAD };
enum cgroup_subsys_id { io_cgrp_id };

enum {
    REQ_OP_MASK = 0xff,
    REQ_READ = 0,
    REQ_WRITE = 1,
    REQ_FLUSH = 2,
    REQ_DISCARD = 3,
    REQ_WRITE_ZEROES = 9
};
enum { TASK_IO_WORKER = 0x10, TASK_POOL_WORKER = 0x20, TASK_KERNEL_THREAD = 0x00200000 };
enum { STATE_UNINTERRUPTIBLE = 0x2, STATE_NO_LOAD = 0x400 };
enum { KIOCB_DIRECT = 1 << 17 };
enum { MODE_TYPE = 0170000, MODE_REGULAR = 0100000, MODE_BLOCK = 0060000 };
