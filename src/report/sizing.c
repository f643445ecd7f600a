#include "report/sizing.h"

#include "util/text.h"

/* Waits grow steeply once a volume is more than two thirds used. */
#define SPARE_FACTOR 1.5
/* A device that sets the pace for so much of the time sets the p99. */
#define CAPPED_SHARE 0.01
enum { MOST_ADVISED = 4 };

struct sizing_row {
    const char *device;
    struct demand demand;
    bool capped;
};

#define FIGURE(its_key, field, its_unit, its_title) \
    { \
        .key = (its_key), .title = (its_title), .unit = (its_unit), .width = 7, \
        .offset = offsetof(struct sizing_row, demand.field) \
    }
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a member's name
#define SPREAD(field, unit, title) \
    FIGURE(#field ".p50", field.p50, unit, title " p50"), \
        FIGURE(#field ".p95", field.p95, unit, "p95"), \
        FIGURE(#field ".p99", field.p99, unit, "p99"), \
        FIGURE(#field ".max", field.max, unit, "peak")
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
static const struct column columns[] = {
    {COLUMN_FIELD(struct sizing_row, device, STORE_POINTER, UNIT_TEXT, "Device", 6, 0, "")},
    SPREAD(ops_s, UNIT_RATE, "ops/s"),
    SPREAD(kib_s, UNIT_KIB_S, "MB/s"),
    FIGURE("read_pct", read_pct, UNIT_PERCENT, ""),
    FIGURE("request_kib", request_kib, UNIT_REQUEST_KIB, ""),
    FIGURE("read_size_kib", read_size_kib, UNIT_REQUEST_KIB, ""),
    FIGURE("write_size_kib", write_size_kib, UNIT_REQUEST_KIB, ""),
    FIGURE("flushes_s", flushes_s, UNIT_RATE, ""),
    {COLUMN_FIELD(struct sizing_row, capped, STORE_FLAG, UNIT_FLAG, "", 6, 0, "")},
};
// clang-format on
static const struct schema schema = {COLUMNS_OF(columns)};

static void say_mix(struct buf *out, const struct sizing_row *row, double held_share)
{
    const struct demand *demand = &row->demand;
    text_add_visible(out, row->device);
    buf_add_text(out, ": ");
    const double read_pct = round(demand->read_pct);
    if (!known(read_pct))
        buf_add_text(out, "its reads and writes were not counted apart");
    if (read_pct > 0)
        buf_printf(out, "%.0f%% reads of %s", read_pct,
                   say_bytes(1024 * demand->read_size_kib).text);
    if (read_pct < 100)
        buf_printf(out, "%s%.0f%% writes of %s", read_pct > 0 ? " and " : "", 100 - read_pct,
                   say_bytes(1024 * demand->write_size_kib).text);
    if (known(demand->flushes_s))
        buf_printf(out, ", and %s flushes a second, which are not counted as writes",
                   say_number(demand->flushes_s).text);
    buf_add_char(out, '.');
    if (row->capped)
        buf_printf(out,
                   " It was never idle for %s%% of the time, and held the load back, so the "
                   "need may be higher.",
                   say_number(100 * held_share).text);
    buf_add_char(out, '\n');
}

static double round_up_to_two_digits(double number)
{
    const double step = pow(10, max_known(0, floor(log10(number)) - 1));
    return ceil(number / step) * step;
}

static void say_provision(struct section *section)
{
    struct buf *out = &section->remarks;
    struct listing busiest = {0};
    for (size_t i = 0; i < section->table.count; i++)
        listing_add(&busiest, section->table.entries[i].row, 0);
    listing_sort(&busiest, (struct ordering){schema_find(&schema, "ops_s.p99"), false});
    for (size_t i = 0; i < MIN(busiest.count, MOST_ADVISED); i++) {
        const struct sizing_row *row = busiest.entries[i].row;
        buf_printf(
            out, "%s %s%.0f requests and %.0f MB a second for ", i == 0 ? "Provision" : ", and",
            row->capped ? "at least " : "",
            round_up_to_two_digits(max_known(1, SPARE_FACTOR * row->demand.ops_s.p99)),
            round_up_to_two_digits(max_known(1, SPARE_FACTOR * row->demand.kib_s.p99 / 1024)));
        text_add_visible(out, row->device);
    }
    buf_add_text(out, ", which is the p99 and half as much again.\n");
    listing_free(&busiest);
}

void sizing_fill(struct section *section, const struct summary *summary)
{
    *section = (struct section){
        "sizing", "What the load needs", &schema,
        "device,ops_s.p50,ops_s.p95,ops_s.p99,ops_s.max,kib_s.p50,kib_s.p95,kib_s.p99,kib_s.max",
        .table.speeds = SPEED_IN_MB};
    for (size_t i = 0; i < summary->devices.count; i++) {
        const struct device_summary *device = name_map_at(&summary->devices, i);
        if (device->study == NULL)
            continue;
        const double held_share = ratio(device->study->held_s, device->study->load.seconds);
        const struct sizing_row row = {device->device, load_summary_demand(&device->study->demand),
                                       held_share >= CAPPED_SHARE};
        if (!(row.demand.ops_s.max > 0))
            continue;
        section_add_row(section, &row, sizeof row);
        say_mix(&section->remarks, &row, held_share);
    }
    if (section->table.count == 0) {
        buf_add_text(&section->remarks, "No such load was seen, so there is nothing to size.\n");
        return;
    }
    if (summary->seconds > 0)
        buf_printf(&section->remarks,
                   "Each sample is the mean of %s, which hides shorter bursts.\n",
                   say_seconds(summary->seconds / (double)summary->samples).text);
    else
        buf_add_text(&section->remarks, "Each sample is a mean, which hides shorter bursts.\n");
    say_provision(section);
}
