#include "model/trends.h"

#include <stdlib.h>

#include "util/text.h"

#define OF_DEVICES "read_kib_s,write_kib_s,reads_s,writes_s,read_ms,write_ms,p99_ms,queue,avg_queue"
#define OF_TOTAL \
    OF_DEVICES ",read_in_kib_s,evicted_kib_s,refault_kib_s,dirtied_kib_s,written_kib_s," \
               "swap_in_kib_s,swap_out_kib_s,pressure_some_pct"
#define OF_WAITS "(waits)" /* in place of a device */
enum { DEVICE_FIGURES = 9, MOST_FIGURES = 32, LONG_SPANS = SPANS - SPAN_HOUR };

const char *const span_words[] = {"minute", "hour", "day", NULL};

struct trend {
    int64_t last_ns;
    uint32_t id_hash; /* a name can pass to another device */
    size_t figures;
    float *peaks; /* for each long span a ring of slots, each with all the figures */
};

static const struct column_list *kept_columns(void)
{
    static struct column_list columns;
    if (columns.count == 0)
        columns_pick(&columns, &disk_schema, OF_TOTAL);
    return &columns;
}

int64_t span_slot_ns(enum span span)
{
    return (span == SPAN_DAY ? 86400 : 3600) * NS_PER_S / TREND_SLOTS;
}

static size_t peak_count(const struct trend *trend)
{
    return (size_t)LONG_SPANS * TREND_SLOTS * trend->figures;
}

static float *slot_at(const struct trend *trend, enum span span, int64_t slot)
{
    const size_t in_ring = (size_t)(slot % TREND_SLOTS + TREND_SLOTS) % TREND_SLOTS;
    return &trend->peaks[((size_t)(span - SPAN_HOUR) * TREND_SLOTS + in_ring) * trend->figures];
}

static void forget(float *peaks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        peaks[i] = NAN;
}

/* Figures that are stacked must be of one sample, or their sum would be of none. */
static void keep_largest(float *peaks, const double *figures, size_t count, bool stacked)
{
    double excess = 0;
    for (size_t i = 0; i < count; i++)
        excess += figures[i] - peaks[i];
    for (size_t i = 0; i < count; i++)
        if (!stacked)
            peaks[i] = (float)max_known(peaks[i], figures[i]);
        else if (!(excess <= 0))
            peaks[i] = (float)figures[i];
}

static void add_figures(struct trend *trend, const struct frame *frame, const double *figures,
                        bool stacked)
{
    if (trend->peaks == NULL)
        trend->peaks = memory_new(peak_count(trend), sizeof *trend->peaks);
    if (trend->last_ns == 0)
        forget(trend->peaks, peak_count(trend));
    for (enum span span = SPAN_HOUR; span < SPANS; span++) {
        const int64_t slot_ns = span_slot_ns(span);
        const int64_t last = frame->time.ns / slot_ns;
        const int64_t oldest = last - TREND_SLOTS + 1;
        const int64_t first = timestamp_minus(frame->time, frame->interval_s).ns / slot_ns;
        for (int64_t slot = MAX(trend->last_ns / slot_ns + 1, oldest); slot <= last; slot++)
            forget(slot_at(trend, span, slot), trend->figures);
        /* The clock has been set back. */
        for (int64_t slot = MIN(trend->last_ns / slot_ns, last + TREND_SLOTS); slot > last; slot--)
            forget(slot_at(trend, span, slot), trend->figures);
        for (int64_t slot = MAX(first, oldest); slot <= last; slot++)
            keep_largest(slot_at(trend, span, slot), figures, trend->figures, stacked);
    }
    trend->last_ns = frame->time.ns;
}

static void add_row(struct trend *trend, const struct frame *frame, const struct disk_row *row)
{
    const uint32_t id_hash = row->id != NULL ? text_hash(row->id) : trend->id_hash;
    double figures[MOST_FIGURES];
    if (trend->peaks == NULL)
        trend->figures = row->type == TYPE_TOTAL ? kept_columns()->count : DEVICE_FIGURES;
    if (trend->id_hash != 0 && id_hash != trend->id_hash)
        trend->last_ns = 0;
    for (size_t i = 0; i < trend->figures; i++)
        figures[i] = column_number(kept_columns()->at[i], row);
    add_figures(trend, frame, figures, false);
    trend->id_hash = id_hash;
}

void wait_add_if_held(const struct wait_row *wait, double threads[WAIT_CLASSES])
{
    if ((wait_is_storage(wait->kind) || wait->blocked) && !wait->kernel_thread && !wait->own)
        threads[wait->kind] += or_zero(wait->threads);
}

static void add_waits(struct trend *trend, const struct frame *frame)
{
    const struct table *waits = frame_table(frame, &wait_schema);
    double threads[WAIT_CLASSES] = {0};
    for (size_t i = 0; i < waits->count; i++)
        wait_add_if_held(table_row(waits, i), threads);
    trend->figures = WAIT_CLASSES;
    add_figures(trend, frame, threads, true);
}

static void release(void *record)
{
    free(((struct trend *)record)->peaks);
}

static bool was_seen_after(void *ns, void *record)
{
    return ((const struct trend *)record)->last_ns > *(const int64_t *)ns;
}

