/* Who a process is. Reading it can block, so it is done in a worker. */
#pragma once

#include "collect/files/held_files.h"
#include "model/tables/procs.h"

/* gzip looks back 32 kB, so a sample's command lines must fit in that to cost a recording nothing.
 */
enum { COMMAND_LINE_MAX = 512 };

/* A zeroed one is empty. */
struct description {
    char command[64], cmdline[COMMAND_LINE_MAX];
    char waiting_device[DEVICE_NAME_MAX];
    double stuck_tid; /* the thread that waits on it */
    double uid;
    struct buf devices, cgroup;
    int64_t born_ns, devices_due_ns, surroundings_due_ns;
};

/* Reads what is needed about the process of a counted row. Once it has ended, what was read stays.
 */
void description_refresh(struct description *about, const struct file_finder *finder,
                         const struct process_row *counted, uint64_t needs);
void description_fill(struct description *about, const struct file_finder *finder, uint64_t needs,
                      struct process_row *row, struct arena *texts);
void description_free(struct description *about);
/* Leaves `out` as it is if the process has none, or has ended. */
void description_read_command_line(int proc, int32_t pid, char out[COMMAND_LINE_MAX]);
/* Joins arguments that each end in a terminator. `cut`: there were more. */
void description_spell_command_line(const char *bytes, size_t length, bool cut,
                                    char out[COMMAND_LINE_MAX]);
/* From the text of /proc/PID/cgroup. */
void description_parse_cgroup(const char *text, struct buf *path);
