#include "ui/panes/latency_panes.h"

#include <stdlib.h>

#include "model/latency_totals.h"
#include "ui/panes/time_axis.h"
#include "ui/widgets/histogram.h"
#include "util/text.h"

enum { LABEL_WIDTH = 10, WIDEST_SAMPLE = 4 };

/* False if the sample so many before the one shown was not traced. */
static bool read_sample(const struct shown *shown, const char *device, size_t age,
                        struct frame *scratch, struct histogram *sample)
{
    const struct packed_table *packed =
        history_table(shown->history, shown->number - age, &latency_schema);
    *sample = (struct histogram){0};
    if (packed == NULL)
        return false;
    table_unpack(packed, scratch);
    for (size_t i = 0; i < packed->count; i++) {
        const struct latency_row *row = table_row(frame_table(scratch, &latency_schema), i);
        if (text_equal(text_or(row->device, ""), device))
            latency_row_add_to(row, sample);
    }
    return true;
}

static const struct history_slot *slot_of(const struct shown *shown, size_t age)
{
    return &shown->history->slots[(shown->number - age) % HISTORY_FRAMES];
}

/* The latest samples, added up. */
struct stretch {
    struct histogram all;
    size_t samples;
    double seconds;
};

static void read_stretch(const struct shown *shown, const char *device, size_t most,
                         struct stretch *stretch)
{
    struct frame scratch = {0};
    struct histogram sample;
    *stretch = (struct stretch){.samples = 0};
    while (stretch->samples < most &&
           read_sample(shown, device, stretch->samples, &scratch, &sample)) {
        histogram_merge(&stretch->all, &sample);
        stretch->seconds += or_zero(slot_of(shown, stretch->samples++)->interval_s);
    }
    frame_free(&scratch);
}

/* The buckets that are spread over the rows of a heat map. */
struct bands {
    uint32_t first, count;
    int rows;
};

static struct bands bands_of(const struct histogram *all, int rows)
{
    const struct bucket_range used = histogram_used_range(all);
    /* Whole powers of two, so that the rows seldom move. */
    const uint32_t first = used.first - used.first % BUCKET_SUBS;
    return (struct bands){first, (used.last - first) / BUCKET_SUBS * BUCKET_SUBS + BUCKET_SUBS,
                          rows};
}

static uint32_t band_start(struct bands bands, int row)
{
    return bands.first + bands.count * (uint32_t)row / (uint32_t)bands.rows;
}

static uint32_t band_end(struct bands bands, int row)
{
    const uint32_t end = MAX(band_start(bands, row + 1), band_start(bands, row) + 1);
    return end < BUCKETS ? end : BUCKETS;
}

static enum glyph shade_of(double share)
{
    if (share >= 0.1)
        return share >= 0.3 ? GLYPH_FULL : GLYPH_DARK;
    return share >= 0.02 ? GLYPH_MEDIUM : GLYPH_LIGHT;
}

static void draw_sample(struct area column, struct bands bands, const struct histogram *sample)
{
    for (int row = 0; row < bands.rows; row++) {
        struct area line = cut_bottom(&column, 1);
        uint64_t requests = 0;
        for (uint32_t i = band_start(bands, row); i < band_end(bands, row); i++)
            requests += sample->buckets[i];
        if (requests > 0)
            put_glyphs(&line, STYLE_WARM, shade_of(ratio((double)requests, (double)sample->count)),
                       line.width);
    }
}

static void draw_labels(struct area area, struct bands bands)
{
    for (int row = bands.rows; row-- > 0;) {
        struct area line = cut_top(&area, 1);
        if (bands.rows < 10 || (bands.rows - row) % 2 == 1)
            put_format(&line, STYLE_DIM, "<%8s",
                       say_seconds((double)bucket_floor_ns(band_end(bands, row)) / 1e9).text);
    }
}

static void draw_axis(const struct shown *shown, struct area line, const char *device,
                      size_t samples, int sample_width)
{
    int64_t *edges_ns = memory_new((size_t)line.width + 1, sizeof *edges_ns);
    for (int back = 0; back <= line.width; back++) {
        const size_t age = MIN((size_t)(back / sample_width), samples - 1);
        const struct history_slot *slot = slot_of(shown, age);
        const double beyond = (double)back / sample_width - (double)age;
        edges_ns[line.width - back] = timestamp_minus(slot->time, beyond * slot->interval_s).ns;
    }
    time_axis_draw(shown, line, edges_ns, device);
    free(edges_ns);
}

static void draw_heat_map(const struct shown *shown, struct area area, const char *device)
{
    struct box box = draw_box(area, "Heat map");
    const struct area labels = cut_left(&box.inside, LABEL_WIDTH);
    struct frame scratch = {0};
    struct stretch stretch;
    read_stretch(shown, device, (size_t)box.inside.width, &stretch);
    if (stretch.all.count == 0 || box.inside.height == 0)
        return;
    const struct bands bands = bands_of(&stretch.all, box.inside.height);
    const int sample_width = CLAMP(box.inside.width / (int)stretch.samples, 1, WIDEST_SAMPLE);
    put_figure(&box.top, " fuller: more of a sample's requests ", STYLE_DIM, "");
    draw_labels(labels, bands);
    cut_left(&box.bottom, LABEL_WIDTH);
    draw_axis(shown, box.bottom, device, stretch.samples, sample_width);
    for (size_t age = 0; age < stretch.samples; age++) {
        struct histogram sample;
        read_sample(shown, device, age, &scratch, &sample);
        draw_sample(cut_right(&box.inside, sample_width), bands, &sample);
    }
    frame_free(&scratch);
}

static void draw_histogram(const struct shown *shown, struct area area, const char *device)
{
    struct stretch stretch = {.samples = 0};
    char title[64] = "Histogram since tracing began";
    if (shown_is_past(shown) || shown->data->latency_totals == NULL) {
        read_stretch(shown, device, HISTORY_FRAMES, &stretch);
        text_format(title, sizeof title, "Histogram of the last %s",
                    say_seconds(stretch.seconds).text);
    } else {
        const struct device_latencies *own = name_map_find(shown->data->latency_totals, device);
        for (size_t op = 0; own != NULL && op < OP_KINDS; op++)
            histogram_merge(&stretch.all, &own->by_op[op]);
    }
    histogram_draw(draw_box(area, title).inside, &stretch.all);
}

void latency_panes_draw(const struct shown *shown, struct area area, const char *device)
{
    draw_histogram(shown, cut_left(&area, CLAMP(area.width / 3, MIN(area.width / 2, 36), 60)),
                   device);
    draw_heat_map(shown, area, device);
}
