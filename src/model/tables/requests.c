#include "model/tables/requests.h"
#include "model/tables/latencies.h"

#define FIGURE(field, ...) COLUMN_FIELD(struct request_row, field, STORE_NUMBER, __VA_ARGS__)
#define MEAN .weight_offset = offsetof(struct request_row, requests_s)

// clang-format off
static const struct column columns[] = {
    {TIME_COLUMN(struct request_row)},
    {INTERVAL_COLUMN(struct request_row)},
    {COLUMN_FIELD(struct request_row, device, STORE_POINTER, UNIT_TEXT, "Name", 5, 0, "Kernel name")},
    {COLUMN_FIELD(struct request_row, op, STORE_WORD, UNIT_TEXT, "Op", 7, 0, "read, write, discard or flush"), .words = op_words},
    {FIGURE(size_kib, UNIT_COUNT, "Size", 5, 0, "Up to this size; 4096 stands for all above 1024")},
    {FIGURE(depth, UNIT_COUNT, "Depth", 5, 0, "Up to so many were at the device, itself included")},
    {FIGURE(requests_s, UNIT_RATE, "ops/s", 6, 0, "Requests that ended"), .adds_up = true},
    {FIGURE(kib_s, UNIT_KIB_S, "kB/s", 6, 1, "Their data"), .adds_up = true},
    {FIGURE(op_ms, UNIT_MS, "ms/op", 6, 0, "Their mean time at the device"), MEAN},
    {FIGURE(queued_ms, UNIT_MS, "queued", 6, 1, "Their mean time in the kernel's queue before that"), MEAN},
    {FIGURE(mean_depth, UNIT_MEAN, "avgq", 6, 1, "Their mean depth"), MEAN},
};
// clang-format on

const struct schema request_schema = {COLUMNS_OF(columns), .name = "requests",
                                      .row_size = sizeof(struct request_row),
                                      .key_offset = offsetof(struct request_row, device)};
