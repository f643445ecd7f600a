#include "collect/files/extents.h"

#include <endian.h>
#include <linux/btrfs.h>
#include <linux/btrfs_tree.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdalign.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>

enum { BATCH = 128, MOST_BATCHES = 64 };
#define NOT_PLAIN_DATA \
    (FIEMAP_EXTENT_UNKNOWN | FIEMAP_EXTENT_ENCODED | FIEMAP_EXTENT_NOT_ALIGNED | \
     FIEMAP_EXTENT_UNWRITTEN)

double extents_count(int fd)
{
    struct fiemap question = {.fm_length = FIEMAP_MAX_OFFSET};
    return ioctl(fd, FS_IOC_FIEMAP, &question) == 0 ? question.fm_mapped_extents : UNKNOWN;
}

static void extend(struct stretch *current, const struct fiemap_extent *extent)
{
    /* Encrypted data counts as encoded, but has its file's length and place. */
    const uint32_t excused =
        extent->fe_flags & FIEMAP_EXTENT_DATA_ENCRYPTED ? FIEMAP_EXTENT_ENCODED : 0;
    if ((extent->fe_flags & NOT_PLAIN_DATA & ~excused) != 0)
        *current = (struct stretch){0, 0};
    else if (current->length > 0 && extent->fe_physical == current->start + current->length)
        current->length += extent->fe_length;
    else
        *current = (struct stretch){extent->fe_physical, extent->fe_length};
}

static struct stretch longest_in_fiemap(int fd)
{
    enum { ROOM = sizeof(struct fiemap) + BATCH * sizeof(struct fiemap_extent) };
    alignas(struct fiemap) char room[ROOM] = {0};
    struct fiemap *question = (void *)room;
    struct stretch current = {0, 0};
    struct stretch longest = {0, 0};
    uint64_t from = 0;
    for (int batch = 0; batch < MOST_BATCHES; batch++) {
        *question = (struct fiemap){
            .fm_start = from, .fm_length = FIEMAP_MAX_OFFSET - from, .fm_extent_count = BATCH};
        if (ioctl(fd, FS_IOC_FIEMAP, question) != 0 || question->fm_mapped_extents == 0)
            break;
        for (uint32_t i = 0; i < question->fm_mapped_extents; i++) {
            const struct fiemap_extent *extent = &question->fm_extents[i];
            extend(&current, extent);
            longest = current.length > longest.length ? current : longest;
            from = extent->fe_logical + extent->fe_length;
        }
    }
    return longest;
}

/* The part of the stretch that lies in the chunk, at the place of the chunk's first copy. */
static struct stretch part_in_chunk(struct stretch logical, uint64_t chunk_start, const char *item)
{
    struct btrfs_chunk chunk;
    memcpy(&chunk, item, sizeof chunk);
    const uint64_t start = MAX(logical.start, chunk_start);
    const uint64_t end = MIN(logical.start + logical.length, chunk_start + le64toh(chunk.length));
    const uint64_t profile = le64toh(chunk.type) & BTRFS_BLOCK_GROUP_PROFILE_MASK;
    if (start >= end || (profile & ~BTRFS_BLOCK_GROUP_DUP) != 0)
        return (struct stretch){0, 0};
    return (struct stretch){le64toh(chunk.stripe.offset) + start - chunk_start, end - start};
}

/* btrfs gives addresses in a space of its own, which its tree of chunks maps to the device. */
static struct stretch map_through_chunks(int fd, struct stretch logical)
{
    struct stretch longest = {0, 0};
    for (uint64_t from = 0;;) {
        struct btrfs_ioctl_search_args search = {
            .key = {.tree_id = BTRFS_CHUNK_TREE_OBJECTID,
                    .min_objectid = BTRFS_FIRST_CHUNK_TREE_OBJECTID,
                    .max_objectid = BTRFS_FIRST_CHUNK_TREE_OBJECTID,
                    .min_type = BTRFS_CHUNK_ITEM_KEY,
                    .max_type = BTRFS_CHUNK_ITEM_KEY,
                    .min_offset = from,
                    .max_offset = logical.start + logical.length,
                    .max_transid = UINT64_MAX,
                    .nr_items = 1}};
        struct btrfs_ioctl_search_header found;
        if (ioctl(fd, BTRFS_IOC_TREE_SEARCH, &search) != 0 || search.key.nr_items == 0)
            return longest;
        memcpy(&found, search.buf, sizeof found);
        const struct stretch part = part_in_chunk(logical, found.offset, search.buf + sizeof found);
        longest = part.length > longest.length ? part : longest;
        from = found.offset + 1;
    }
}

struct stretch extents_longest_stretch(int fd)
{
    struct statfs filesystem;
    const struct stretch longest = longest_in_fiemap(fd);
    if (fstatfs(fd, &filesystem) != 0)
        return (struct stretch){0, 0};
    if (filesystem.f_type == BTRFS_SUPER_MAGIC && longest.length > 0)
        return map_through_chunks(fd, longest);
    /* An overlay passes on its layer's addresses, of which nothing says what they mean. */
    return filesystem.f_type == OVERLAYFS_SUPER_MAGIC ? (struct stretch){0, 0} : longest;
}
