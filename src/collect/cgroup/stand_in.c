#include "collect/cgroup/stand_in.h"

#include <limits.h>

#include "model/tables/cgroups.h"
#include "model/tables/disks.h"
#include "model/tables/procs.h"
#include "util/name_map.h"
#include "util/text.h"

struct uncounted {
    struct cgroup_row blank; /* as the worker gave it */
    size_t place;
    bool has_rates; /* the row at that place has been given to a device */
};

struct joining {
    struct frame *frame;
    struct table *cgroups;
    struct name_map uncounted, places;
};

static struct cgroup_row *row_for(struct joining *joining, struct uncounted *cgroup,
                                  const char *devices)
{
    char key[PATH_MAX];
    bool added = false;
    text_format(key, sizeof key, "%zu %s", cgroup->place, text_or(devices, ""));
    size_t *place = name_map_obtain(&joining->places, key, &added);
    if (!added)
        return table_row(joining->cgroups, *place);
    *place = cgroup->has_rates ? joining->cgroups->count : cgroup->place;
    struct cgroup_row *row = cgroup->has_rates ? frame_add_row(joining->frame, &cgroup_schema)
                                               : table_row(joining->cgroups, *place);
    cgroup->has_rates = true;
    *row = cgroup->blank;
    row->device = devices;
    if (row->limit_device != NULL && devices != NULL &&
        !frame_is_over(joining->frame, devices, row->limit_device)) {
        row->limit = row->limit_device = NULL;
        row->limit_pct = UNKNOWN;
    }
    return row;
}

static void add_process(struct joining *joining, const struct process_row *process)
{
    char path[PATH_MAX];
    text_copy(path, sizeof path, process->cgroup);
    for (bool more = true; more; more = cgroup_go_up(path)) {
        struct uncounted *cgroup = name_map_find(&joining->uncounted, path);
        if (cgroup == NULL)
            continue;
        struct cgroup_row *row = row_for(joining, cgroup, process->device);
        row->interval_s = process->interval_s; /* the two scans are moments apart */
        row->read_kib_s = or_zero(row->read_kib_s) + or_zero(process->read_kib_s);
        row->write_kib_s = or_zero(row->write_kib_s) + process_kept_kib_s(process);
    }
}

/* Where some processes cannot be read, seeing none is no proof of a rest. */
static void gather_uncounted(struct joining *joining, const struct table_state *scan)
{
    for (size_t i = 0; i < joining->cgroups->count; i++) {
        struct cgroup_row *row = table_row(joining->cgroups, i);
        if (!text_equal(text_or(row->counted_by, ""), COUNTED_BY_PROCESSES))
            continue;
        if (scan->fresh && !scan->partial)
            row->read_kib_s = row->write_kib_s = 0;
        *(struct uncounted *)name_map_obtain(&joining->uncounted, row->cgroup, NULL) =
            (struct uncounted){*row, i, false};
    }
}

void stand_in_join(void **memory, const struct collect_request *request, struct frame *frame)
{
    (void)memory, (void)request;
    const struct table *processes = frame_table(frame, &process_schema);
    struct joining joining = {frame, frame_open_table(frame, &cgroup_schema),
                              NAME_MAP_OF(struct uncounted, NULL), NAME_MAP_OF(size_t, NULL)};
    gather_uncounted(&joining, &processes->state);
    for (size_t i = 0;
         processes->state.fresh && joining.uncounted.count > 0 && i < processes->count; i++) {
        const struct process_row *process = table_row(processes, i);
        if (process->cgroup != NULL && process_storage_kib_s(process) > 0)
            add_process(&joining, process);
    }
    joining.cgroups->state.partial = joining.uncounted.count > 0 && processes->state.partial;
    name_map_clear(&joining.uncounted);
    name_map_clear(&joining.places);
    cgroups_sort(joining.cgroups);
}
