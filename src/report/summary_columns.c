/* The columns of a report's devices and processes. */
#include "report/summary.h"

static const void *field_of(const struct column *column, const void *row)
{
    return (const char *)row + column->offset;
}

/* Rates have three decimals, so a sum of them is a whole number only nearly. */
static struct value whole(const struct column *column, const void *row)
{
    return value_of_number(rounded(*(const double *)field_of(column, row)));
}

static struct value whole_sectors(const struct column *column, const void *row)
{
    return value_of_number(rounded(*(const double *)field_of(column, row) / 512) * 512);
}

static struct value mean(const struct column *column, const void *row)
{
    const struct weighted *weighted = field_of(column, row);
    return value_of_number(ratio(weighted->sum, weighted->weight));
}

static struct value peak_time(const struct column *column, const void *row)
{
    const struct peak *peak = field_of(column, row);
    return (struct value){.kind = peak->value > 0 ? VALUE_TIME : VALUE_ABSENT, .time = &peak->time};
}

#define FIELD(field, ...) COLUMN_FIELD(struct device_summary, field, __VA_ARGS__, 6, 0, "")
#define BY(function, type, name, field, its_unit, its_title) \
    .key = #name, .title = (its_title), .help = "", .unit = (its_unit), .width = 6, \
    .storage = STORE_DERIVED, .derive = (function), .offset = offsetof(type, field)
#define DEVICE(function, ...) BY(function, struct device_summary, __VA_ARGS__)
#define PEAK_VALUE(name, index, its_unit, its_title) \
    .key = "peak_" #name, .title = (its_title), .help = "", .unit = (its_unit), .width = 6, \
    .offset = offsetof(struct device_summary, peaks[index].value)
#define PEAK_TIME(name, index) DEVICE(peak_time, peak_##name##_time, peaks[index], UNIT_TIME, "at")
#define PEAK(name, index, its_unit, its_title) \
    {PEAK_VALUE(name, index, its_unit, its_title)}, \
    { \
        PEAK_TIME(name, index) \
    }

// clang-format off
static const struct column device_columns[] = {
    {FIELD(device, STORE_POINTER, UNIT_TEXT, "Device")},
    {FIELD(label, STORE_POINTER, UNIT_TEXT, "Label")},
    {FIELD(id, STORE_POINTER, UNIT_TEXT, "Id")},
    {FIELD(type, STORE_WORD, UNIT_TEXT, "Type"), .words = device_type_words},
    {FIELD(seconds, STORE_NUMBER, UNIT_MEAN, "seconds")},
    {FIELD(stalled_s, STORE_NUMBER, UNIT_MEAN, "stalled s")},
    {DEVICE(whole, reads, requests[OP_READ], UNIT_COUNT, "reads")},
    {DEVICE(whole_sectors, read_bytes, bytes[OP_READ], UNIT_BYTES, "read")},
    {DEVICE(mean, read_ms, ms[OP_READ], UNIT_MS, "ms/r")},
    {DEVICE(whole, writes, requests[OP_WRITE], UNIT_COUNT, "writes")},
    {DEVICE(whole_sectors, write_bytes, bytes[OP_WRITE], UNIT_BYTES, "written")},
    {DEVICE(mean, write_ms, ms[OP_WRITE], UNIT_MS, "ms/w")},
    {DEVICE(whole, discards, requests[OP_DISCARD], UNIT_COUNT, "discards")},
    {DEVICE(whole_sectors, discard_bytes, bytes[OP_DISCARD], UNIT_BYTES, "discarded")},
    {DEVICE(whole, flushes, requests[OP_FLUSH], UNIT_COUNT, "flushes")},
    {DEVICE(mean, flush_ms, ms[OP_FLUSH], UNIT_MS, "ms/o")},
    {DEVICE(mean, op_ms, op_ms, UNIT_MS, "ms/op")},
    {DEVICE(mean, busy_pct, busy_pct, UNIT_PERCENT, "%busy")},
    {DEVICE(mean, avg_queue, avg_queue, UNIT_MEAN, "avgq")},
    PEAK(kib_s, PEAK_KIB_S, UNIT_KIB_S, "peak kB/s"),
    PEAK(ops_s, PEAK_OPS_S, UNIT_RATE, "peak ops/s"),
    PEAK(op_ms, PEAK_OP_MS, UNIT_MS, "peak ms/op"),
    PEAK(queue, PEAK_QUEUE, UNIT_COUNT, "peak queue"),
    PEAK(busy_pct, PEAK_BUSY, UNIT_PERCENT, "peak %busy"),
    {FIELD(earlier_names, STORE_POINTER, UNIT_TEXT, "Earlier")},
    {FIELD(health, STORE_CHARS, UNIT_TEXT, "Health")},
    {FIELD(health_detail, STORE_POINTER, UNIT_TEXT, "Why")},
    {DEVICE(whole, errors, errors, UNIT_COUNT, "errors")},
    PEAK(space_used_pct, PEAK_SPACE, UNIT_PERCENT, "peak %used"),
    /* Only the page shows these. */
    {DEVICE(mean, ops_s, ops_s, UNIT_RATE, "ops/s"), .hidden = true},
    {DEVICE(mean, hit_pct, hit_pct, UNIT_PERCENT, "%hit"), .hidden = true},
    {PEAK_VALUE(p99_ms, PEAK_P99_MS, UNIT_MS, "peak p99 ms"), .hidden = true},
    {PEAK_TIME(p99_ms, PEAK_P99_MS), .hidden = true},
};

static const struct column process_columns[] = {
    {COLUMN_FIELD(struct process_total, name, STORE_CHARS, UNIT_TEXT, "Process", 6, 0, "")},
    {BY(whole, struct process_total, read_bytes, read_bytes, UNIT_BYTES, "read")},
    {BY(whole, struct process_total, write_bytes, write_bytes, UNIT_BYTES, "written")},
};
// clang-format on

const struct schema summary_schema = {COLUMNS_OF(device_columns)};
const struct schema process_total_schema = {COLUMNS_OF(process_columns)};
