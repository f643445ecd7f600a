#include "ui/panes/cache_line.h"

#include "util/text.h"

static struct phrase size_or_dash(double kib)
{
    return known(kib) ? say_size(kib * 1024) : (struct phrase){"-"};
}

static struct phrase percent_or_dash(double percent)
{
    return known(percent) ? say_number(rounded(percent)) : (struct phrase){"-"};
}

static void put_part(struct area *line, enum style style, const char *name, const char *figure,
                     const char *unit)
{
    char text[96];
    const bool is_nothing = text_equal(figure, "-") || text_equal(figure, "0");
    text_format(text, sizeof text, "%s%s", figure, text_equal(figure, "-") ? "" : unit);
    put_figure(line, name, is_nothing ? STYLE_DIM : style, text);
}

void cache_line_draw(const struct shown *shown, struct area *area)
{
    const struct disk_row *total = frame_total(&shown->frame);
    struct area line = cut_top(area, area->height > 4);
    if (total == NULL)
        return;
    const struct host_figures *memory = &total->machine;
    const double drain_s = column_number(schema_find(&disk_schema, "drain_s"), total);
    const double waiting_pct = total->machine.pressure_some_pct;
    const enum style dirty = memory->dirty_kib + memory->writeback_kib >= row_throttle_kib(total)
                                 ? STYLE_HOT
                                 : STYLE_PLAIN;
    put_part(&line, STYLE_PLAIN, " cache ", size_or_dash(memory->cached_kib).text, "");
    if (frame_is_traced(&shown->frame) && line.width >= 100)
        put_part(&line, STYLE_PLAIN, "  hit ", percent_or_dash(total->hit_pct).text, "%");
    put_part(&line, dirty, "  dirty ", size_or_dash(memory->dirty_kib).text, "");
    put_part(&line, dirty, " of ", size_or_dash(memory->dirty_limit_kib).text, "");
    if (!known(total->interval_s) && !shown_is_replay(shown)) {
        put_text(&line, STYLE_BOLD, "  rates come with the first sample");
        return;
    }
    if (drain_s >= 1 && memory->dirty_kib >= 1024 && total->machine.written_kib_s >= 256)
        put_part(&line, STYLE_PLAIN, ", ", say_seconds(rounded(drain_s)).text, " to write");
    put_part(&line, STYLE_PLAIN, "  refault ", size_or_dash(total->machine.refault_kib_s).text,
             "/s");
    put_part(&line, waiting_pct >= 50 ? STYLE_HOT : STYLE_PLAIN, "  I/O wait ",
             percent_or_dash(waiting_pct).text, "%");
}
