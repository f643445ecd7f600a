#include <string.h>

#include "model/latency_totals.h"
#include "model/tables/disks.h"

void latency_totals_take(struct name_map *totals, const struct frame *frame)
{
    const struct table *latencies = frame_table(frame, &latency_schema);
    totals->record_size = sizeof(struct device_latencies);
    for (size_t i = 0; latencies->state.collected && i < totals->count; i++) {
        const struct disk_row *disk = frame_find(frame, name_map_name(name_map_at(totals, i)));
        if (disk == NULL)
            continue;
        struct device_latencies *own = name_map_obtain(totals, disk->device, NULL);
        /* A device that was made anew may be another one under the same name. */
        if (disk->state == STATE_RESET)
            memset(own, 0, sizeof *own);
    }
    for (size_t i = 0; i < latencies->count; i++) {
        const struct latency_row *row = table_row(latencies, i);
        struct device_latencies *own = name_map_obtain(totals, row->device, NULL);
        latency_row_add_to(row, &own->by_op[row->op]);
    }
    name_map_sweep(totals);
}
