#include "output/prometheus.h"

#include "output/formats/format.h"
#include "output/prometheus_text.h"
#include "util/text.h"

struct device_totals {
    uint32_t id_hash; /* 0 while the id is unknown */
    double values[];  /* for each column of the disks */
};

/* False if the name is new, or has passed to another device. */
static bool continues(struct device_totals *own, const struct disk_row *row, bool added)
{
    const uint32_t before = own->id_hash;
    if (row->id != NULL)
        own->id_hash = text_hash(row->id);
    return !added && (before == 0 || before == own->id_hash);
}

void prometheus_totals_free(struct prometheus_totals *totals)
{
    name_map_clear(&totals->devices);
    listing_free(&totals->rows);
}

static void take_row(struct device_totals *own, const struct disk_row *row, bool goes_on)
{
    for (size_t i = 0; i < disk_schema.count; i++)
        if (disk_schema.columns[i].metric.name != NULL)
            own->values[i] =
                metric_advance(&disk_schema.columns[i], goes_on ? own->values[i] : UNKNOWN, row);
}

void prometheus_take(struct prometheus_totals *totals, const struct selection *selection,
                     const struct frame *frame)
{
    totals->devices.record_size = sizeof(struct device_totals) + disk_schema.count * sizeof(double);
    totals->rows.count = 0;
    for (size_t r = 0; r < disk_count(frame); r++) {
        const struct disk_row *row = disk_at(frame, r);
        bool added = false;
        if (!selection_covers(selection, row))
            continue;
        listing_add(&totals->rows, row, 0);
        struct device_totals *own = name_map_obtain(&totals->devices, row->device, &added);
        take_row(own, row, continues(own, row, added));
    }
    if (!totals->keeps_absent || totals->devices.count > MAX_DEVICES)
        name_map_sweep(&totals->devices);
}

static void add_metric(struct buf *out, size_t m, const struct prometheus_totals *totals,
                       const struct listing *rows)
{
    const struct column *column = &disk_schema.columns[m];
    const bool of_host = (column->needs & NEED_MEMORY) != 0;
    bool headed = false;
    for (size_t r = 0; r < rows->count; r++) {
        const struct disk_row *row = rows->entries[r].row;
        const struct device_totals *own = name_map_find(&totals->devices, row->device);
        if ((row->type == TYPE_TOTAL) == of_host && own != NULL)
            metric_add_column(out, column, of_host ? LABELS(NULL) : LABELS("device", row->device),
                              own->values[m], &headed);
    }
}

/* For a column of the disks that is a list of words. */
static void add_words(struct buf *out, const struct listing *rows, const char *key,
                      const char *help)
{
    const struct column *column = schema_find(&disk_schema, key);
    char name[32];
    char word[32];
    bool headed = false;
    text_format(name, sizeof name, "device_%s", key);
    for (size_t r = 0; r < rows->count; r++) {
        const struct disk_row *row = rows->entries[r].row;
        for (const char *at = column_value(column, row).text;
             text_next_word(&at, ' ', word, sizeof word); headed = true) {
            if (!headed)
                metric_add_heading(out, name, "gauge", help);
            metric_add_sample(out, name, LABELS("device", row->device, key, word), 1);
        }
    }
}

void prometheus_add_devices(struct buf *out, const struct prometheus_totals *totals)
{
    const struct listing *rows = &totals->rows;
    if (rows->count == 0)
        return;
    metric_add_heading(out, "last_sample_timestamp_seconds", "gauge",
                       "When the latest sample was taken.");
    metric_add_sample(out, "last_sample_timestamp_seconds", LABELS(NULL),
                      seconds_of(((const struct disk_row *)rows->entries[0].row)->time.ns));
    metric_add_heading(out, "device_info", "gauge", "What a device is; always 1.");
    for (size_t r = 0; r < rows->count; r++) {
        const struct disk_row *row = rows->entries[r].row;
        if (row->type != TYPE_TOTAL)
            metric_add_sample(out, "device_info",
                              LABELS("device", row->device, "label", row->label, "id", row->id,
                                     "type", device_type_words[row->type], "parents", row->parents,
                                     "mount", row->mount),
                              1);
    }
    add_words(out, rows, "health", "1 for each word of a device's health.");
    add_words(out, rows, "stale", "1 for each source whose figures about a device are old.");
    metric_add_heading(out, "device_state", "gauge",
                       "1 for the state that a device is in, 0 for the others.");
    for (size_t r = 0; r < rows->count; r++) {
        const struct disk_row *row = rows->entries[r].row;
        for (size_t s = 0; row->type != TYPE_TOTAL && s < STATE_SINCE_BOOT; s++)
            metric_add_sample(out, "device_state",
                              LABELS("device", row->device, "state", state_words[s]),
                              row->state == s);
    }
    for (size_t m = 0; m < disk_schema.count; m++)
        if (disk_schema.columns[m].metric.name != NULL)
            add_metric(out, m, totals, rows);
}

