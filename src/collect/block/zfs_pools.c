#include "collect/block/zfs_pools.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "util/clock.h"
#include "util/io.h"
#include "util/name_map.h"
#include "util/text.h"
#include "util/worker.h"

#define FIRST_PATIENCE_NS NS_PER_S
/* There is an answer to fall back on, and the main loop may be the one that waits. */
#define LATER_PATIENCE_NS (100 * NS_PER_MS)

/* A packed description is a header and a list. A list is named values and then a size of 0; lists
 * that are values follow their entry. All is in the machine's byte order. */
enum { HEADER_BYTES = 12, ENCODING_NATIVE = 0, DEEPEST = 16, VALUE_ALIGNMENT = 8 };
enum { KIND_TEXT = 9, KIND_NUMBERS = 16, KIND_LIST = 19, KIND_LISTS = 20 };
/* In the states below it a device is closed or failed, and its name may now be another disk's. */
enum { STATE_DEGRADED = 6 };

struct entry_head {
    uint32_t size;
    uint16_t name_size, unused;
    uint32_t count, kind;
};

struct entry {
    struct entry_head head;
    const char *name, *value;
    size_t value_size;
};

struct cursor {
    const char *at;
    size_t left;
};

struct member {
    const char *type, *path;
    uint64_t state;
};

static void advance(struct cursor *cursor, size_t bytes)
{
    cursor->at += bytes;
    cursor->left -= bytes;
}

/* At the end of a list, the entry has no name. */
static bool take_entry(struct cursor *cursor, struct entry *entry)
{
    struct entry_head *head = &entry->head;
    *entry = (struct entry){0};
    if (cursor->left < sizeof head->size)
        return false;
    memcpy(head, cursor->at, MIN(sizeof *head, cursor->left));
    if (head->size == 0) {
        advance(cursor, sizeof head->size);
        return true;
    }
    const size_t name_end = sizeof *head + head->name_size;
    const size_t value_start = (name_end + VALUE_ALIGNMENT - 1) / VALUE_ALIGNMENT * VALUE_ALIGNMENT;
    if (head->size > cursor->left || value_start > head->size)
        return false;
    entry->name = cursor->at + sizeof *head;
    entry->value = cursor->at + value_start;
    entry->value_size = head->size - value_start;
    advance(cursor, head->size);
    return memchr(entry->name, '\0', head->name_size) != NULL;
}

static void note_value(struct member *member, const struct entry *entry)
{
    const bool is_text =
        entry->head.kind == KIND_TEXT && memchr(entry->value, '\0', entry->value_size) != NULL;
    const bool has_two_numbers =
        entry->head.kind == KIND_NUMBERS && entry->value_size >= 2 * sizeof(uint64_t);
    if (is_text && text_equal(entry->name, "type"))
        member->type = entry->value;
    if (is_text && text_equal(entry->name, "path"))
        member->path = entry->value;
    if (has_two_numbers && text_equal(entry->name, "vdev_stats"))
        memcpy(&member->state, entry->value + sizeof(uint64_t), sizeof member->state);
}

static uint32_t lists_after(const struct entry *entry)
{
    if (entry->head.kind == KIND_LISTS)
        return entry->head.count;
    return entry->head.kind == KIND_LIST ? 1 : 0;
}

/* Without `paths` the list is only passed over, as "spares" is: pools can share those, and one that
 * is in use is among the children too. */
static bool take_list(struct cursor *cursor, int depth, struct buf *paths)
{
    struct member member = {.type = ""};
    for (struct entry entry;;) {
        if (depth > DEEPEST || !take_entry(cursor, &entry))
            return false;
        if (entry.name == NULL)
            break;
        note_value(&member, &entry);
        const bool has_members = text_has_word("vdev_tree children l2cache", ' ', entry.name);
        for (uint32_t i = 0; i < lists_after(&entry); i++)
            if (!take_list(cursor, depth + 1, has_members ? paths : NULL))
                return false;
    }
    const bool in_use = text_equal(member.type, "disk") && member.state >= STATE_DEGRADED;
    if (paths != NULL && in_use && member.path != NULL)
        buf_add(paths, member.path, strlen(member.path) + 1);
    return true;
}

bool zfs_pools_parse(const char *packed, size_t length, struct buf *paths)
{
    if (length < HEADER_BYTES || packed[0] != ENCODING_NATIVE)
        return false;
    struct cursor cursor = {packed + HEADER_BYTES, length - HEADER_BYTES};
    return take_list(&cursor, 0, paths);
}

