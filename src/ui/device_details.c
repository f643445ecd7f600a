/* One device's settings, its processes and, while tracing, the times of its single requests. */
#include "ui/graph.h"
#include "ui/view.h"
#include "util/text.h"

static void draw_fact(struct area *area, const char *name, const char *text)
{
    struct area line = cut_top(area, 1);
    put_format(&line, STYLE_BOLD, " %-13s", name);
    put_text(&line, STYLE_PLAIN, text_or(text, "-"));
}

static void draw_facts(const struct ui *ui, struct area *area, const struct disk_row *row)
{
    const struct device_details *details = ui->data->details;
    draw_rule(area, "%s%s%s", row->device, row->id != NULL ? ", id " : "", text_or(row->id, ""));
    if (details != NULL && text_equal(details->device, row->device)) {
        for (size_t i = 0; i < details->count; i++)
            draw_fact(area, details->lines[i].name, details->lines[i].text);
    } else if (row->type == TYPE_TOTAL) {
        draw_fact(area, "host", row->host);
        draw_fact(area, "counts", "each request to a physical disk, once");
    } else { /* what a log holds */
        draw_fact(area, "label", row->label);
        draw_fact(area, "type", device_type_words[row->type]);
        draw_fact(area, "sits on", row->parents);
        draw_fact(area, "read-ahead", say_bytes(row->read_ahead_kib * 1024).text);
    }
}

void top_draw(struct area *area, const struct disk_row *row)
{
    char item[256];
    for (const char *at = row->top; text_next_word(&at, ';', item, sizeof item);)
        draw_line(area, STYLE_PLAIN, "%s", item);
}

static bool may_use(const struct ui *ui, const struct process_row *process,
                    const struct disk_row *row)
{
    char device[DEVICE_NAME_MAX];
    for (const char *at = process->device; text_next_word(&at, ' ', device, sizeof device);)
        if (frame_is_over(&ui->frame, device, row->device))
            return true;
    return row->type == TYPE_TOTAL;
}

static void draw_processes(struct ui *ui, struct area area, const struct disk_row *row)
{
    if (ui->scan == NULL) {
        draw_rule(&area, row->top != NULL ? "Busiest processes, in kB/s"
                                          : "No processes were logged for it");
        top_draw(&area, row);
        return;
    }
    struct listing *listing =
        ui_listing(ui, &process_schema, "pid,command,read_kib_s,write_kib_s,device,waiting_on");
    for (size_t i = 0; i < ui->scan->count; i++)
        if (may_use(ui, &ui->scan->processes[i], row))
            listing_add(listing, &ui->scan->processes[i], 0);
    draw_rule(&area, "Processes%s%s", ui->scan->stale_s > 0 ? " (stale)" : "",
              ui->scan->some_hidden ? "; root sees them all" : "");
    grid_draw(area, &(struct grid){.listing = listing});
}

static void draw_latencies(const struct ui *ui, struct area area, const struct disk_row *row)
{
    const struct device_latencies *own = name_map_find(&ui->data->latencies->devices, row->device);
    struct histogram all = {0};
    struct area left = cut_left(&area, area.width / 2);
    cut_right(&left, 1);
    draw_rule(&left, "Histogram since tracing began");
    draw_rule(&area, "Heat map over time");
    if (own == NULL)
        return;
    for (size_t op = 0; op < OP_KINDS; op++)
        histogram_merge(&all, &own->by_op[op]);
    histogram_draw(left, &all);
    heat_map_draw(area, own, ui->data->latencies->sample);
}

void device_details_draw(struct ui *ui, struct area area, const struct disk_row *row)
{
    draw_facts(ui, &area, row);
    if (ui->data->latencies != NULL)
        draw_latencies(ui, cut_bottom(&area, MAX(area.height * 2 / 3, area.height - 8)), row);
    draw_processes(ui, area, row);
}
