/* Moves through a log, a capture or a recording. It is indexed bit by bit while it is already on
 * screen, and the index has a fixed size, however long the file is. */
#pragma once

#include "model/history.h"
#include "model/timeline.h"
#include "model/wanted_names.h"
#include "store/series.h"
#include "why/findings.h"

enum { INDEX_ENTRIES = 4096 };

struct player {
    int fd;
    const char *name;
    struct source_options options;
    bool is_copy; /* of files that cannot seek, or of several */
    int64_t file_bytes;
    int64_t begins_ns; /* of the first sample from --from on */
    struct source shown, indexer;
    struct history history;
    uint64_t next; /* the number of the frame that `shown` gives next */

    struct index_entry {
        struct source_position position;
        int64_t time_ns;
    } index[INDEX_ENTRIES]; /* of every `stride`th frame */
    uint64_t stride, indexed;
    bool complete;
    bool knows_end; /* the timeline has its whole length, as a recording's has from the start */
    struct buf warnings; /* whole once it is complete, with why it ends early if it does */
    struct join_check joins;
    struct wanted_names *wanted;
    struct timeline timeline;
    struct track_slots *activity;
    struct findings findings;
};

/* The player is zeroed. It shows the first frame from --from on. Close it whether or not this
 * succeeds. */
bool player_open(struct player *player, const struct series_request *files, struct error *error);
void player_index_until(struct player *player, int64_t deadline_ns);
double player_indexed_share(const struct player *player);
enum next player_advance(struct player *player, struct error *error);
bool player_step_back(struct player *player, struct error *error);
/* To the first frame that ends at or after the time, or else the last. */
bool player_go_to(struct player *player, int64_t time_ns, struct error *error);
/* The time of the nearest finding or note in a direction, among those indexed and selected; or 0.
 */
int64_t player_find_event(const struct player *player, const struct selection *selection,
                          int direction);
/* A further reader of the same files, for the disks and the waits. Close it whether or not this
 * succeeds.
 */
bool player_open_another(const struct player *player, struct source *source, struct error *error);
/* To some frame at or before the time, or else the first. */
bool player_seek_another(const struct player *player, struct source *source, int64_t time_ns,
                         struct error *error);
void player_close(struct player *player);
