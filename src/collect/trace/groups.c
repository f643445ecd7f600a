#include "collect/trace/groups.h"

#include "collect/trace/shared.h"

/* Linux 6.15 folded five of the tracepoint's arguments into one. */
static bool knows_pause_arguments(const struct trace_settings *settings)
{
    return settings->pause_argument == 6 || settings->pause_argument == 10;
}

#define TIMING_MAPS \
    "flight_slots in_flight queues histograms tallies failures owners owned unowned zeros lost"
#define READING_MAPS "cache_uses spills sampled_reads threshold read_pages zeros lost"
#define USER_MAPS "users identities origins storage_uses spills zeros lost"

const struct group_descriptor trace_groups[GROUPS] = {
    [GROUP_REQUESTS] = {.prefix = "requests_",
                        .gives = "latency",
                        .needs_no_task = true,
                        .hooks = "block_rq_issue block_rq_complete",
                        .maps = TIMING_MAPS,
                        .maps_if_following = "marks"},
    [GROUP_BIOS] = {.prefix = "bios_",
                    .gives = "latency of dm and md",
                    .needs_no_task = true,
                    .hooks = "block_bio_queue block_bio_complete block_bio_remap",
                    .maps = TIMING_MAPS,
                    .maps_if_following = "marks tasks"},
    [GROUP_FETCHED] = {.prefix = "fetched_",
                       .gives = "fetched and faulted bytes",
                       .hooks = "mm_filemap_add_to_page_cache",
                       .maps = "flows cache_uses spills tasks zeros lost",
                       .is_dear = true},
    [GROUP_ASKED] = {.prefix = "asked_",
                     .gives = "asked bytes and hits",
                     .hooks = "mm_filemap_get_pages",
                     .maps = READING_MAPS " tasks",
                     .is_dear = true,
                     .stand_in = BIT(GROUP_RETURNED)},
    [GROUP_RETURNED] = {.prefix = "returned_",
                        .gives = "asked bytes and hits",
                        .maps = READING_MAPS,
                        .is_dear = true,
                        .maps_if_following = "tasks",
                        .loads_alone = true, /* kernels may refuse fexit, with EPERM too */
                        .optional = "returned_splice",
                        .optional_target = "filemap_splice_read"},
    [GROUP_USERS] = {.prefix = "users_",
                     .gives = "bytes by process and file",
                     .hooks = "block_bio_queue writeback_dirty_folio",
                     .maps = USER_MAPS " cache_uses owners dirtiers patterns tasks",
                     .maps_if_following = "marks"},
    [GROUP_EARLIER] = {.prefix = "earlier_",
                       .gives = "the owners of data that was dirty before it began",
                       .maps = "dirtiers zeros lost",
                       .maps_if_following = "tasks",
                       .needs = BIT(GROUP_USERS)},
    [GROUP_ORIGINS] = {.prefix = "origins_",
                       .gives = "the command lines of parents that have ended",
                       .hooks = "sched_process_fork",
                       .maps = "origins"},
    [GROUP_SYNCS] = {.prefix = "syncs_",
                     .gives = "syncs",
                     .maps = USER_MAPS " open_syncs unmarked_syncs",
                     .maps_if_following = "tasks"},
    [GROUP_SWITCHES] = {.prefix = "switches_",
                        .gives = "the time of syncs on XFS",
                        .hooks = "sched_switch",
                        .maps = USER_MAPS " open_syncs unmarked_syncs",
                        .needs = BIT(GROUP_SYNCS),
                        .is_dear = true},
    [GROUP_CHANGES] = {.prefix = "changes_",
                       .gives = "the owners of the journal's work",
                       .maps = USER_MAPS,
                       .maps_if_following = "tasks"},
    [GROUP_PAUSES] = {.prefix = "pauses_",
                      .gives = "throttled time",
                      .hooks = "balance_dirty_pages writeback_dirty_folio",
                      .maps = "flows tasks zeros lost",
                      .needs = BIT(GROUP_USERS), /* which notes the device that a task dirtied */
                      .knows_arguments = knows_pause_arguments},
    [GROUP_REFUSALS] = {.prefix = "refusals_",
                        .gives = "the calls that fail for want of space",
                        .hooks = "sys_exit",
                        .maps = USER_MAPS,
                        .maps_if_following = "tasks"},
    [GROUP_CHILDREN] = {.prefix = "children_",
                        .gives = "figures of the command's children",
                        .hooks = "task_newtask",
                        .maps = "tasks",
                        .only_if_following = true},
    [GROUP_CAUSED] = {.prefix = "caused_",
                      .gives = "the requests that the kernel makes for the command",
                      .hooks = "sched_process_exec mm_filemap_add_to_page_cache "
                               "writeback_mark_inode_dirty writeback_dirty_folio",
                      .maps = "marks tasks lost",
                      .only_if_following = true},
};
