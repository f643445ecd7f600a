#include "ui/panes/device_facts.h"

#include "util/text.h"
#include "views/selected_total.h"

enum { NAME_WIDTH = 13, FACT_WIDTH = 39 };

/* Short facts stand side by side. */
struct flow {
    struct area *area;
    struct area line; /* what is left of the last one */
};

static void draw_fact(struct flow *flow, const char *name, const char *text)
{
    const int width = 1 + NAME_WIDTH + shown_width(text_or(text, "-"));
    if (width > flow->line.width)
        flow->line = cut_top(flow->area, 1);
    struct area place = cut_left(&flow->line, (width + FACT_WIDTH - 1) / FACT_WIDTH * FACT_WIDTH);
    put_format(&place, STYLE_DIM, " %-*s", NAME_WIDTH, name);
    put_cut(&place, STYLE_PLAIN, text_or(text, "-"));
}

static void draw_space(struct flow *flow, const struct disk_row *row)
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
    draw_fact(flow, "space", text);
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
    draw_line(&name, STYLE_DIM, "health");
    draw_paragraph(&lines, row_is_unwell(row) ? STYLE_HOT : STYLE_PLAIN, text);
}

static void draw_condition(struct flow *flow, const struct disk_row *row)
{
    char text[160];
    draw_health(flow->area, row);
    draw_space(flow, row);
    if (known(row->block_cache_dirty_kib)) {
        text_format(text, sizeof text, "%s dirty",
                    say_bytes(row->block_cache_dirty_kib * 1024).text);
        if (known(row->block_cache_hit_pct))
            text_append(text, sizeof text, ", %s%% of the reads hit",
                        say_number(row->block_cache_hit_pct).text);
        draw_fact(flow, "block cache", text);
    }
    if (row->stale != NULL) {
        text_format(text, sizeof text, "%s: no answer has come, so those figures are old",
                    row->stale);
        draw_fact(flow, "stale", text);
    }
    if (row->unseen != NULL)
        draw_fact(flow, "unseen", row->unseen);
}

void device_facts_draw(const struct shown *shown, struct area *area, const struct disk_row *row)
{
    const struct device_details *details = shown->data->details;
    struct flow *flow = &(struct flow){.area = area};
    draw_rule(area, "%s%s%s", row->device, row->id != NULL ? ", id " : "", text_or(row->id, ""));
    draw_condition(flow, row);
    if (details != NULL && text_equal(details->device, row->device)) {
        for (size_t i = 0; i < details->count; i++)
            draw_fact(flow, details->lines[i].name, details->lines[i].text);
    } else if (row->type == TYPE_TOTAL) {
        draw_fact(flow, "host", row->host);
        draw_fact(flow, "counts",
                  selection_has_own_total(&shown->choices->selection)
                      ? "each request to the selected devices, once"
                      : "each request to a physical disk, once");
    } else { /* what a log holds */
        draw_fact(flow, "label", row->label);
        draw_fact(flow, "mount", row->mount);
        draw_fact(flow, "type", device_type_words[row->type]);
        draw_fact(flow, "sits on", row->parents);
        draw_fact(flow, "read-ahead", say_bytes(row->read_ahead_kib * 1024).text);
    }
}
