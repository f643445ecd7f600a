/* What each thread moves on each device, and who its process is. */
#pragma once

#include "collect/trace/common.bpf.h"

MAP(users, BPF_MAP_TYPE_HASH, struct user_key, struct user, MOST_USERS, 0);
MAP(identities, BPF_MAP_TYPE_HASH, __u32, struct task_identity, MOST_IDENTITIES, 0);

/* Only a task can read its own command line, so a parent leaves its own with each child. */
struct origin {
    __u32 ppid;
    struct command_line line;
};
MAP(origins, BPF_MAP_TYPE_TASK_STORAGE, int, struct origin, 0, BPF_F_NO_PREALLOC);

INLINE struct actor actor_of(struct task_struct *task)
{
    struct actor actor = {pid_of(task), tid_of(task), is_followed(task)};
    __builtin_memcpy(actor.name, task->group_leader->comm, sizeof actor.name);
    return actor;
}

INLINE void read_command_line(const struct task_struct *task, struct command_line *line)
{
    const __u64 start = BPF_CORE_READ(task, mm, arg_start);
    const __u64 end = BPF_CORE_READ(task, mm, arg_end);
    line->length = 0;
    if (!settings.reads_command_lines || end <= start)
        return;
    __u64 size = end - start < sizeof line->bytes ? end - start : sizeof line->bytes;
    KEEP_CHECK(size);
    if (size <= sizeof line->bytes && bpf_probe_read_user(line->bytes, size, (void *)start) == 0)
        line->length = end - start;
}

INLINE const struct kernfs_node *node_above(const struct kernfs_node *node)
{
    if (bpf_core_field_exists(node->parent))
        return BPF_CORE_READ(node, parent);
    return BPF_CORE_READ(node, __parent);
}

INLINE void read_cgroup(const struct task_struct *task, struct path_parts *path)
{
    const struct kernfs_node *node = BPF_CORE_READ(task, cgroups, dfl_cgrp, kn);
    path->length = 0;
    for (int depth = 0; depth < DEEPEST_PATH; depth++) {
        const struct kernfs_node *above = node_above(node);
        path->whole = !above;
        if (!above || !add_part(path, BPF_CORE_READ(node, name)))
            return;
        node = above;
    }
}

static __noinline int describe_current(void)
{
    struct task_struct *task = bpf_get_current_task_btf();
    const __u32 pid = pid_of(task);
    struct task_identity *identity = find_or_add(&identities, &pid);
    if (!identity)
        return 0;
    const struct task_struct *parent = task->real_parent;
    const struct origin *origin = bpf_task_storage_get(&origins, task->group_leader, 0, 0);
    identity->uid = BPF_CORE_READ(task, cred, euid.val);
    identity->ppid = pid_of(parent);
    __builtin_memcpy(identity->parent, parent->group_leader->comm, sizeof identity->parent);
    read_command_line(task, &identity->line);
    if (origin && origin->ppid == identity->ppid)
        bpf_probe_read_kernel(&identity->parent_line, sizeof origin->line, &origin->line);
    read_cgroup(task, &identity->cgroup);
    identity->complete = true;
    /* dmon may have taken the entry out meanwhile, half filled. */
    bpf_map_update_elem(&identities, &pid, identity, BPF_NOEXIST);
    return 0;
}

/* Never NULL in practice: what finds no room is added up for its device. */
INLINE struct amounts *amounts_of_user(const struct actor *actor, __u32 device)
{
    struct user *user = find_or_add(&users, &(struct user_key){actor->tid, device});
    if (!user)
        return spill_of(SPILL_USERS, device, actor->followed);
    if (user->name[0] == '\0') {
        user->pid = actor->pid;
        __builtin_memcpy(user->name, actor->name, sizeof user->name);
    }
    return &user->amounts;
}

/* The same for the task that is running, which is described once a sample and after each exec. */
INLINE struct amounts *amounts_of_current(const struct actor *actor, __u32 device)
{
    const struct task_struct *task = bpf_get_current_task_btf();
    struct user *user = find_or_add(&users, &(struct user_key){actor->tid, device});
    if (!user)
        return spill_of(SPILL_USERS, device, actor->followed);
    /* An exec reads its program before it has a command line. */
    const __u64 stage = 2 * task->self_exec_id + 1 + (task->mm->arg_end != 0);
    if (user->stage == stage)
        return &user->amounts;
    user->stage = stage;
    user->pid = actor->pid;
    __builtin_memcpy(user->name, actor->name, sizeof user->name);
    describe_current();
    /* That takes long enough for dmon to empty the map, and what is added to an old entry is lost.
     */
    return amounts_of_user(actor, device);
}

SEC("tp_btf/sched_process_fork")
int origins_fork(const __u64 *arguments)
{
    const struct task_struct *parent = (void *)arguments[0];
    struct task_struct *child = (void *)arguments[1];
    if (!settings.reads_command_lines || child->tgid == parent->tgid)
        return 0;
    struct origin *origin =
        bpf_task_storage_get(&origins, child, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (origin) {
        origin->ppid = pid_of(parent);
        read_command_line(parent, &origin->line);
    }
    return 0;
}
