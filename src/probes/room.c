#include "probes/room.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "collect/block/mapper_call.h"
#include "collect/block/mounts.h"
#include "collect/block/stack.h"
#include "collect/files/residency.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"
#include "util/worker.h"

/* Left alone in any case: journals, and what is written between two looks, must fit in it. */
#define RESERVE_BYTES (64.0 * MIB)
#define WATCH_EVERY_NS (10 * NS_PER_MS)

static double pool_free_bytes(const struct dm_target_spec *spec, const char *status)
{
    enum { METADATA_USED = 1, METADATA_BLOCKS, USED, BLOCKS };
    /* A metadata block of 4 KiB maps at least so many data blocks, when it is a quarter full. */
    enum { MAPPINGS_PER_BLOCK = 63 };
    const double blocks = mapper_field(status, BLOCKS);
    if (!known(blocks) || text_has_word(status, ' ', "ro") ||
        text_has_word(status, ' ', "out_of_data_space"))
        return 0;
    const double mappable = MAPPINGS_PER_BLOCK * (mapper_field(status, METADATA_BLOCKS) -
                                                  mapper_field(status, METADATA_USED));
    const double block_bytes = floor(ratio((double)spec->length, blocks)) * SECTOR_BYTES;
    return min_known(blocks - mapper_field(status, USED), mappable) * block_bytes;
}

/* Unknown for a target that cannot run out, and for a snapshot that is lost already. */
static double mapper_free_bytes(const struct dm_target_spec *spec)
{
    enum { VDO_USED = 5, VDO_BLOCKS, VDO_BLOCK_BYTES = 4096 };
    const char *status = (const char *)(spec + 1);
    if (text_equal(spec->target_type, "thin-pool"))
        return pool_free_bytes(spec, status);
    if (text_equal(spec->target_type, "snapshot")) /* "USED/ALL", in sectors */
        return (mapper_field(status, 1) - mapper_field(status, 0)) * SECTOR_BYTES;
    if (text_equal(spec->target_type, "vdo")) { /* it begins with a path, which has slashes */
        const char *after_path = status + strcspn(status, " ");
        return (mapper_field(after_path, VDO_BLOCKS) - mapper_field(after_path, VDO_USED)) *
               VDO_BLOCK_BYTES;
    }
    return UNKNOWN;
}

static double free_bytes_now(const struct room *room, const struct reservoir *reservoir)
{
    struct statfs space;
    struct mapper_reply reply;
    if (reservoir->file >= 0)
        return fstatfs(reservoir->file, &space) == 0
                   ? (double)space.f_bavail * (double)space.f_frsize
                   : UNKNOWN;
    if (!mapper_call(room->root, reservoir->device, 0, &reply) ||
        mapper_first_target(&reply) == NULL)
        return UNKNOWN;
    return mapper_free_bytes(mapper_first_target(&reply));
}

static struct reservoir *add_reservoir(struct room *room, const char *device, int file,
                                       double free_bytes)
{
    struct reservoir *added = ARRAY_PUSH(room->all, room->count, room->capacity);
    *added = (struct reservoir){.file = file, .free_bytes = free_bytes};
    text_copy(added->device, sizeof added->device, device);
    return added;
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && text_equal(text + strlen(text) - strlen(end), end);
}

/* From sysfs, which anyone may read. LVM marks its layers by the end of both the name and the uuid.
 * Of other makers' volumes, a pool or a snapshot stands on two devices of different sizes. */
static bool may_run_out(const struct sysroot *root, const char *device, const char *name)
{
    static const char *const layers[] = {"-tpool", "-vpool", "-real", "-cow"};
    char uuid[DM_UUID_LEN];
    char parent[DEVICE_NAME_MAX];
    sysfs_text(root, device, "dm/uuid", uuid, sizeof uuid);
    for (size_t i = 0; i < COUNT_OF(layers); i++)
        if (ends_with(uuid, layers[i]) && ends_with(name, layers[i]))
            return true;
    if (text_after(uuid, "LVM-") != NULL || text_after(uuid, "CRYPT-") != NULL)
        return false;
    struct buf parents = {0};
    double sizes[3];
    size_t count = 0;
    stack_list(root, device, "slaves", &parents);
    for (const char *at = buf_text(&parents);
         count < COUNT_OF(sizes) && text_next_word(&at, ' ', parent, sizeof parent);)
        sizes[count++] = sysfs_number(root, parent, "size");
    buf_free(&parents);
    return count == 2 && sizes[0] != sizes[1];
}

/* A write to an origin first copies the old data into each snapshot, which stands beside the origin
 * on the same device. */
static void add_neighbours(const struct sysroot *root, const char *origin, struct name_map *devices)
{
    struct buf parents = {0};
    struct buf holders = {0};
    char name[DEVICE_NAME_MAX];
    stack_list(root, origin, "slaves", &parents);
    for (const char *at = buf_text(&parents); text_next_word(&at, ' ', name, sizeof name);)
        stack_list(root, name, "holders", &holders);
    stack_add_with_parents(root, buf_text(&holders), devices);
    buf_free(&parents);
    buf_free(&holders);
}

