#include "model/tables/owners.h"
#include "model/row_sum.h"
#include "model/tables/latencies.h"
#include "util/text.h"

enum { RECORDED_OWNERS = 4 };

static const char *const work_words[] = {"own",  "writeback", "journal", "metadata", "discard",
                                         "swap", "kernel",    "unknown", NULL};

#define OWNER(field, ...) COLUMN_FIELD(struct owner_row, field, __VA_ARGS__)

// clang-format off
static const struct column columns[] = {
    {TIME_COLUMN(struct owner_row)},
    {INTERVAL_COLUMN(struct owner_row)},
    {OWNER(device, STORE_POINTER, UNIT_TEXT, "Name", 5, 0, "Kernel name")},
    {OWNER(pid, STORE_NUMBER, UNIT_ID, "PID", 7, 0, "The process that caused the requests")},
    {OWNER(command, STORE_POINTER, UNIT_TEXT, "Command", 7, 0, "Its name")},
    {OWNER(op, STORE_WORD, UNIT_TEXT, "Op", 7, 0, "read, write, discard or flush"), .words = op_words},
    {OWNER(work, STORE_WORD, UNIT_TEXT, "Work", 9, 0, "own, writeback, journal, metadata, discard, swap, kernel or unknown"), .words = work_words},
    {OWNER(requests_s, STORE_NUMBER, UNIT_RATE, "ops/s", 6, 0, "Requests that ended"), .adds_up = true},
    {OWNER(kib_s, STORE_NUMBER, UNIT_KIB_S, "kB/s", 6, 1, "Their data"), .adds_up = true},
    {OWNER(op_ms, STORE_NUMBER, UNIT_MS, "ms/op", 6, 1, "Their mean time"), .weight_offset = offsetof(struct owner_row, requests_s)},
    {OWNER(device_pct, STORE_NUMBER, UNIT_PERCENT, "%dev", 6, 0, "Share of the interval that the device spent on them"), .adds_up = true},
};
// clang-format on

/* A device's rows come together, the weightiest first. The others are added up by name. */
static void condense(const struct table *owners, struct frame *kept)
{
    const struct owner_row *rows = owners->rows;
    struct name_map places = {0};
    char key[256];
    size_t rank = 0;
    for (size_t i = 0; i < owners->count; i++) {
        struct owner_row row = rows[i];
        rank = i > 0 && text_equal(row.device, rows[i - 1].device) ? rank + 1 : 0;
        if (rank >= RECORDED_OWNERS)
            row.pid = UNKNOWN;
        text_format(key, sizeof key, "%s %.0f %d %d %s", row.device, row.pid, (int)row.op,
                    (int)row.work, text_or(row.command, ""));
        row_fold(kept, &owner_schema, &places, key, &row);
    }
    name_map_clear(&places);
}

const struct schema owner_schema = {
    COLUMNS_OF(columns), .name = "owners", .trimming.condense = condense,
    .row_size = sizeof(struct owner_row), .key_offset = offsetof(struct owner_row, device)};
