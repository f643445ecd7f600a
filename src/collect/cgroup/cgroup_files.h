/* Reads one cgroup's files, of either version. */
#pragma once

#include "collect/cgroup/hierarchies.h"
#include "util/buf.h"

enum amount { READS, READ_BYTES, WRITES, WRITE_BYTES, AMOUNTS };

/* What a cgroup has moved on a whole disk; or may move in a second, where unknown is no limit. */
struct device_amounts {
    uint32_t major, minor;
    double at[AMOUNTS];
};

struct amounts_list {
    struct device_amounts *all;
    size_t count, capacity;
};

struct cgroup_memory {
    double cached_bytes, dirty_bytes, refault_pages, limit_bytes;
};

/* The cgroup's directory is `name` in `parent`. `text` is for whatever is read. */
struct cgroup_place {
    enum hierarchy_kind kind;
    int parent;
    const char *name;
    struct buf *text;
};

/* Each is false, and changes nothing, where that controller is off. */
bool cgroup_read_io(const struct cgroup_place *place, struct amounts_list *io);
bool cgroup_read_limits(const struct cgroup_place *place, struct amounts_list *limits);
bool cgroup_read_memory(const struct cgroup_place *place, struct cgroup_memory *memory);
/* Whether version 1 has counted any request of this cgroup's own processes. */
bool cgroup_has_old_counts(const struct cgroup_place *place);
/* For how long some task of it has waited for I/O; or unknown. */
double cgroup_read_pressure_us(const struct cgroup_place *place);

/* Replaces the list with the text of io.stat or of io.max. */
void amounts_parse(const char *text, struct amounts_list *list);
/* NULL if it has no such device. */
struct device_amounts *amounts_find(const struct amounts_list *list, uint32_t major,
                                    uint32_t minor);
