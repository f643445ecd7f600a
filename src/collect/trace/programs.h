/* Loads and attaches the tracing programs. Each group of them runs or fails alone, and only the
 * maps of those that run exist. */
#pragma once

#include "collect/trace/groups.h"
#include "util/error.h"

enum { MOST_PROGRAMS = 48 };

struct programs {
    struct bpf_object *objects[GROUPS + 1];
    size_t object_count;
    struct bpf_link *links[MOST_PROGRAMS];
    const struct bpf_program *attached[MOST_PROGRAMS];
    size_t link_count;
    int check_fd, mend_fd; /* while GROUP_REQUESTS runs */
    bool running[GROUPS];
    bool bios_name_partitions;
    char shortfall[512];
};

struct trace_wishes {
    bool follows, reads_command_lines, counts_refusals;
    bool is_light; /* without the groups that slow what never reaches storage */
};

/* Fails only if nothing at all can run. Stop them either way. */
bool programs_start(struct programs *programs, struct trace_wishes wishes, struct error *error);
/* For a program whose tracepoint is a filesystem's, which may not be loaded. */
bool programs_attached(const struct programs *programs, const char *name);
static inline bool programs_see_reads(const struct programs *programs)
{
    return programs->running[GROUP_ASKED] || programs->running[GROUP_RETURNED];
}
/* The map's descriptor, or a negative number if no running group uses it. */
int programs_map(const struct programs *programs, const char *name);
/* True if the request at that address, which began then, has ended unseen. Its entry is removed. */
bool programs_find_ended(const struct programs *programs, uint64_t address, uint64_t start_ns);
/* Takes so many requests, whose end was not counted, off a disk's depth. */
bool programs_mend_depth(const struct programs *programs, uint32_t disk, int64_t excess);
/* Events that the kernel skipped because the program was already running on that CPU. */
uint64_t programs_missed(const struct programs *programs);
void programs_stop(struct programs *programs);