/* What 'zpool status' asks, and anyone may. The request for all pools' configurations lacks cache
 * devices and the members' states. */
enum { REQUEST_POOL_STATS = 0x5a05, REQUEST_TRIES = 4 };
#define FIRST_ANSWER_BYTES (16 * KIB) /* enough for a pool of one disk */

/* ZFS reads and writes back more than these fields: about 14 kB, depending on its version. */
struct request {
    char pool[4096];
    uint64_t input, input_size, output, output_size;
    char rest[28 * KIB];
};

static bool fetch_description(const char *pool, struct buf *packed)
{
    int fd = open("/dev/zfs", O_RDONLY | O_CLOEXEC);
    size_t size = FIRST_ANSWER_BYTES;
    bool fetched = false;
    for (int i = 0; fd >= 0 && i < REQUEST_TRIES; i++) {
        struct request request = {.output = (uintptr_t)buf_room(packed, size), .output_size = size};
        text_copy(request.pool, sizeof request.pool, pool);
        fetched = ioctl(fd, REQUEST_POOL_STATS, &request) == 0;
        if (fetched)
            packed->length = MIN(size, request.output_size);
        if (fetched || errno != ENOMEM)
            break;
        size = MAX(size, request.output_size); /* it has said how much it needs */
    }
    io_close(&fd);
    return fetched;
}

static void add_device(const struct sysroot *root, const char *path, struct buf *devices)
{
    struct stat node;
    char device[DEVICE_NAME_MAX];
    if (stat(path, &node) != 0 || !S_ISBLK(node.st_mode))
        return;
    if (!sysfs_device_by_number(root, major(node.st_rdev), minor(node.st_rdev), device))
        return;
    buf_separate(devices, " ");
    buf_add_text(devices, device);
}

static void answer(void *pool)
{
    struct sysroot root; /* a worker keeps none of its parent's descriptors */
    struct error ignored;
    struct buf packed = {0};
    struct buf paths = {0};
    struct buf devices = {0};
    const bool described = sysroot_open(&root, NULL, &ignored) &&
                           fetch_description(pool, &packed) &&
                           zfs_pools_parse(packed.bytes, packed.length, &paths);
    for (size_t at = 0; described && at < paths.length; at += strlen(paths.bytes + at) + 1)
        add_device(&root, paths.bytes + at, &devices);
    /* A parent that gave up needs no answer. */
    (void)parent_send(buf_text(&devices), devices.length);
    buf_free(&devices);
    buf_free(&paths);
    buf_free(&packed);
    sysroot_close(&root);
}

struct pool {
    struct buf devices;
    bool answered, fresh;
};

static void release_pool(void *record)
{
    buf_free(&((struct pool *)record)->devices);
}

/* For the whole process, since each container's mount table names the same pools again. */
static struct name_map pools = {.record_size = sizeof(struct pool), .release = release_pool};
static pid_t late_worker;

/* All pools answer under one lock, so more questions would only add to the workers that hang. */
static bool last_question_hangs(void)
{
    worker_reap();
    if (late_worker != 0 && kill(late_worker, 0) != 0)
        late_worker = 0;
    return late_worker != 0;
}

static void ask(char *name, struct pool *pool)
{
    struct worker worker;
    struct error ignored;
    if (last_question_hangs() || !worker_start(&worker, "dmon-zfs", answer, name, &ignored))
        return;
    const int64_t patience_ns = pool->answered ? LATER_PATIENCE_NS : FIRST_PATIENCE_NS;
    const enum awaited outcome =
        worker_await(&worker, &pool->devices, clock_now_ns() + patience_ns);
    pool->answered |= outcome == AWAITED_MESSAGE;
    if (outcome == AWAITED_TOO_LONG)
        late_worker = worker.pid;
    worker_release(&worker);
}

const char *zfs_pools_devices(const struct sysroot *root, const char *dataset)
{
    char name[256];
    if (!root->own || text_empty(dataset))
        return "";
    text_copy(name, sizeof name, dataset);
    name[strcspn(name, "/@")] = '\0';
    struct pool *pool = name_map_obtain(&pools, name, NULL);
    if (!pool->fresh)
        ask(name, pool);
    pool->fresh = true;
    return buf_text(&pool->devices);
}

void zfs_pools_expire(void)
{
    /* A pool that has not been mounted since the last time may come back on other disks. */
    name_map_sweep(&pools);
    for (size_t i = 0; i < pools.count; i++)
        ((struct pool *)name_map_at(&pools, i))->fresh = false;
}
