#include "collect/trace/request_stats.h"

#include <stdlib.h>

#include "collect/trace/map_delta.h"
#include "model/row_sum.h"
#include "model/tables/requests.h"
#include "util/text.h"

/* To keep a recording small, a depth with less than this part of the requests of its kind and size
 * joins the next deeper one. Lone requests always keep their row. */
#define LEAST_PART 0.15

static void take_tally(void *context, const void *any_key, const void *value)
{
    struct trace_sample *sample = context;
    const struct tally_key *key = any_key;
    const struct tally *tally = value;
    const double requests = (double)tally->requests;
    const double timed = requests - (double)tally->untimed;
    if (!sample->whole_interval || requests == 0)
        return;
    for (const struct device_stats *disk = device_stats_of_number(sample->devices, key->disk);
         disk != NULL; disk = device_stats_head(sample->devices, disk)) {
        struct request_row *row = frame_add_row(sample->frame, &request_schema);
        row->device = disk->reading->name;
        row->op = key->op;
        row->size_kib = key->size_kib;
        row->depth = key->depth > 0 ? (double)(1U << (key->depth - 1)) : UNKNOWN;
        row->requests_s = sample_rate(sample, tally->requests);
        row->kib_s = sample_kib_s(sample, tally->bytes);
        row->op_ms = ratio((double)tally->ns / 1e6, timed);
        row->queued_ms = ratio((double)tally->queued_ns / 1e6, timed);
        row->mean_depth = key->depth > 0 ? (double)tally->depths / requests : UNKNOWN;
    }
}

static int by_kind(const struct request_row *a, const struct request_row *b)
{
    const double keys[][2] = {{b->op, a->op}, {b->size_kib, a->size_kib}};
    const int order = strcmp(a->device, b->device);
    return order != 0 ? order : larger_first(keys, COUNT_OF(keys));
}

static int by_kind_and_depth(const void *left, const void *right)
{
    const struct request_row *a = left;
    const struct request_row *b = right;
    const int order = by_kind(a, b);
    return order != 0 ? order : (int)(or_zero(a->depth) - or_zero(b->depth));
}

static void join_rare_depths(struct table *table)
{
    struct request_row *rows = table->rows;
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < table->count; first = end) {
        double all_s = 0;
        for (; end < table->count && by_kind(&rows[first], &rows[end]) == 0; end++)
            all_s += rows[end].requests_s;
        for (size_t i = first; i < end; i++) {
            const struct request_row *row = &rows[i];
            const bool is_rare = row->depth > 1 && row->requests_s < LEAST_PART * all_s;
            /* A head has a row from each of its paths. */
            if (i + 1 < end && (is_rare || by_kind_and_depth(row, row + 1) == 0))
                row_add_figures(&request_schema, &rows[i + 1], row);
            else
                rows[kept++] = *row;
        }
    }
    table->count = kept;
}

bool request_stats_take(struct trace_sample *sample)
{
    const bool all_read =
        map_drain(programs_map(sample->programs, "tallies"), sizeof(struct tally_key),
                  sizeof(struct tally), take_tally, sample);
    if (!sample->whole_interval || !sample->programs->running[GROUP_REQUESTS])
        return all_read;
    struct table *table = frame_open_table(sample->frame, &request_schema);
    if (table->count > 1)
        qsort(table->rows, table->count, sizeof(struct request_row), by_kind_and_depth);
    join_rare_depths(table);
    for (size_t i = 0; i < table->count; i++) {
        struct request_row *row = table_row(table, i);
        row->requests_s = round_figure(row->requests_s);
        row->kib_s = round_figure(row->kib_s);
        row->op_ms = round_figure(row->op_ms);
        row->queued_ms = round_figure(row->queued_ms);
        row->mean_depth = round_figure(row->mean_depth);
    }
    return all_read;
}
