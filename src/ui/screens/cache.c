/* The Cache view: how memory is used, dirty data against its limits, the flows, and who holds
 * cache. */
#include <string.h>

#include "model/shares.h"
#include "model/tables/curve.h"
#include "model/tables/files.h"
#include "model/tables/procs.h"
#include "ui/panes/cache_curve.h"
#include "ui/panes/graph.h"
#include "ui/screens/desk.h"
#include "util/text.h"

struct part {
    const char *name;
    double kib;
    enum style style;
    enum glyph glyph;
};

static double less(double kib, double taken)
{
    return known(kib) ? max_known(0, kib - or_zero(taken)) : UNKNOWN;
}

static void draw_memory(struct area *area, const struct disk_row *total)
{
    const struct host_figures *m = &total->machine;
    /* Dirty pages are on the active or the inactive list too; most are on the inactive one. */
    const double unwritten = m->dirty_kib + m->writeback_kib;
    const double inactive = less(less(m->cached_kib, m->active_kib), unwritten);
    const struct part parts[] = {
        {"programs", column_number(schema_find(&disk_schema, "programs_kib"), total), STYLE_DIM,
         GLYPH_FULL},
        {"active", min_known(m->active_kib, less(m->cached_kib, unwritten)), STYLE_CALM,
         GLYPH_DARK},
        {"inactive", inactive, STYLE_COOL, GLYPH_MEDIUM},
        {"dirty", m->dirty_kib, STYLE_HOT, GLYPH_FULL},
        {"writeback", m->writeback_kib, STYLE_WARM, GLYPH_DARK},
        {"tmpfs", m->tmpfs_kib, STYLE_PLAIN, GLYPH_MEDIUM},
        {"ARC", m->arc_kib, STYLE_CALM, GLYPH_FULL},
        {"free", m->free_kib, STYLE_FRAME, GLYPH_LIGHT}};
    double all = 0;
    double drawn = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        all += or_zero(parts[i].kib);
    struct area bar = cut_top(area, 1);
    struct area legend = cut_top(area, 1);
    put_format(&bar, STYLE_BOLD, " %-6s %-6s", known(m->memory_kib) ? "memory" : "cache",
               all > 0 ? say_size(all * 1024).text : "-");
    const double per_kib = or_zero(ratio(bar.width - 1, all));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        char label[64];
        if (!known(parts[i].kib))
            continue;
        put_glyphs(&bar, parts[i].style, parts[i].glyph,
                   (int)(rounded((drawn + parts[i].kib) * per_kib) - rounded(drawn * per_kib)));
        drawn += parts[i].kib;
        text_format(label, sizeof label, " %s %s ", parts[i].name,
                    say_size(parts[i].kib * 1024).text);
        if (shown_width(label) + 2 > legend.width)
            legend = cut_top(area, 1);
        put_spaces(&legend, STYLE_PLAIN, 1);
        put_glyphs(&legend, parts[i].style, parts[i].glyph, 1);
        put_text(&legend, STYLE_PLAIN, label);
    }
    if (known(m->arc_kib) && known(total->machine.arc_hit_pct))
        draw_line(area, STYLE_PLAIN, "ZFS ARC hit ratio %.1f%%", total->machine.arc_hit_pct);
}

static void put_tick(struct area bar, double share, const char *mark)
{
    cut_left(&bar, (int)min_known(or_zero(share) * bar.width, bar.width - 1));
    put_text(&bar, STYLE_CHOSEN, mark);
}

/* A device's or a cgroup's own limit can hold a writer far below the machine's. */
static const struct process_row *held_writer(const struct desk *desk)
{
    const struct table *processes = frame_table(&desk->shown.frame, &process_schema);
    for (size_t i = 0; i < processes->count; i++) {
        const struct process_row *process = table_row(processes, i);
        if (text_equal(text_or(process->waiting_on, ""), WAITING_THROTTLED) &&
            selection_takes_process(&desk->shown.choices->selection, &desk->shown.frame, process))
            return process;
    }
    return NULL;
}

