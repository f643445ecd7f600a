#include <stdlib.h>

#include "collect/trace/map_delta.h"
#include "collect/trace/request_stats.h"
#include "collect/trace/user_stats.h"
#include "model/row_sum.h"
#include "util/text.h"

/* To keep a recording small, a device has so many rows of single processes, and then so many of
 * programs. A row's weight is the part of the interval that the device or the owner spent on it. */
enum { MOST_PROCESSES = 12, MOST_PROGRAMS_ON_DEVICE = 12 };
#define LEAST_WEIGHT_PCT 0.01

struct unowned {
    struct owned_key key;
    struct owned sum;
};

struct owner_stats {
    struct trace_sample *sample;
    struct name_map places; /* of the table's rows */
    struct buf unowned;     /* they wait until the ledger has been billed for all */
    const struct unowned *in_hand;
};

/* Into the row of its process, or of all of its name. That keeps a pid only if they share one. */
static void fold(struct owner_stats *stats, const struct owner_row *row, bool by_name)
{
    char key[DEVICE_NAME_MAX + 64];
    text_format(key, sizeof key, "%s %u %u %.0f %s", row->device, row->op, row->work,
                by_name ? UNKNOWN : row->pid, text_or(row->command, ""));
    row_fold(stats->sample->frame, &owner_schema, &stats->places, key, row);
}

/* Adds a part of the sum for one owner; `share->name` is NULL if there is none. */
static void add(struct owner_stats *stats, const struct owned_key *key, const struct owned *sum,
                uint32_t tid, const struct ledger_share *share)
{
    struct trace_sample *sample = stats->sample;
    const struct device_stats *device = device_stats_of_number(sample->devices, key->device);
    if (device == NULL || sum->requests == 0 || !sample->whole_interval)
        return;
    struct owner_row row = {
        .time = sample->frame->time,
        .interval_s = sample->frame->interval_s,
        .pid = share->name != NULL ? share->pid : UNKNOWN,
        .op = key->op,
        .work = share->work,
        .requests_s = share->part * sample_rate(sample, sum->requests),
        .kib_s = share->part * sample_kib_s(sample, sum->bytes),
        .op_ms = ratio((double)sum->ns / 1e6, (double)sum->requests - (double)sum->untimed),
        .device_pct = share->part * sample_rate(sample, sum->gap_ns) / 1e7};
    if (share->name != NULL) {
        row.command = user_stats_name(sample->frame, share->pid, share->name);
        user_stats_add_requests(sample, device, tid, &row);
    }
    for (const struct device_stats *disk = device_stats_whole(sample->devices, device);
         disk != NULL; disk = device_stats_head(sample->devices, disk)) {
        row.device = disk->reading->name;
        fold(stats, &row, false);
    }
}

static void take_owned(void *stats, const void *any_key, const void *value)
{
    const struct owned_key *key = any_key;
    const struct owned *sum = value;
    add(stats, key, sum, key->whose, &(struct ledger_share){sum->pid, sum->name, key->work, 1});
}

static void take_unowned(void *context, const void *any_key, const void *value)
{
    struct owner_stats *stats = context;
    struct all_device_stats *devices = stats->sample->devices;
    const struct unowned it = {*(const struct owned_key *)any_key, *(const struct owned *)value};
    const struct device_stats *origin = device_stats_of_number(devices, it.key.whose);
    const struct device_stats *device = device_stats_of_number(devices, it.key.device);
    buf_add(&stats->unowned, &it, sizeof it);
    if (origin == NULL || device == NULL)
        return;
    /* A flush is its partition's disk's, and a multipath head has only its paths' requests. */
    const struct device_stats *disk = device_stats_whole(devices, origin);
    if (device == origin || device == disk || device_stats_head(devices, device) == disk)
        ledger_bill(stats->sample->ledger, origin->reading->name, &it.key, &it.sum);
}

static void add_share(void *context, const struct ledger_share *share)
{
    struct owner_stats *stats = context;
    add(stats, &stats->in_hand->key, &stats->in_hand->sum, share->pid, share);
}

