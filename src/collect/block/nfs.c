#include "collect/block/nfs.h"

#include <stdlib.h>
#include <sys/sysmacros.h>

#include "collect/block/mountstats.h"
#include "util/io.h"
#include "util/number.h"
#include "util/text.h"

#define SWITCHES "sys/kernel/sunrpc/xprt-switches"
enum { USUAL_PORT = 2049 };

/* With all its further sockets, if it has several. */
struct nfs_connection {
    char server[64];
    double own_port, server_port; /* unknown while it is closed */
    double tasks;
    bool is_claimed; /* by a mount that knows its port */
};

struct nfs_row {
    struct device_info info;
    struct call_counters calls;
};

static void release_row(void *record)
{
    device_info_release(&((struct nfs_row *)record)->info);
}

static void read_connection(struct nfs *nfs, DIR *listing)
{
    char path[NAME_MAX + 16];
    char text[1024];
    const struct dirent *entry = io_next_entry(listing);
    while (entry != NULL && text_after(entry->d_name, "xprt-") == NULL)
        entry = io_next_entry(listing);
    if (entry == NULL)
        return;
    struct nfs_connection *connection =
        ARRAY_PUSH(nfs->connections, nfs->connection_count, nfs->connection_capacity);
    connection->is_claimed = false;
    /* The socket's own count is not given while it is closed, which is when it matters. */
    io_read_line(dirfd(listing), "xprt_switch_info", text, sizeof text);
    connection->tasks = number_after(text, "queue_len=");
    text_format(path, sizeof path, "%s/xprt_info", entry->d_name);
    io_read_line(dirfd(listing), path, text, sizeof text);
    connection->own_port = number_after(text, "src_port=");
    connection->server_port = number_after(text, "dst_port=");
    text_format(path, sizeof path, "%s/dstaddr", entry->d_name);
    io_read_line(dirfd(listing), path, connection->server, sizeof connection->server);
}

/* mountstats counts a call only when it ends, so a hang looks idle there. Its sends less its
 * replies would not do either, since that stays wrong after a reconnection. */
static void read_connections(struct nfs *nfs, const struct sysroot *root)
{
    DIR *switches = io_open_directory(root->fd, SWITCHES);
    nfs->connection_count = 0;
    for (const struct dirent *each; (each = io_next_entry(switches)) != NULL;) {
        DIR *listing = io_open_directory(dirfd(switches), each->d_name);
        read_connection(nfs, listing);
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

/* How well a connection fits a mount. Nothing links the two: mountstats gives the port of NFS 3,
 * and 0 for NFS 4, and a closed connection has none. */
enum fit { FITS_NOT, FITS_CLOSED, FITS_SERVER, FITS_PORT };

static enum fit fit_of(const struct nfs_connection *connection, const struct mount *mount,
                       const struct mount_stats *stats)
{
    uint64_t port = 0;
    if (!text_equal(connection->server, mount->server))
        return FITS_NOT;
    if (!known(connection->own_port))
        return FITS_CLOSED;
    if (has_port(stats, connection->own_port))
        return FITS_PORT;
    if (!parse_u64(text_or(mount->port, ""), &port) || port == 0)
        port = USUAL_PORT;
    return !connection->is_claimed && connection->server_port == (double)port &&
                   stats->ports[0] == 0
               ? FITS_SERVER
               : FITS_NOT;
}

/* Among several that fit alike the least counts, so that another's load never makes a stall. */
static double count_in_flight(const struct nfs *nfs, const struct mount *mount,
                              const struct mount_stats *stats)
{
    enum fit best = FITS_CLOSED;
    double least = UNKNOWN;
    double most = UNKNOWN;
    for (size_t i = 0; i < nfs->connection_count; i++) {
        const enum fit fit = fit_of(&nfs->connections[i], mount, stats);
        if (fit < best)
            continue;
        least = min_known(fit > best ? UNKNOWN : least, nfs->connections[i].tasks);
        most = max_known(fit > best ? UNKNOWN : most, nfs->connections[i].tasks);
        best = fit;
    }
    return least == 0 && most > 0 ? UNKNOWN : least;
}

static void claim_connections(struct nfs *nfs)
{
    struct mount_stats stats;
    for (const char *at = buf_text(&nfs->text); mountstats_next(&at, &stats);)
        for (size_t i = 0; i < nfs->connection_count; i++)
            nfs->connections[i].is_claimed |= has_port(&stats, nfs->connections[i].own_port);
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
        claim_connections(nfs);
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

bool nfs_read_one(const struct sysroot *root, const char *device, struct counters *counters,
                  struct call_counters *calls)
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
        if (calls != NULL)
            *calls = *snapshot.readings[i].calls;
    }
    snapshot_free(&snapshot);
    mounts_free(&mounts);
    nfs_free(&nfs);
    return found;
}