static void draw_dirty(struct area *area, const struct disk_row *total,
                       const struct process_row *writer)
{
    const struct host_figures *m = &total->machine;
    const double dirty = m->dirty_kib + or_zero(m->writeback_kib);
    const double throttle = row_throttle_kib(total);
    const double drain_s = column_number(schema_find(&disk_schema, "drain_s"), total);
    const bool held = dirty >= throttle || total->throttled_ms > 0 || writer != NULL;
    struct area bar = cut_top(area, 1);
    put_format(&bar, STYLE_BOLD, " %-6s %-6s", "dirty",
               known(dirty) ? say_size(dirty * 1024).text : "-");
    if (!known(throttle))
        return;
    struct area words = cut_right(&bar, 32);
    struct area rest = bar;
    put_glyphs(&rest, held ? STYLE_HOT : STYLE_WARM, GLYPH_FULL,
               (int)ceil(min_known(or_zero(ratio(dirty, m->dirty_limit_kib)), 1) * bar.width));
    put_glyphs(&rest, STYLE_FRAME, GLYPH_LIGHT, rest.width);
    put_tick(bar, ratio(m->dirty_background_kib, m->dirty_limit_kib), "W");
    put_tick(bar, ratio(throttle, m->dirty_limit_kib), "H");
    if (held)
        put_format(&words, STYLE_ALARM, " %.8s held,",
                   text_or(writer != NULL ? writer->command : NULL, "writers"));
    if (dirty > 0)
        put_format(&words, STYLE_PLAIN, " %s to write",
                   known(drain_s) ? say_seconds(ceil(drain_s)).text : "waiting");
    draw_line(area, STYLE_DIM, "W: writeback starts at %s   H: writers are held from %s   limit %s",
              say_size(m->dirty_background_kib * 1024).text, say_size(throttle * 1024).text,
              say_size(m->dirty_limit_kib * 1024).text);
}

// clang-format off
static const struct graph flows[GRAPHS] = {
    {"cache", {{"read_in_kib_s", "in", STYLE_READ}, {"evicted_kib_s", "evict", STYLE_COOL},
               {"refault_kib_s", "refault", STYLE_HOT}}, true},
    {"dirty", {{"dirtied_kib_s", "dirtied", STYLE_WRITE}, {"written_kib_s", "written", STYLE_CALM}}, true},
    {"swap", {{"swap_in_kib_s", "in", STYLE_READ}, {"swap_out_kib_s", "out", STYLE_WRITE}}, false},
    {"I/O pressure", {{"pressure_some_pct", "wait", STYLE_WARM}}, false},
};
// clang-format on

static void draw_hits(struct desk *desk, struct area *area)
{
    struct listing *listing = desk_listing(
        desk, &disk_schema,
        "asked_kib_s,fetched_kib_s,hit_pct,fetch_factor,faulted_kib_s,throttled_ms,device,label");
    for (size_t i = 0; i < disk_count(&desk->shown.frame); i++) {
        const struct disk_row *row = disk_at(&desk->shown.frame, i);
        if (row->type != TYPE_TOTAL && known(row->fetched_kib_s) &&
            selection_covers_user(&desk->shown.choices->selection, &desk->shown.frame, NULL,
                                  row->device))
            listing_add(listing, row, 0);
    }
    listing_sort(listing, (struct ordering){listing->columns.at[0], false});
    if (listing->count > 0)
        grid_draw(cut_top(area, MIN((int)listing->count + 1, MAX(area->height / 2, 2))),
                  &(struct grid){.listing = listing});
}