/* The device that has been gone longest gives up its place. */
static void make_room(struct trends *trends)
{
    int64_t oldest_ns = trends->last_ns;
    for (size_t i = 0; i < trends->devices.count; i++)
        oldest_ns =
            MIN(oldest_ns, ((const struct trend *)name_map_at(&trends->devices, i))->last_ns);
    if (oldest_ns < trends->last_ns)
        name_map_keep_if(&trends->devices, was_seen_after, &oldest_ns);
}

static struct trend *obtain(struct trends *trends, const char *device)
{
    if (trends->devices.record_size == 0)
        trends->devices = NAME_MAP_OF(struct trend, release);
    return name_map_obtain(&trends->devices, device, NULL);
}

void trends_take(struct trends *trends, const struct frame *frame)
{
    if (!known(frame->interval_s))
        return;
    if (trends->devices.count >= MOST_TRENDS)
        make_room(trends);
    trends->last_ns = frame->time.ns;
    if (frame_table(frame, &wait_schema)->state.collected)
        add_waits(obtain(trends, OF_WAITS), frame);
    /* From the last, so that `total` always has a place. */
    for (size_t i = disk_count(frame); i-- > 0;) {
        const struct disk_row *row = disk_at(frame, i);
        struct trend *trend = name_map_find(&trends->devices, row->device);
        const bool is_wanted = row->type == TYPE_TOTAL || row_is_active(row);
        if (trend == NULL && is_wanted && trends->devices.count < MOST_TRENDS)
            trend = obtain(trends, row->device);
        if (trend != NULL)
            add_row(trend, frame, row);
    }
}

static void read_figure(const struct trend *trend, size_t figure, enum span span, int64_t end_ns,
                        double peaks[TREND_SLOTS])
{
    const size_t figures = trend != NULL ? trend->figures : 0;
    const int64_t last = trend != NULL ? trend->last_ns / span_slot_ns(span) : 0;
    for (int64_t i = 0; i < TREND_SLOTS; i++) {
        const int64_t slot = end_ns / span_slot_ns(span) - (TREND_SLOTS - 1) + i;
        const bool is_kept = figure < figures && slot <= last && slot > last - TREND_SLOTS;
        peaks[i] = is_kept ? slot_at(trend, span, slot)[figure] : UNKNOWN;
    }
}

void trends_read(const struct trends *trends, const char *device, const struct column *column,
                 enum span span, int64_t end_ns, double peaks[TREND_SLOTS])
{
    size_t figure = 0;
    while (figure < kept_columns()->count && kept_columns()->at[figure] != column)
        figure++;
    read_figure(name_map_find(&trends->devices, device), figure, span, end_ns, peaks);
}

void trends_read_waits(const struct trends *trends, enum wait_class kind, enum span span,
                       int64_t end_ns, double peaks[TREND_SLOTS])
{
    read_figure(name_map_find(&trends->devices, OF_WAITS), kind, span, end_ns, peaks);
}

/* Its peaks follow it. */
struct packed_trend {
    char name[DEVICE_NAME_MAX];
    struct trend trend;
};

void trends_pack(const struct trends *trends, struct buf *out)
{
    for (size_t i = 0; i < trends->devices.count; i++) {
        const struct trend *trend = name_map_at(&trends->devices, i);
        struct packed_trend packed = {.trend = *trend};
        text_copy(packed.name, sizeof packed.name, name_map_name(trend));
        buf_add(out, &packed, sizeof packed);
        buf_add(out, trend->peaks, peak_count(trend) * sizeof *trend->peaks);
    }
}

static void merge_trend(struct trend *into, const struct trend *earlier, bool stacked)
{
    double figures[MOST_FIGURES] = {0};
    for (enum span span = SPAN_HOUR; span < SPANS; span++) {
        const int64_t last = into->last_ns / span_slot_ns(span);
        const int64_t earlier_last = earlier->last_ns / span_slot_ns(span);
        for (int64_t slot = MAX(last, earlier_last) - TREND_SLOTS + 1;
             slot <= MIN(last, earlier_last); slot++) {
            for (size_t i = 0; i < into->figures; i++)
                figures[i] = slot_at(earlier, span, slot)[i];
            if (!stacked || known(figures[0]))
                keep_largest(slot_at(into, span, slot), figures, into->figures, stacked);
        }
    }
}

void trends_merge(struct trends *trends, const char *packed, size_t size)
{
    for (const char *at = packed; at < packed + size;) {
        struct packed_trend head;
        memcpy(&head, at, sizeof head);
        struct trend *earlier = &head.trend;
        const size_t bytes = peak_count(earlier) * sizeof *earlier->peaks;
        earlier->peaks = memcpy(memory_new(1, bytes), at + sizeof head, bytes);
        at += sizeof head + bytes;
        struct trend *trend = obtain(trends, head.name);
        trends->last_ns = MAX(trends->last_ns, earlier->last_ns);
        if (trend->peaks == NULL) {
            *trend = *earlier;
            continue;
        }
        const bool is_another_device =
            trend->id_hash != 0 && earlier->id_hash != 0 && trend->id_hash != earlier->id_hash;
        if (!is_another_device && trend->figures == earlier->figures)
            merge_trend(trend, earlier, text_equal(head.name, OF_WAITS));
        free(earlier->peaks);
    }
}

void trends_add_all(struct trends *to, const struct trends *from)
{
    struct buf packed = {0};
    trends_pack(from, &packed);
    trends_merge(to, buf_text(&packed), packed.length);
    buf_free(&packed);
}

void trends_clear(struct trends *trends)
{
    name_map_clear(&trends->devices);
    trends->last_ns = 0;
}
