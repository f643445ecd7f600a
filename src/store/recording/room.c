#include "store/recording/room.h"

#include <stdlib.h>
#include <sys/statvfs.h>

#include "util/clock.h"

/* Room is short under this, or under a twentieth of a smaller filesystem. */
#define RESERVE_BYTES (256 * MIB)
#define LEAST_CEILING MIB

static uint64_t recording_bytes(const struct folder *folder)
{
    struct segments segments = {0};
    uint64_t bytes = 0;
    const bool listed = segments_list(&segments, folder->directory, folder->tables);
    for (size_t i = 0; i < segments.count; i++)
        bytes += folder_bytes_of(folder, &segments.all[i]);
    free(segments.all);
    return listed ? bytes : UINT64_MAX;
}

bool room_check(struct room *room, struct folder *folder, bool refused)
{
    struct statvfs status;
    if (folder->marker < 0 || fstatvfs(folder->directory, &status) != 0 || status.f_blocks == 0)
        return false;
    const uint64_t free_bytes = status.f_bavail * status.f_frsize;
    const uint64_t reserve = MIN(RESERVE_BYTES, status.f_blocks * status.f_frsize / 20);
    /* What the recording itself frees must not end the shortage. Another program would take that
     * room, and the next ceiling would be lower. */
    const bool is_ample = free_bytes > 2 * reserve;
    /* A quota, or a lack of inodes, shows only in refusals. Growing is tried again in an hour. */
    if (refused && is_ample)
        room->over_quota_until_ns = clock_now_ns() + NS_PER_HOUR;
    if (is_ample && clock_now_ns() >= room->over_quota_until_ns)
        folder->ceiling_bytes = 0;
    if (folder->ceiling_bytes > 0 || (free_bytes >= reserve && !refused))
        return false;
    const uint64_t bytes = recording_bytes(folder);
    if (bytes == UINT64_MAX)
        return false;
    /* A recording that has only just begun may have a part of what is left. */
    room->free_bytes = refused ? 0 : (double)free_bytes;
    const uint64_t least = MAX(LEAST_CEILING, refused ? 0 : free_bytes / 4);
    folder->ceiling_bytes = MAX(bytes, least);
    return true;
}
