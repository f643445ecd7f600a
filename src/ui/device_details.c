/* One device's settings, its processes and, while tracing, the times of its single requests. */
#include "analysis/latency_totals.h"
#include "model/tables/procs.h"
#include "ui/graph.h"
#include "ui/view.h"
#include "util/text.h"
#include <stdlib.h>

enum { NAME_WIDTH = 13 };

static void draw_fact(struct area *area, const char *name, const char *text)
{
    struct area line = cut_top(area, 1);
    put_format(&line, STYLE_BOLD, " %-*s", NAME_WIDTH, name);
    put_text(&line, STYLE_PLAIN, text_or(text, "-"));
}

static void draw_space(struct area *area, const struct disk_row *row)
{
    char text[160];
    if (!known(row->space_used_pct))
        return;
    text_format(text, sizeof text, "%s%% used, %s free", say_number(row->space_used_pct).text,
                say_bytes(row->space_free_kib * 1024).text);
    if (known(row->inodes_used_pct))
        text_append(text, sizeof text, "; %s%% of the inodes",
                    say_number(row->inodes_used_pct).text);
    if (known(row->pool_metadata_pct))
        text_append(text, sizeof text, "; %s%% of the pool's metadata",
                    say_number(row->pool_metadata_pct).text);
    draw_fact(area, "space", text);
}

static void draw_health(struct area *area, const struct disk_row *row)
{
    char text[1200];
    if (row->health == NULL && row->health_detail == NULL && !known(row->temperature_c))
        return;
    text_copy(text, sizeof text, text_or(row->health, "unknown"));
    if (known(row->rebuild_pct))
        text_append(text, sizeof text, ", %s%% done", say_number(row->rebuild_pct).text);
    if (known(row->temperature_c))
        text_append(text, sizeof text, ", %.0f C", row->temperature_c);
    if (known(row->wear_pct))
        text_append(text, sizeof text, ", %.0f%% worn", row->wear_pct);
    if (row->health_detail != NULL)
        text_append(text, sizeof text, ": %s", row->health_detail);
    struct area lines = cut_top(area, paragraph_height(text, area->width - NAME_WIDTH));
    struct area name = cut_left(&lines, NAME_WIDTH);
    draw_line(&name, STYLE_BOLD, "health");
    draw_paragraph(&lines, row_is_unwell(row) ? STYLE_HOT : STYLE_PLAIN, text);
}

static void draw_condition(struct area *area, const struct disk_row *row)
{
    char text[160];
    draw_health(area, row);
    draw_space(area, row);
    if (known(row->block_cache_dirty_kib)) {
        text_format(text, sizeof text, "%s dirty",
                    say_bytes(row->block_cache_dirty_kib * 1024).text);
        if (known(row->block_cache_hit_pct))
            text_append(text, sizeof text, ", %s%% of the reads hit",
                        say_number(row->block_cache_hit_pct).text);
        draw_fact(area, "block cache", text);
    }
    if (row->stale != NULL) {
        text_format(text, sizeof text, "%s: no answer has come, so those figures are old",
                    row->stale);
        draw_fact(area, "stale", text);
    }
    if (row->unseen != NULL)
        draw_fact(area, "unseen", row->unseen);
}

static void draw_facts(const struct ui *ui, struct area *area, const struct disk_row *row)
{
    const struct device_details *details = ui->data->details;
    draw_rule(area, "%s%s%s", row->device, row->id != NULL ? ", id " : "", text_or(row->id, ""));
    draw_condition(area, row);
    if (details != NULL && text_equal(details->device, row->device)) {
        for (size_t i = 0; i < details->count; i++)
            draw_fact(area, details->lines[i].name, details->lines[i].text);
    } else if (row->type == TYPE_TOTAL) {
        draw_fact(area, "host", row->host);
        draw_fact(area, "counts", "each request to a physical disk, once");
    } else { /* what a log holds */
        draw_fact(area, "label", row->label);
        draw_fact(area, "mount", row->mount);
        draw_fact(area, "type", device_type_words[row->type]);
        draw_fact(area, "sits on", row->parents);
        draw_fact(area, "read-ahead", say_bytes(row->read_ahead_kib * 1024).text);
    }
}

static void draw_processes(struct ui *ui, struct area area, const struct disk_row *row)
{
    const struct table *processes = frame_table(&ui->frame, &process_schema);
    if (!processes->state.collected && ui_shows_past(ui)) {
        draw_rule(&area, "No processes were kept of this moment");
        return;
    }
    struct listing *listing = ui_listing(
        ui, &process_schema, "pid,command,read_kib_s,write_kib_s,wait_pct,device,waiting_on");
    for (size_t i = 0; i < processes->count; i++) {
        const struct process_row *process = table_row(processes, i);
        if (process->own || (process->idle && !(process->idle_s < PROCESS_LINGERS_S)))
            continue;
        if (row->type == TYPE_TOTAL || frame_is_over(&ui->frame, process->device, row->device))
            listing_add(listing, process, 0);
    }
    draw_rule(&area, "Processes%s%s", processes->state.stale_s > 0 ? " (stale)" : "",
              processes->state.partial ? "; root sees them all" : "");
    grid_draw(area, &(struct grid){.listing = listing});
}

/* Adds up the traced frames up to the one shown, and returns the seconds that they cover. */
static double gather_latencies(const struct ui *ui, const char *device, struct histogram *all,
                               struct heat_map *map)
{
    struct frame frame = {0};
    double seconds = 0;
    for (uint64_t number = ui->number + 1; number-- > ui->history->first; map->columns++) {
        const struct packed_table *packed = history_table(ui->history, number, &latency_schema);
        if (packed == NULL)
            break;
        struct histogram sample = {0};
        table_unpack(packed, &frame);
        for (size_t i = 0; i < packed->count; i++) {
            const struct latency_row *row = table_row(frame_table(&frame, &latency_schema), i);
            if (text_equal(text_or(row->device, ""), device))
                latency_row_add_to(row, &sample);
        }
        for (size_t i = 0; i < BUCKETS; i++)
            map->counts[map->columns][i / BUCKET_SUBS] += (double)sample.buckets[i];
        histogram_merge(all, &sample);
        seconds += or_zero(ui->history->slots[number % HISTORY_FRAMES].interval_s);
    }
    frame_free(&frame);
    return seconds;
}

static void draw_latencies(const struct ui *ui, struct area area, const struct disk_row *row)
{
    struct heat_map *map = memory_new(1, sizeof *map);
    struct histogram all = {0};
    struct area left = cut_left(&area, area.width / 2);
    const double seconds = gather_latencies(ui, row->device, &all, map);
    cut_right(&left, 1);
    if (ui_shows_past(ui) || ui->data->latency_totals == NULL) {
        draw_rule(&left, "Histogram of the last %s", say_seconds(seconds).text);
    } else {
        const struct device_latencies *own = name_map_find(ui->data->latency_totals, row->device);
        all = (struct histogram){0};
        for (size_t op = 0; own != NULL && op < OP_KINDS; op++)
            histogram_merge(&all, &own->by_op[op]);
        draw_rule(&left, "Histogram since tracing began");
    }
    draw_rule(&area, "Heat map over time");
    histogram_draw(left, &all);
    heat_map_draw(area, map);
    free(map);
}

void device_details_draw(struct ui *ui, struct area area, const struct disk_row *row)
{
    draw_facts(ui, &area, row);
    if (frame_table(&ui->frame, &latency_schema)->state.collected)
        draw_latencies(ui, cut_bottom(&area, MAX(area.height * 2 / 3, area.height - 8)), row);
    draw_processes(ui, area, row);
}
