#include "model/tables/latencies.h"
#include "util/text.h"

const char *const op_words[] = {"read", "write", "discard", "flush", NULL};

#define LATENCY(field, ...) COLUMN_FIELD(struct latency_row, field, __VA_ARGS__)

// clang-format off
static const struct column columns[] = {
    {TIME_COLUMN(struct latency_row)},
    {INTERVAL_COLUMN(struct latency_row)},
    {LATENCY(device, STORE_POINTER, UNIT_TEXT, "Name", 5, 0, "Kernel name")},
    {LATENCY(op, STORE_WORD, UNIT_TEXT, "Op", 7, 0, "read, write, discard or flush"), .words = op_words},
    {LATENCY(sum_ms, STORE_NUMBER, UNIT_MS, "ms", 6, 1, "The requests' times, added up")},
    {LATENCY(from_ns, STORE_NUMBER, UNIT_COUNT, "From", 6, 1, "Lower edge of the first bucket")},
    {LATENCY(counts, STORE_POINTER, UNIT_TEXT, "Counts", 12, 1, "Requests in each bucket from there on")},
};
// clang-format on

const struct schema latency_schema = {COLUMNS_OF(columns), .name = "latencies",
                                      .row_size = sizeof(struct latency_row),
                                      .key_offset = offsetof(struct latency_row, device)};

void frame_add_latencies(struct frame *frame, const char *device, enum op op,
                         const struct histogram *times)
{
    char counts[BUCKETS * NUMBER_TEXT_MAX];
    size_t length = 0;
    uint32_t bucket = 0;
    while (times->buckets[bucket] == 0)
        bucket++;
    struct latency_row *row = frame_add_row(frame, &latency_schema);
    row->device = device;
    row->op = op;
    row->sum_ms = (double)times->sum_ns / 1e6;
    row->from_ns = (double)bucket_floor_ns(bucket);
    for (uint64_t left = times->count; left > 0; left -= times->buckets[bucket++]) {
        length += format_fixed(counts + length, (double)times->buckets[bucket], 0);
        counts[length++] = ' ';
    }
    row->counts = arena_text(&frame->texts, counts, length - 1);
}

void latency_row_add_to(const struct latency_row *row, struct histogram *sum)
{
    /* The bounds are for a file that was edited. */
    uint32_t bucket = bucket_of((uint64_t)min_known(or_zero(row->from_ns), 1e18));
    const char *at = text_or(row->counts, "");
    for (uint64_t count = 0; bucket < BUCKETS && scan_u64(&at, &count); bucket++) {
        if (count == 0)
            continue;
        if (sum->count == 0 || bucket_floor_ns(bucket) < sum->min_ns)
            sum->min_ns = bucket_floor_ns(bucket);
        sum->max_ns = MAX(sum->max_ns, bucket_floor_ns(bucket + 1));
        sum->buckets[bucket] += count;
        sum->count += count;
    }
    sum->sum_ns += (uint64_t)min_known(rounded(or_zero(row->sum_ms) * 1e6), 1e18);
}