static void share_out(struct owner_stats *stats)
{
    const struct unowned *all = (const void *)stats->unowned.bytes;
    for (size_t i = 0; i < stats->unowned.length / sizeof *all; i++) {
        const struct owned_key *key = &all[i].key;
        const struct device_stats *origin =
            device_stats_of_number(stats->sample->devices, key->whose);
        struct ledger_share left = {.work = key->work, .part = 1};
        stats->in_hand = &all[i];
        if (origin != NULL)
            left.part = ledger_share_out(stats->sample->ledger, origin->reading->name, key->op,
                                         key->work, add_share, stats);
        if (left.part > 1e-6) /* less is the error of the arithmetic */
            add_share(stats, &left);
    }
}

static double weight_pct(const struct owner_row *row)
{
    return max_known(row->device_pct, row->requests_s * row->op_ms / 10);
}

static int by_device_and_weight(const void *left, const void *right)
{
    const struct owner_row *a = left;
    const struct owner_row *b = right;
    const double keys[][2] = {{weight_pct(a), weight_pct(b)}};
    const int order = strcmp(a->device, b->device);
    return order != 0 ? order : larger_first(keys, 1);
}

static void sort(struct table *table)
{
    if (table->count > 1)
        qsort(table->rows, table->count, sizeof(struct owner_row), by_device_and_weight);
}

/* Past the `most` weightiest of a device, rows are added up by name, or if asked all in one. */
static void fold_small(struct owner_stats *stats, struct table *table, size_t most, bool names_too)
{
    const size_t count = table->count;
    const char *device = NULL;
    size_t rank = 0;
    sort(table);
    name_map_clear(&stats->places);
    table->count = 0;
    for (size_t i = 0; i < count; i++) { /* rows only move towards the front */
        struct owner_row row = *(const struct owner_row *)table_row(table, i);
        rank = row.device == device ? rank + 1 : 0;
        device = row.device;
        const bool is_small =
            row.command != NULL && (rank >= most || weight_pct(&row) < LEAST_WEIGHT_PCT);
        if (is_small && names_too) {
            row.pid = UNKNOWN;
            row.command = REST_NAME;
        }
        fold(stats, &row, is_small);
    }
}

/* A request that outlasts the interval brings all its time with it, and paths work side by side. */
static void round_rows(struct table *table)
{
    struct owner_row *rows = table->rows;
    for (size_t first = 0, end = 0; first < table->count; first = end) {
        double all_pct = 0;
        for (; end < table->count && rows[end].device == rows[first].device; end++)
            all_pct += rows[end].device_pct;
        for (struct owner_row *row = &rows[first]; row < &rows[end]; row++) {
            row->requests_s = round_figure(row->requests_s);
            row->kib_s = round_figure(row->kib_s);
            row->op_ms = round_figure(row->op_ms);
            row->device_pct = round_figure(row->device_pct * 100 / MAX(all_pct, 100));
        }
    }
}

bool owner_stats_take(struct trace_sample *sample)
{
    struct owner_stats stats = {.sample = sample};
    bool all_read = map_drain(programs_map(sample->programs, "owned"), sizeof(struct owned_key),
                              sizeof(struct owned), take_owned, &stats);
    all_read &= map_drain(programs_map(sample->programs, "unowned"), sizeof(struct owned_key),
                          sizeof(struct owned), take_unowned, &stats);
    share_out(&stats);
    ledger_settle(sample->ledger, sample->frame->interval_s);
    if (sample->whole_interval && sample->programs->running[GROUP_REQUESTS]) {
        struct table *table = frame_open_table(sample->frame, &owner_schema);
        fold_small(&stats, table, MOST_PROCESSES, false);
        fold_small(&stats, table, MOST_PROCESSES + MOST_PROGRAMS_ON_DEVICE, true);
        round_rows(table);
    }
    name_map_clear(&stats.places);
    buf_free(&stats.unowned);
    return all_read;
}
