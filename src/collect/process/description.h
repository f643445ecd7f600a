/* Who a process is. Reading it can block, so it is done in a worker. */
#pragma once

#include "collect/files/held_files.h"
#include "collect/process/procps.h"
#include "model/tables/procs.h"

/* gzip looks back 32 kB, so a sample's command lines must fit in that to cost a recording nothing.
 */
enum { COMMAND_LINE_MAX = 512 };

/* A zeroed one is empty. */
struct description {
    char user[64], command[64], parent[64];
    char cmdline[COMMAND_LINE_MAX], parent_cmdline[COMMAND_LINE_MAX];
    char waiting_device[DEVICE_NAME_MAX];
    int32_t stuck_tid; /* the thread that waits on it, or 0 */
    struct buf devices, cgroup;
    int64_t devices_due_ns, surroundings_due_ns;
    int32_t ppid;
    bool kernel_thread;
};

/* Its user, name and parent's id. False if it has vanished. */
bool description_begin(struct description *about, struct process_reader *reader, int32_t pid);
/* Whatever else is needed. */
void description_complete(struct description *about, const struct file_finder *finder, int32_t pid,
                          uint64_t needs);
/* With a thread that is stuck in a call, or 0. */
void description_note_stuck(struct description *about, const struct file_finder *finder,
                            int32_t pid, int32_t tid);
void description_fill(const struct description *about, struct process_row *row,
                      struct arena *texts);
void description_free(struct description *about);
/* Joins arguments that each end in a terminator. `cut`: there were more. */
void description_spell_command_line(const char *bytes, size_t length, bool cut,
                                    char out[COMMAND_LINE_MAX]);
/* From the text of /proc/PID/cgroup. */
void description_parse_cgroup(const char *text, struct buf *path);
