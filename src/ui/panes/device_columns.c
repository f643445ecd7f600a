#include "ui/panes/device_columns.h"

#include "ui/widgets/grid.h"
#include "util/text.h"

enum when {
    ALWAYS = 0,
    SIZES = 1,
    DISCARDS = 2,
    FLUSHES = 4,
    TRACED = 8,
    TROUBLED = 16,
    HEALTH = 32,
    ERRING = 64,
    NFS = 128,
    UNWELL = 256
};

/* A finding's columns stay so long after it, as the verdict does. */
#define MATTERS_S 10.0
enum { URGENT = 1, WELCOME = 7 };

// clang-format off
static const struct {
    const char *key, *group;
    uint32_t when;
    uint32_t kinds; /* of the findings under which it matters */
} layout[] = {
    {"queue", NULL, ALWAYS, 0},
    {"avg_queue", NULL, ALWAYS, KIND(saturated)},
    {"ops_s", NULL, ALWAYS, 0},
    {"op_ms", NULL, ALWAYS, 0},
    {"reads_s", "read", ALWAYS, 0},
    {"read_size_kib", "read", SIZES, KIND(amplification) | KIND(contention)},
    {"read_kib_s", "read", ALWAYS, 0},
    {"read_ms", "read", ALWAYS, 0},
    {"read_merges_s", "read", ALWAYS, 0},
    {"writes_s", "write", ALWAYS, 0},
    {"write_size_kib", "write", SIZES, KIND(contention)},
    {"write_kib_s", "write", ALWAYS, 0},
    {"write_ms", "write", ALWAYS, 0},
    {"write_merges_s", "write", ALWAYS, 0},
    {"discards_s", "discard", DISCARDS, KIND(discards)},
    {"discard_size_kib", "discard", DISCARDS | SIZES, 0},
    {"discard_kib_s", "discard", DISCARDS, 0},
    {"discard_ms", "discard", DISCARDS, KIND(discards)},
    {"flushes_s", "flush", FLUSHES, KIND(flush_bound)},
    {"flush_ms", "flush", FLUSHES, KIND(flush_bound)},
    {"other_calls_s", "NFS", NFS, 0},
    {"other_call_ms", "NFS", NFS, 0},
    {"retransmits_s", "NFS", NFS, 0},
    {"errors", NULL, ERRING, KIND(errors)},
    {"p50_ms", "latency", TRACED, KIND(tail)},
    {"p99_ms", "latency", TRACED, KIND(tail)},
    {"max_ms", "latency", TRACED, KIND(tail)},
    {"oldest_ms", "latency", TRACED, KIND(stall)},
    {"throttled_ms", "latency", TRACED, KIND(writeback)},
    {"asked_kib_s", "cache", TRACED, KIND(amplification)},
    {"fetched_kib_s", "cache", TRACED, 0},
    {"faulted_kib_s", "cache", TRACED, 0},
    {"hit_pct", "cache", TRACED, KIND(thrashing) | KIND(cache_misses)},
    {"fetch_factor", "cache", TRACED, KIND(amplification)},
    {"sequential_pct", NULL, TRACED, 0},
    {"metadata_pct", NULL, TRACED, KIND(metadata)},
    {"read_ahead_kib", NULL, ALWAYS, KIND(amplification)},
    {"busy_pct", NULL, ALWAYS, 0},
    {"device", NULL, ALWAYS, 0},
    {"state", NULL, TROUBLED, 0},
    {"health", NULL, HEALTH, 0},
    {"label", NULL, ALWAYS, 0},
    {"space_used_pct", NULL, ALWAYS, KIND(full)},
};
// clang-format on

static const struct column *column_at(size_t index)
{
    static const struct column *resolved[COUNT_OF(layout)];
    if (resolved[index] == NULL)
        resolved[index] = schema_find(&disk_schema, layout[index].key);
    return resolved[index];
}

const char *device_columns_group(const struct column *column)
{
    for (size_t i = 0; i < COUNT_OF(layout); i++)
        if (column_at(i) == column)
            return layout[i].group;
    return NULL;
}

static uint32_t called_for(const struct disk_row *row)
{
    /* In the frame before the first interval every device is new, which is not worth a word. */
    uint32_t when = row->state != STATE_OK && known(row->interval_s) ? TROUBLED : 0;
    when |= known(row->oldest_ms) || known(row->asked_kib_s) ? TRACED : 0;
    when |= row->health != NULL ? HEALTH : 0;
    when |= row_is_unwell(row) || row->stale != NULL ? HEALTH | UNWELL : 0;
    when |= text_has_word(row->health, ' ', "errors") ? ERRING : 0;
    return when | (row->type == TYPE_NFS ? NFS : 0);
}

static uint32_t kinds_found(const struct shown *shown)
{
    struct scope scope = {.selection = &shown->choices->selection, .frame = &shown->frame};
    uint32_t kinds = 0;
    for (size_t i = 0; i < shown_finding_count(shown); i++) {
        const struct finding *finding = shown_finding(shown, i);
        if (finding_is_near(finding, shown->frame.time, MATTERS_S) &&
            scope_has(&scope, finding->device))
            kinds |= KIND_BIT(finding->kind);
    }
    scope_free(&scope);
    return kinds;
}

/* What a key or a flag asked for, or what tells of a hang, must not be the first to go. Nothing
 * else pushes out one of gstat's. */
static uint8_t priority_of(size_t index, uint32_t state, uint32_t kinds)
{
    const uint32_t when = layout[index].when;
    const uint32_t matters = layout[index].kinds & kinds;
    const uint8_t usual = column_at(index)->priority;
    if (when == HEALTH && (state & UNWELL) == 0)
        return WELCOME;
    if ((when & state & (SIZES | DISCARDS | FLUSHES)) != 0 || (matters & KIND(stall)) != 0)
        return URGENT;
    if (matters != 0 && when != ERRING)
        return PRIORITY_TIMELY;
    return when == TRACED && usual == URGENT ? PRIORITY_HANDY : usual;
}

void device_columns_choose(const struct shown *shown, struct listing *devices, uint8_t *priorities)
{
    const struct ui_choices *choices = shown->choices;
    uint32_t kinds = kinds_found(shown);
    uint32_t state = (choices->sizes ? SIZES : 0) | (choices->discards ? DISCARDS : 0) |
                     (choices->flushes ? FLUSHES : 0) |
                     (shown->data->latency_totals != NULL ? TRACED : 0);
    for (size_t i = 0; i < devices->count; i++) {
        const struct disk_row *row = devices->entries[i].row;
        state |= called_for(row);
        kinds |= row->state == STATE_STALLED ? KIND(stall) : 0;
    }
    devices->columns.count = 0;
    for (size_t i = 0; i < COUNT_OF(layout); i++) {
        const uint32_t lacking = layout[i].when & ~state;
        const bool matters = (layout[i].kinds & kinds) != 0 && (lacking & TRACED) == 0;
        if (lacking != 0 && !matters)
            continue;
        priorities[devices->columns.count] = priority_of(i, state, kinds);
        columns_add(&devices->columns, column_at(i));
    }
}