static bool look_at_mapper(struct room *room, const char *device, struct name_map *devices,
                           struct error *error)
{
    struct mapper_reply reply;
    char name[DM_NAME_LEN];
    if (!sysfs_text(room->root, device, "dm/name", name, sizeof name))
        return true;
    if (!mapper_call(room->root, device, 0, &reply))
        return !may_run_out(room->root, device, name) ||
               fail(error,
                    "%s looks like a thin pool or a snapshot, and only root with "
                    "CAP_SYS_ADMIN can see how full it is",
                    name);
    const struct dm_target_spec *spec = mapper_first_target(&reply);
    if (spec != NULL && text_equal(spec->target_type, "snapshot-origin"))
        add_neighbours(room->root, device, devices);
    if (spec == NULL || !known(mapper_free_bytes(spec)))
        return true;
    struct reservoir *added = add_reservoir(room, device, -1, mapper_free_bytes(spec));
    added->is_snapshot = text_equal(spec->target_type, "snapshot");
    text_format(added->words, sizeof added->words, "the %s %s",
                added->is_snapshot ? "snapshot" : "thin pool", name);
    return true;
}

/* For a file that has been deleted, or that the user may not reach. */
static int open_mount_of(const struct sysroot *root, const char *path)
{
    struct mounts mounts = {0};
    mounts_load(&mounts, root);
    const struct mount *mount = mounts_of_path(&mounts, path);
    const int fd = mount != NULL ? open(mount->target, O_PATH | O_CLOEXEC) : -1;
    mounts_free(&mounts);
    return fd;
}

static bool look_at_loop(struct room *room, const char *loop, struct error *error)
{
    char path[PATH_MAX];
    struct statfs space;
    struct stat status;
    if (!sysfs_text(room->root, loop, "loop/backing_file", path, sizeof path) ||
        text_after(path, "/memfd:") != NULL)
        return true;
    int file = open(path, O_PATH | O_CLOEXEC);
    const bool is_seen = file >= 0 && fstat(file, &status) == 0;
    if (file < 0 && (errno == EACCES || ends_with(path, " (deleted)")))
        file = open_mount_of(room->root, path);
    if (file < 0 || fstatfs(file, &space) != 0) {
        io_close(&file);
        return fail_errno(error, errno, "cannot see how much room there is for %s, the file of %s",
                          path, loop);
    }
    const bool copies = space.f_type == BTRFS_SUPER_MAGIC || space.f_type == ZFS_SUPER_MAGIC;
    const bool has_its_space = is_seen && !copies && status.st_blocks * 512 >= status.st_size;
    /* A filesystem without a size, as many on FUSE are, names no limit. */
    if (has_its_space || (is_seen && !S_ISREG(status.st_mode)) || space.f_blocks == 0) {
        io_close(&file);
        return true;
    }
    struct reservoir *added =
        add_reservoir(room, loop, file, (double)space.f_bavail * (double)space.f_frsize);
    text_format(added->words, sizeof added->words, "the filesystem under the sparse file of %s",
                loop);
    return true;
}

bool room_find(struct room *room, const struct target *target, const struct name_map *devices,
               struct error *error)
{
    struct name_map all = {0};
    struct error reason;
    bool seen = true;
    room->root = &target->root;
    for (size_t i = 0; i < devices->count; i++)
        name_map_obtain(&all, name_map_name(name_map_at(devices, i)), NULL);
    for (size_t i = 0; seen && i < all.count; i++) {
        const char *device = name_map_name(name_map_at(&all, i));
        seen = look_at_mapper(room, device, &all, &reason) && look_at_loop(room, device, &reason);
    }
    name_map_clear(&all);
    return seen || fail(error, "will not write in %s: %s; name an existing file to read instead",
                        target->path, reason.text);
}

const struct reservoir *room_tightest(const struct room *room)
{
    const struct reservoir *tightest = NULL;
    for (const struct reservoir *each = room->all; each < room->all + room->count; each++)
        if (tightest == NULL || each->free_bytes < tightest->free_bytes)
            tightest = each;
    return tightest;
}

/* A quarter, so that when the watcher stops a probe at a half, all that it still has in the cache
 * fits too. */
uint64_t reservoir_share(const struct reservoir *reservoir)
{
    return (uint64_t)max_known(0, (reservoir->free_bytes - RESERVE_BYTES) / 4);
}

static void *watch(void *argument)
{
    struct room *room = argument;
    const struct timespec pause = timespec_of(WATCH_EVERY_NS);
    while (!room->ends) {
        for (const struct reservoir *each = room->all; each < room->all + room->count; each++) {
            const double least = each->free_bytes - 2 * (double)reservoir_share(each);
            if (free_bytes_now(room, each) >= least)
                continue;
            room->drained = each;
            worker_cancelled = 1;
            return NULL;
        }
        nanosleep(&pause, NULL);
    }
    return NULL;
}

bool room_watch(struct room *room, struct error *error)
{
    if (room->count == 0)
        return true;
    const int failure = pthread_create(&room->watcher, NULL, watch, room);
    room->is_watched = failure == 0;
    return room->is_watched ||
           fail_errno(error, failure, "cannot watch the room in %s", room->all[0].words);
}

bool room_release(struct room *room, struct error *error)
{
    room->ends = true;
    if (room->is_watched)
        pthread_join(room->watcher, NULL);
    const bool lasted = room->drained == NULL;
    if (!lasted)
        error_set(error, 0, false,
                  "stopped before %s fills: it had %s free, and has %s now; try a shorter --time, "
                  "or give it more room",
                  room->drained->words, say_bytes(room->drained->free_bytes).text,
                  say_bytes(free_bytes_now(room, room->drained)).text);
    for (size_t i = 0; i < room->count; i++)
        io_close(&room->all[i].file);
    free(room->all);
    return lasted;
}