static void add_histogram(struct buf *out, const char *device, const char *op,
                          const struct histogram *times)
{
    /* Each power of two from 16 us to 69 s: on the buckets' own edges, so the counts are exact. */
    uint64_t below = 0;
    for (uint32_t bucket = 0; bucket_floor_ns(bucket) <= UINT64_C(1) << 36;
         below += times->buckets[bucket++])
        if (bucket % BUCKET_SUBS == 0 && bucket_floor_ns(bucket) >= UINT64_C(1) << 14) {
            struct phrase bound;
            format_trimmed(bound.text, (double)bucket_floor_ns(bucket) / 1e9, 9);
            metric_add_sample(out, "request_duration_seconds_bucket",
                              LABELS("device", device, "op", op, "le", bound.text), (double)below);
        }
    metric_add_sample(out, "request_duration_seconds_bucket",
                      LABELS("device", device, "op", op, "le", "+Inf"), (double)times->count);
    metric_add_sample(out, "request_duration_seconds_sum", LABELS("device", device, "op", op),
                      (double)times->sum_ns / 1e9);
    metric_add_sample(out, "request_duration_seconds_count", LABELS("device", device, "op", op),
                      (double)times->count);
}

void prometheus_add_latencies(struct buf *out, const struct prometheus_totals *totals,
                              const struct name_map *latencies)
{
    const struct listing *rows = &totals->rows;
    metric_add_heading(out, "request_duration_seconds", "histogram", "Times of single requests.");
    for (size_t r = 0; r < rows->count; r++) {
        const struct disk_row *row = rows->entries[r].row;
        const struct device_latencies *own =
            row->type != TYPE_TOTAL ? name_map_find(latencies, row->device) : NULL;
        for (size_t op = 0; own != NULL && op < OP_KINDS; op++)
            if (own->by_op[op].count > 0)
                add_histogram(out, row->device, op_words[op], &own->by_op[op]);
    }
}

void prometheus_add_findings(struct buf *out, const struct findings *findings)
{
    metric_add_heading(out, "findings_total", "counter",
                       "Episodes of trouble that have been found.");
    metric_add_sample(out, "findings_total", LABELS(NULL),
                      (double)(findings->count + findings->dropped));
    metric_add_heading(out, "finding_active", "gauge", "1 while an episode goes on.");
    for (size_t i = 0; i < findings->count; i++)
        if (findings->all[i].open)
            metric_add_sample(out, "finding_active",
                              LABELS("kind", kind_words[findings->all[i].kind], "device",
                                     findings->all[i].device),
                              1);
}

/* A probe's key says its unit by its end. Returns the factor to the base unit. */
static double base_name(const char *prefix, const char *key, char *name, size_t size)
{
    static const struct {
        const char *ending, *base;
        double scale;
    } units[] = {{"kib_s", "bytes_per_second", 1024},
                 {"ops_s", "operations_per_second", 1},
                 {"commits_s", "commits_per_second", 1},
                 {"kib", "bytes", 1024},
                 {"us", "seconds", 1e-6},
                 {"", "", 1}};
    size_t i = 0;
    while (strlen(key) < strlen(units[i].ending) ||
           !text_equal(key + strlen(key) - strlen(units[i].ending), units[i].ending))
        i++;
    text_format(name, size, "%s%.*s%s", prefix, (int)(strlen(key) - strlen(units[i].ending)), key,
                units[i].base);
    return units[i].scale;
}

#define PROBE_LABELS(result) \
    "probe", (result)->probe, "target", (result)->target, "device", (result)->device

static void add_probe_rows(struct buf *out, const struct probe_result *result, const char *key)
{
    const struct column *column = schema_find(&probe_row_schema, key);
    char name[96];
    const double scale = base_name("probe_step_", key, name, sizeof name);
    metric_add_heading(out, name, "gauge", column->help);
    for (size_t i = 0; i < result->row_count; i++) {
        const struct probe_row *row = &result->rows[i];
        if (row->trusted && known(column_number(column, row)))
            metric_add_sample(out, name, LABELS(PROBE_LABELS(result), "step", row->step),
                              column_number(column, row) * scale);
    }
}

void prometheus_add_probe(struct buf *out, const struct probe_result *result)
{
    static const char *const row_keys[] = {"kib_s", "ops_s", "p50_us", "p99_us"};
    metric_add_heading(out, "probe_trusted", "gauge",
                       "1 if the probe finished and its result can be trusted.");
    metric_add_sample(out, "probe_trusted", LABELS(PROBE_LABELS(result)), result->trusted);
    if (result->row_count == 0)
        return;
    metric_add_heading(out, "probe_timestamp_seconds", "gauge",
                       "When the probe's last step ended.");
    metric_add_sample(out, "probe_timestamp_seconds", LABELS(PROBE_LABELS(result)),
                      seconds_of(result->rows[result->row_count - 1].time.ns));
    for (size_t i = 0; i < COUNT_OF(row_keys); i++)
        add_probe_rows(out, result, row_keys[i]);
    for (size_t i = 0; result->trusted && i < result->summary.count; i++) {
        const struct probe_figure *figure = &result->summary.at[i];
        char name[96];
        const double scale = base_name("probe_", figure->key, name, sizeof name);
        if (figure->text[0] != '\0' || known(figure->number))
            metric_add_heading(out, name, "gauge", "From the probe's summary; see dmon-probe(1).");
        if (figure->text[0] != '\0')
            metric_add_sample(out, name, LABELS(PROBE_LABELS(result), "value", figure->text), 1);
        else if (known(figure->number))
            metric_add_sample(out, name, LABELS(PROBE_LABELS(result)), figure->number * scale);
    }
}
