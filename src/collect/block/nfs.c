#include "collect/block/nfs.h"

#include <stdlib.h>
#include <sys/sysmacros.h>

#include "collect/block/mountstats.h"
#include "util/io.h"
#include "util/number.h"
#include "util/text.h"

#define SWITCHES "sys/kernel/sunrpc/xprt-switches"
enum { USUAL_PORT = 2049 };

struct nfs_connection {
    char server[64];
    double own_port, server_port, tasks;
};

struct nfs_row {
    struct device_info info;
    struct call_counters calls;
};

static void release_row(void *record)
{
    device_info_release(&((struct nfs_row *)record)->info);
}

static void read_connection(struct nfs *nfs, int directory, const char *name)
{
    char path[NAME_MAX + 16];
    char info[1024];
    text_format(path, sizeof path, "%s/xprt_info", name);
    if (!io_read_line(directory, path, info, sizeof info))
        return;
    struct nfs_connection *connection =
        ARRAY_PUSH(nfs->connections, nfs->connection_count, nfs->connection_capacity);
    connection->own_port = number_after(info, "src_port=");
    connection->server_port = number_after(info, "dst_port=");
    connection->tasks = number_after(info, "tasks_queuelen=");
    text_format(path, sizeof path, "%s/dstaddr", name);
    io_read_line(directory, path, connection->server, sizeof connection->server);
}

/* mountstats counts a call only when it ends, so a hang looks idle there. Its sends less its
 * replies would not do either, since that stays wrong after a reconnection. */
static void read_connections(struct nfs *nfs, const struct sysroot *root)
{
    DIR *switches = io_open_directory(root->fd, SWITCHES);
    nfs->connection_count = 0;
    for (const struct dirent *each; (each = io_next_entry(switches)) != NULL;) {
        DIR *listing = io_open_directory(dirfd(switches), each->d_name);
        for (const struct dirent *entry; (entry = io_next_entry(listing)) != NULL;)
            if (text_after(entry->d_name, "xprt-") != NULL)
                read_connection(nfs, dirfd(listing), entry->d_name);
        io_close_directory(listing);
    }
    io_close_directory(switches);
}

static bool has_port(const struct mount_stats *stats, double port)
{
    for (size_t i = 0; i < stats->port_count; i++)
        if (port > 0 && (double)stats->ports[i] == port)
            return true;
    return false;
}

/* A connection that is down has no port of its own, and is known only by the server's. */
static double count_in_flight(const struct nfs *nfs, const struct mount *mount,
                              const struct mount_stats *stats)
{
    uint64_t port = 0;
    if (!parse_u64(text_or(mount->port, ""), &port) || port == 0)
        port = USUAL_PORT;
    double on_own = UNKNOWN;
    double on_likely = UNKNOWN;
    for (size_t i = 0; i < nfs->connection_count; i++) {
        const struct nfs_connection *connection = &nfs->connections[i];
        if (!text_equal(connection->server, text_or(mount->server, "")))
            continue;
        if (has_port(stats, connection->own_port))
            on_own = add_known(on_own, connection->tasks);
        else if (connection->server_port == (double)port)
            on_likely = add_known(on_likely, connection->tasks);
    }
    return known(on_own) ? on_own : on_likely;
}

static void add_reading(struct nfs *nfs, const struct mount *mount, const struct mount_stats *stats,
                        struct snapshot *snapshot)
{
    struct nfs_row *row = name_map_obtain(&nfs->rows, mount->devices, NULL);
    const double in_flight = count_in_flight(nfs, mount, stats);
    row->info.type = TYPE_NFS;
    row->info.queue = QUEUE_PRESENT;
    row->info.read_ahead_kib = UNKNOWN;
    device_info_set(&row->info.label, mount->target);
    device_info_set(&row->info.mount, mount->target);
    device_info_set(&row->info.id, mount->source);
    row->calls = stats->calls;
    row->calls.knows_in_flight = in_flight <= INT32_MAX;

    struct reading *reading = snapshot_add(snapshot);
    *reading = (struct reading){.minor = minor(mount->number),
                                .counters = stats->counters,
                                .calls = &row->calls,
                                .info = &row->info,
                                .wanted = true};
    reading->counters.in_flight = row->calls.knows_in_flight ? (uint32_t)in_flight : 0;
    text_copy(reading->name, sizeof reading->name, mount->devices);
}

/* mountstats has no numbers, but the order of the mount table. */
static const struct mount *next_mount(const struct mounts *mounts, size_t *index,
                                      const char *target)
{
    for (size_t i = *index; i < mounts->count; i++)
        if (mounts->all[i].server != NULL && text_equal(mounts->all[i].target, target)) {
            *index = i + 1;
            return &mounts->all[i];
        }
    return NULL;
}

static bool has_nfs(const struct mounts *mounts)
{
    for (size_t i = 0; i < mounts->count; i++)
        if (mounts->all[i].server != NULL)
            return true;
    return false;
}

static bool read_stats(const struct sysroot *root, struct buf *text)
{
    /* As with the mount table, a sysroot's mounts are its first process's. */
    if (!root->own && io_read_file(root->fd, "proc/1/mountstats", text))
        return true;
    return io_read_file(root->fd, "proc/self/mountstats", text);
}

void nfs_read(struct nfs *nfs, const struct sysroot *root, const struct mounts *mounts,
              struct snapshot *snapshot)
{
    nfs->rows.record_size = sizeof(struct nfs_row);
    nfs->rows.release = release_row;
    if (has_nfs(mounts) && read_stats(root, &nfs->text)) {
        struct mount_stats stats;
        size_t index = 0;
        read_connections(nfs, root);
        for (const char *at = buf_text(&nfs->text); mountstats_next(&at, &stats);) {
            const struct mount *mount = next_mount(mounts, &index, stats.target);
            if (mount != NULL && mount == mounts_of_device(mounts, mount->devices))
                add_reading(nfs, mount, &stats, snapshot);
        }
    }
    name_map_sweep(&nfs->rows);
}

void nfs_free(struct nfs *nfs)
{
    name_map_clear(&nfs->rows);
    buf_free(&nfs->text);
    free(nfs->connections);
    *nfs = (struct nfs){0};
}

bool nfs_read_one(const struct sysroot *root, const char *device, struct counters *counters)
{
    struct nfs nfs = {0};
    struct mounts mounts = {0};
    struct snapshot snapshot = {0};
    bool found = false;
    mounts_load(&mounts, root);
    nfs_read(&nfs, root, &mounts, &snapshot);
    for (size_t i = 0; i < snapshot.count && !found; i++) {
        found = text_equal(snapshot.readings[i].name, device);
        *counters = snapshot.readings[i].counters;
    }
    snapshot_free(&snapshot);
    mounts_free(&mounts);
    nfs_free(&nfs);
    return found;
}