static void draw_block_caches(struct desk *desk, struct area *area)
{
    struct listing *listing =
        desk_listing(desk, &disk_schema,
                     "block_cache_hit_pct,block_cache_hits,block_cache_misses,"
                     "block_cache_dirty_kib,device,label");
    const char *unseen = NULL;
    for (size_t i = 0; i < disk_count(&desk->shown.frame); i++) {
        const struct disk_row *row = disk_at(&desk->shown.frame, i);
        if (!selection_covers_user(&desk->shown.choices->selection, &desk->shown.frame, NULL,
                                   row->device))
            continue;
        if (known(row->block_cache_dirty_kib))
            listing_add(listing, row, 0);
        else if (row->type == TYPE_DM && strchr(text_or(row->parents, ""), ' ') != NULL)
            unseen = text_or(row->unseen, unseen); /* a cache has two devices at least */
    }
    if (listing->count == 0 && unseen == NULL)
        return;
    draw_rule(area, "%s", text_or(unseen, "Block caches: reads in this interval, and dirty data"));
    if (listing->count > 0)
        grid_draw(cut_top(area, MIN((int)listing->count + 1, MAX(area->height / 2, 2))),
                  &(struct grid){.listing = listing});
}

/* The filter may match its path, or the program that holds it. */
static bool is_selected(const struct desk *desk, const struct file_row *file)
{
    const struct selection *selection = &desk->shown.choices->selection;
    return selection_covers_user(selection, &desk->shown.frame, file->path, file->device) ||
           selection_covers_user(selection, &desk->shown.frame, file->command, file->device);
}

static const char *cell_text(const struct column *column, const void *row)
{
    static struct process_name holder;
    const struct file_row *file = row;
    if (!text_equal(column->key, "command") || file->command == NULL)
        return NULL;
    holder = process_name_of(file->command, file->pid);
    return holder.text;
}

static void draw_files(struct desk *desk, struct cursor *cursor, struct area area)
{
    const struct table *files = frame_table(&desk->shown.frame, &cached_file_schema);
    const struct table_state *state = &files->state;
    if (!state->collected && shown_is_past(&desk->shown)) {
        draw_rule(&area, "No files were kept of this moment");
        return;
    }
    struct listing *listing = desk_listing(
        desk, &cached_file_schema, "cached_bytes,cached_pct,dirty_bytes,size_bytes,command,path");
    for (size_t i = 0; i < files->count; i++)
        if (is_selected(desk, table_row(files, i)))
            listing_add(listing, table_row(files, i), 0);
    draw_rule(&area, "%s%s%s",
              text_or(state->trouble, "Open and mapped files that hold the most cache"),
              state->stale_s > 0 ? " (stale)" : "", state->partial ? "; root sees them all" : "");
    grid_draw(area,
              &(struct grid){
                  .listing = listing, .cursor = cursor, .hides_choice = true, .text = cell_text});
}

static uint64_t draw(struct desk *desk, void *state, struct area area)
{
    static const struct hint hints[] = {
        {ACTION_DOWN, "more files"}, {ACTION_ZOOM, "zoom"}, {ACTION_OTHER_GRAPHS, "more graphs"},
        {ACTION_TRACE, "hits"},      {ACTION_WHY, "why"},   {0}};
    const struct disk_row *total = frame_total(&desk->shown.frame);
    const struct table *curve = frame_table(&desk->shown.frame, &curve_schema);
    const bool has_curve = curve->count > 0;
    desk->footer.hints = hints;
    if (total != NULL) {
        draw_memory(&area, total);
        draw_dirty(&area, total, held_writer(desk));
        draw_block_caches(desk, &area);
        desk->footer.hides_graphs = graphs_draw(
            &desk->shown, cut_top(&area, CLAMP(area.height / (has_curve ? 3 : 2), 4, 28)), "total",
            "total", flows);
    }
    if (has_curve)
        cache_curve_draw(&desk->shown, cut_top(&area, CLAMP(area.height * 2 / 5, 6, 12)));
    draw_hits(desk, &area);
    if (area.height > 1)
        draw_files(desk, state, area);
    return NEED_BLOCK_CACHES | table_need(&cached_file_schema) | table_need(&process_schema) |
           NEED_PROCESS_DEVICES;
}

static bool take(struct desk *desk, void *state, struct input_event input)
{
    (void)desk;
    return cursor_scroll(state, input);
}

const struct view_screen screen_cache = {sizeof(struct cursor), draw, .take = take};
