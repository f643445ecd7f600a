#include "ui/panes/header.h"

#include "util/text.h"

enum { HOST_AND_CLOCK_WIDTH = 46 };

static void status_text(const struct shown *shown, char *text, size_t size)
{
    const struct ui_data *data = shown->data;
    const struct selection *selection = &shown->choices->selection;
    const char *slash = data->log_path != NULL ? strrchr(data->log_path, '/') : NULL;
    const struct disk_row *total = frame_total(&shown->frame);
    if (data->has_several_hosts && total != NULL && total->host != NULL)
        text_append(text, size, "  %.*s", (int)MIN(strcspn(total->host, "."), 20), total->host);
    if (shown_is_replay(shown) && disk_count(&shown->frame) > 0)
        text_append(text, size, "  %s", timestamp_plain(shown->frame.time).text);
    if (shown_is_replay(shown))
        text_append(text, size, "  %s x%g", data->playing ? "play" : "paused", data->speed);
    else if (shown->paused)
        text_append(text, size, "  paused at %s", timestamp_clock(shown->frame.time).text);
    else
        text_append(
            text, size, "  dT %.*fs", data->interval_s >= 1 && shown->screen.width < 100 ? 1 : 3,
            fabs(shown->frame.interval_s / data->interval_s - 1) < 0.4 ? shown->frame.interval_s
                                                                       : data->interval_s);
    if (data->latency_totals != NULL)
        text_append(text, size, "  trace");
    if (data->records)
        text_append(text, size, "  rec");
    if (data->log_path != NULL)
        text_append(text, size, "  log %s", slash != NULL ? slash + 1 : data->log_path);
    if (selection->filter_text != NULL)
        text_append(text, size, "  filter %s", selection->filter_text);
    if (selection->active_only || selection->physical_only)
        text_append(text, size, "  -%s%s", selection->active_only ? "a" : "",
                    selection->physical_only ? "p" : "");
}

static int tabs_width(void)
{
    int width = (int)strlen("[]");
    for (size_t i = 0; i < view_count; i++)
        width += (int)strlen(" 1 ") + shown_width(views[i]->title);
    return width;
}

/* Live, where there is room for them. */
static void add_host_and_clock(const struct shown *shown, char *text, size_t size)
{
    const struct disk_row *total = frame_total(&shown->frame);
    if (total != NULL && total->host != NULL)
        text_append(text, size, "  %.*s", (int)MIN(strcspn(total->host, "."), 20), total->host);
    if (!shown->paused)
        text_append(text, size, "  %s", timestamp_clock(shown->frame.time).text);
}

void header_draw(const struct shown *shown, struct area line, size_t view,
                 struct area tabs[MOST_VIEWS])
{
    char status[256] = "";
    status_text(shown, status, sizeof status);
    if (!shown_is_replay(shown) &&
        line.width - tabs_width() - shown_width(status) >= HOST_AND_CLOCK_WIDTH)
        add_host_and_clock(shown, status, sizeof status);
    /* Margins go first, then the space after each number, as at 80 columns, and then the titles. */
    const int spare = line.width - (int)strlen("dmon") - tabs_width() - shown_width(status + 1);
    const bool has_titles = spare + (int)view_count - 1 >= 0;
    const bool has_margins = !has_titles || spare >= (int)view_count + 3;
    put_text(&line, STYLE_BOLD, has_margins ? " dmon" : "dmon");
    for (size_t i = 0; i < view_count; i++) {
        put_spaces(&line, STYLE_PLAIN, has_margins && i != view && i != view + 1 ? 2 : 1);
        tabs[i] = line;
        if (i == view)
            put_format(&line, STYLE_CHOSEN, "[%zu %s]", i + 1, views[i]->title);
        else
            put_format(&line, STYLE_KEY, "%zu", i + 1);
        if (i != view && has_titles)
            put_format(&line, STYLE_DIM, "%s%s", spare >= 0 ? " " : "", views[i]->title);
        tabs[i].width -= line.width;
    }
    put_spaces(&line, STYLE_PLAIN, line.width - shown_width(status + 1) - has_margins);
    put_text(&line, STYLE_PLAIN, status + 1);
}
