/* The Disks view: the table, and under it the chosen device's graphs or its details. */
#include "model/tables/procs.h"
#include "ui/graph.h"
#include "ui/view.h"
#include "util/text.h"

enum { LEAST_GRAPH = 6, MOST_GRAPH = 13, DETAILS_TABLE = 4 };

struct disks {
    bool detailed;
};

static void draw_graphs(const struct ui *ui, struct area area, const struct disk_row *row)
{
    const struct cursor *cursor = &ui->devices.cursor;
    char title[DEVICE_NAME_MAX + 48];
    text_format(title, sizeof title, "%s", row->device);
    if (cursor->count > (size_t)cursor->rows.height)
        text_append(title, sizeof title, " (%zu of %zu)", cursor->index + 1, cursor->count);
    text_append(title, sizeof title, " kB/s");
    const struct graph graphs[] = {{title, "read_kib_s", "write_kib_s", STYLE_COOL},
                                   {"ms/op", "op_ms", NULL, STYLE_WARM}};
    graphs_draw(area, ui->history, ui->number, row->device, graphs, COUNT_OF(graphs));
}

static uint64_t draw(struct ui *ui, void *state, struct area area)
{
    const struct disks *disks = state;
    const struct disk_row *row = device_list_fill(ui);
    const int wanted = (int)ui->devices.listing.count + 1;
    status_draw_cache_line(ui, &area);
    if (disks->detailed && row != NULL) {
        const uint64_t needs = device_list_draw(ui, cut_top(&area, MIN(wanted, DETAILS_TABLE)));
        device_details_draw(ui, area, row);
        return needs | table_need(&process_schema) | NEED_PROCESS_DEVICES | NEED_WAITS |
               NEED_TOTALS | NEED_DRIVES;
    }
    const int graph_height = area.height < 2 * LEAST_GRAPH
                                 ? 0
                                 : CLAMP(area.height - wanted - 1, LEAST_GRAPH, MOST_GRAPH);
    const struct area graphs = cut_bottom(&area, graph_height);
    const uint64_t needs = device_list_draw(ui, area);
    if (row != NULL && graphs.height > 0)
        draw_graphs(ui, graphs, row);
    return needs;
}

static bool take(struct ui *ui, void *state, struct input_event input, struct request *request)
{
    struct disks *disks = state;
    device_list_fill(ui);
    if (input.action == ACTION_ENTER || input.action == ACTION_BACK)
        disks->detailed = input.action == ACTION_ENTER && !disks->detailed;
    else if (!cursor_move(&ui->devices.cursor, input) && !device_list_take(ui, input))
        return false;
    const struct disk_row *row = device_list_fill(ui);
    if (disks->detailed && row != NULL && row->type != TYPE_TOTAL && !ui_is_replay(ui))
        request_set(request, REQUEST_DETAILS, 0, row->device);
    return true;
}

static bool list(const struct view_filter *filter, const struct frame *frame,
                 struct listing *listing)
{
    selection_fill(filter->selection, filter->arrangement, frame, listing);
    return true;
}

const struct view view_disks = {"Disks",      &disk_schema,
                                .list = list, .state_size = sizeof(struct disks),
                                .draw = draw, .take = take};
