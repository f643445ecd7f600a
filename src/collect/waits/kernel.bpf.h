/* Stand-ins for the kernel's structures, beyond those of collect/trace/kernel.bpf.h. libbpf ignores
 * what follows three underscores. */
#pragma once

#include "collect/trace/kernel.bpf.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct signal_struct {
    unsigned long cmin_flt;
    struct task_io_accounting ioac;
};

struct sched_entity {
    __u64 sum_exec_runtime;
};

struct sched_info {
    unsigned long long run_delay;
};

struct path {
    struct dentry___waits *dentry;
};

struct nameidata {
    struct path path;
};

struct worker {
    char desc[24]; /* the name of the queue whose work it does */
};

struct kthread {
    struct worker *data;
};

struct task_struct___waits {
    int exit_state;
    unsigned int in_iowait : 1;
    __u64 start_boottime;
    struct sched_entity se;
    struct sched_info sched_info;
    struct signal_struct *signal;
    struct nameidata *nameidata; /* while it follows a path */
    struct kthread *worker_private;
};

struct file_lock_context {
    struct list_head flc_flock, flc_posix;
};

/* From Linux 6.9 a file_lock begins with this. */
struct file_lock_core {
    struct list_head flc_list, flc_blocked_requests;
    int flc_pid;
};

struct file_lock {
    struct list_head fl_list, fl_blocked_requests;
    unsigned int fl_pid;
};

struct inode___waits {
    struct file_lock_context *i_flctx;
};

struct dentry___waits {
    struct inode *d_inode;
    struct super_block *d_sb;
};

struct percpu_rw_semaphore {
    unsigned int *read_count;
};

struct sb_writers {
    struct percpu_rw_semaphore rw_sem[3];
};

struct super_block___waits {
    struct sb_writers s_writers;
};

struct bio___waits {
    struct bio *bi_next;
};

struct bpf_iter_meta {
    struct seq_file *seq;
};

struct bpf_iter__task {
    struct bpf_iter_meta *meta;
    struct task_struct *task;
};

#pragma clang attribute pop

enum { TASK_WORKQUEUE = 0x20 };
enum { STATE_INTERRUPTIBLE = 0x1, STATE_DEAD = 0x80 };
enum { MODE_DIRECTORY = 0040000 };
/* The flags of contention_begin. */
enum { CONTENDS_TO_READ = 2, CONTENDS_TO_WRITE = 4, CONTENDS_PER_CPU = 16 };
