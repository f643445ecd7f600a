/* What each process does with each file. The name is taken at the first use in a sample, since
 * the file may be closed or deleted long before dmon looks. */
#pragma once

#include "collect/trace/users.bpf.h"

/* Two maps, so that a build's cached headers cannot crowd out what reaches storage. */
MAP(storage_uses, BPF_MAP_TYPE_HASH, __u64, struct use, MOST_USES, 0);
MAP(cache_uses, BPF_MAP_TYPE_HASH, __u64, struct use, MOST_USES, 0);

/* Unlike the inode's address, it stays when the inode is dropped and read again. */
INLINE __u64 file_hash(__u64 number, __u32 generation)
{
    const __u64 mixed = (number ^ (__u64)generation << 32) * 0xbf58476d1ce4e5b9ULL;
    return (mixed ^ mixed >> 29) * 0x94d049bb133111ebULL;
}

/* The address tells btrfs's snapshots apart, and the hash an address that is used again. The top
 * bit keeps it from looking like a purpose. */
INLINE __u64 id_of_file(__u64 hash, __u64 address)
{
    return (hash + address) | 1ULL << 63;
}

INLINE __u64 id_of_inode(const struct inode *inode)
{
    const __u64 hash = file_hash(BPF_CORE_READ(inode, i_ino), BPF_CORE_READ(inode, i_generation));
    return id_of_file(hash, (__u64)inode);
}

INLINE __u64 hash_of_key(const struct use_key *key, bool followed)
{
    return key->file + ((__u64)key->pid << 33 | (__u64)key->device << 1 | followed) * GOLDEN_STEP;
}

/* Newer kernels have taken the field out of its named union. */
INLINE const struct dentry *dentry_of_alias(const struct hlist_node *alias)
{
    const struct dentry *none = 0;
    if (bpf_core_field_exists(none->d_alias))
        return (const void *)((const char *)alias - FIELD_OFFSET(none->d_alias));
    return (const void *)((const char *)alias - FIELD_OFFSET(none->d_u.d_alias));
}

/* Of a file's hard links, one that still exists. */
INLINE const struct dentry *dentry_of(const struct inode *inode)
{
    const struct hlist_node *first = BPF_CORE_READ(inode, i_dentry.first);
    const struct hlist_node *alias = first;
    for (int tried = 0; alias && tried < 3; tried++, alias = BPF_CORE_READ(alias, next)) {
        const struct dentry *entry = dentry_of_alias(alias);
        if (BPF_CORE_READ(entry, d_hash.pprev))
            return entry;
    }
    return first ? dentry_of_alias(first) : 0;
}

static __noinline int name_file(struct file_name *name, __u64 address)
{
    const struct inode *inode = (void *)address;
    const struct dentry *root = BPF_CORE_READ(inode, i_sb, s_root);
    const struct dentry *entry = dentry_of(inode);
    name->named_ns = bpf_ktime_get_ns();
    name->number = BPF_CORE_READ(inode, i_ino);
    name->magic = BPF_CORE_READ(inode, i_sb, s_magic);
    name->deleted = BPF_CORE_READ(inode, i_nlink) == 0;
    name->path.length = 0;
    name->path.whole = false;
    for (int depth = 0; entry && depth < DEEPEST_PATH; depth++) {
        const struct dentry *above = BPF_CORE_READ(entry, d_parent);
        if (above == entry) { /* what was opened by a handle hangs from no root */
            name->path.whole = entry == root;
            break;
        }
        if (!add_part(&name->path, BPF_CORE_READ(entry, d_name.name)))
            break;
        entry = above;
    }
    name->filesystem = BPF_CORE_READ(inode, i_sb, s_dev);
    return 0;
}

/* The file's name is left to the caller while its `filesystem` is 0. NULL if there is no room. */
INLINE struct use *use_of(void *map, const struct use_key *key, const struct actor *actor)
{
    struct use *use = find_or_add(map, &(__u64){hash_of_key(key, actor->followed)});
    if (use && !use->begun) {
        use->key = *key;
        use->followed = actor->followed;
        __builtin_memcpy(use->command, actor->name, sizeof use->command);
        use->begun = true;
    }
    return use;
}

/* `inode` is NULL for what is for no file. */
INLINE struct use *named_use_of(void *map, const struct use_key *key, const struct inode *inode,
                                const struct actor *actor)
{
    struct use *use = use_of(map, key, actor);
    if (!use || use->file.filesystem != 0 || !inode)
        return use;
    name_file(&use->file, (__u64)inode);
    /* That takes long enough for dmon to empty the map, and what is added to an old entry is lost.
     */
    use = use_of(map, key, actor);
    if (use && use->file.filesystem == 0)
        name_file(&use->file, (__u64)inode);
    return use;
}

INLINE struct amounts *amounts_of_use(struct use *use, __u32 device, const struct actor *actor)
{
    return use ? &use->amounts : spill_of(SPILL_FILES, device, actor->followed);
}

INLINE struct amounts *amounts_of_file(void *map, const struct use_key *key,
                                       const struct inode *inode, const struct actor *actor)
{
    return amounts_of_use(named_use_of(map, key, inode, actor), key->device, actor);
}
