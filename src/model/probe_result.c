#include "model/probe_result.h"

#include "util/text.h"

#define WHOLE_CPU_SHARE 0.9

static struct value device_size_bytes(const struct column *column, const void *any)
{
    (void)column;
    const struct probe_row *row = any;
    return value_of_number(rounded(ratio(row->device_bytes, row->device_ops)));
}

static struct value amplification(const struct column *column, const void *any)
{
    (void)column;
    const struct probe_row *row = any;
    return value_of_number(ratio(row->device_bytes, row->bytes));
}

static struct value device_ops_per_op(const struct column *column, const void *any)
{
    (void)column;
    const struct probe_row *row = any;
    return value_of_number(ratio(row->device_ops, row->ops));
}

static struct value flushes_per_op(const struct column *column, const void *any)
{
    (void)column;
    const struct probe_row *row = any;
    return value_of_number(ratio(row->device_flushes, row->ops));
}

#define FIELD(field, ...) COLUMN_FIELD(struct probe_row, field, __VA_ARGS__)
#define FIGURE(field, ...) FIELD(field, STORE_NUMBER, __VA_ARGS__)

// clang-format off
static const struct column columns[] = {
    {FIELD(time, STORE_TIME, UNIT_TIME, "time", 8, 9, "When the step ended")},
    {FIELD(step, STORE_CHARS, UNIT_TEXT, "step", 10, 0, "A stable name")},
    {FIELD(mode, STORE_CHARS, UNIT_TEXT, "mode", 6, 6, "How it used the cache")},
    {FIGURE(depth, UNIT_COUNT, "depth", 5, 5, "Requests kept in flight")},
    {FIELD(trusted, STORE_FLAG, UNIT_FLAG, "trusted", 7, 9, "The counters confirm it")},
    {FIGURE(spread_pct, UNIT_PERCENT, "+-%", 4, 4, "Spread between repeats")},
    {FIGURE(block_bytes, UNIT_BYTES, "block", 5, 1, "Size of a request")},
    {FIGURE(ops, UNIT_COUNT, "ops", 6, 6, "Operations done")},
    {FIGURE(bytes, UNIT_BYTES, "bytes", 5, 6, "Bytes that the program moved")},
    {FIGURE(ops_s, UNIT_RATE, "ops/s", 6, 1, "Operations per second")},
    {FIGURE(kib_s, UNIT_KIB_S, "kB/s", 7, 0, "Speed, as the program saw it")},
    {FIGURE(real_s, UNIT_SECONDS, "real", 5, 5, "Elapsed time")},
    {FIGURE(user_s, UNIT_SECONDS, "user", 5, 5, "CPU time in the program")},
    {FIGURE(sys_s, UNIT_SECONDS, "sys", 5, 5, "CPU time in the kernel")},
    {FIGURE(p50_us, UNIT_US, "p50 us", 6, 2, "Median time of an operation")},
    {FIGURE(p99_us, UNIT_US, "p99 us", 6, 3, "99th percentile")},
    {FIGURE(device_ops, UNIT_COUNT, "dev ops", 6, 2, "Requests that the device saw")},
    {FIGURE(device_bytes, UNIT_BYTES, "dev bytes", 6, 3, "Bytes that the device moved")},
    {FIGURE(mean_us, UNIT_US, "us/op", 6, 2, "Mean time of an operation")},
    {FIGURE(device_flushes, UNIT_COUNT, "flushes", 6, 4, "Flushes that the device saw")},
    {FIGURE(stable_kib_s, UNIT_KIB_S, "stable", 7, 1, "Speed to stable storage")},
    {COLUMN_DERIVED(device_size_bytes, UNIT_BYTES, "dev size", 6, 2, "Mean size of the device's requests")},
    {COLUMN_DERIVED(amplification, UNIT_MEAN, "dev/prog", 6, 1, "Device bytes per program byte")},
    {COLUMN_DERIVED(device_ops_per_op, UNIT_MEAN, "dev ops/op", 6, 1, "Device requests per operation")},
    {COLUMN_DERIVED(flushes_per_op, UNIT_MEAN, "flushes/op", 6, 2, "Flushes per operation")},
    {FIELD(note, STORE_CHARS, UNIT_TEXT, "note", 10, 9, "Why it was skipped or is not trusted")},
    {FIGURE(jobs, UNIT_COUNT, "jobs", 4, 4, "Jobs that ran at once, each at that depth")},
    {FIGURE(p99_spread_pct, UNIT_PERCENT, "p99 +-%", 4, 9, "Spread of the p99 between repeats")},
    {FIGURE(elapsed_s, UNIT_SECONDS, "after", 5, 0, "Time since a long step began")},
    {FIGURE(total_bytes, UNIT_BYTES, "moved", 5, 0, "Bytes since a long step began")},
};
// clang-format on

const struct schema probe_row_schema = {COLUMNS_OF(columns)};

void probe_row_init(struct probe_row *row)
{
    memset(row, 0, sizeof *row);
    row->trusted = true;
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (columns[i].storage == STORE_NUMBER)
            memcpy((char *)row + columns[i].offset, &(double){UNKNOWN}, sizeof(double));
}

const struct probe_figure *probe_figure_find(const struct probe_figures *figures, const char *key)
{
    for (size_t i = 0; i < figures->count; i++)
        if (text_equal(figures->at[i].key, key))
            return &figures->at[i];
    return NULL;
}

static struct probe_figure *put_figure(struct probe_figures *figures, const char *key,
                                       double number, const char *text)
{
    const struct probe_figure *old = probe_figure_find(figures, key);
    if (old == NULL && figures->count == PROBE_FIGURES)
        return NULL;
    struct probe_figure *figure =
        &figures->at[old != NULL ? (size_t)(old - figures->at) : figures->count++];
    text_copy(figure->key, sizeof figure->key, key);
    text_copy(figure->text, sizeof figure->text, text);
    figure->number = number;
    return figure;
}

struct probe_figure *probe_figure_set(struct probe_figures *figures, const char *key, double number)
{
    return put_figure(figures, key, number, "");
}

void probe_figure_set_text(struct probe_figures *figures, const char *key, const char *text)
{
    put_figure(figures, key, UNKNOWN, text);
}

struct value probe_figure_value(const struct probe_figure *figure)
{
    return figure->text[0] != '\0' ? value_of_text(figure->text) : value_of_number(figure->number);
}

void probe_result_warn(struct probe_result *result, const char *pattern, ...)
{
    char text[sizeof result->warnings[0]];
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat_elided(text, sizeof text, pattern, arguments);
    va_end(arguments);
    for (size_t i = 0; i < result->warning_count; i++)
        if (text_equal(result->warnings[i], text))
            return;
    if (result->warning_count < PROBE_WARNINGS)
        text_copy(result->warnings[result->warning_count++], sizeof text, text);
}

void probe_result_listing(const struct probe_result *result, struct listing *listing)
{
    columns_pick(&listing->columns, &probe_row_schema, text_or(result->columns, "step"));
    listing_add_array(listing, result->rows, result->row_count, sizeof result->rows[0]);
}

double probe_result_bar(const struct probe_result *result, const struct probe_row *row)
{
    const struct column *column = schema_find(&probe_row_schema, result->bar);
    double longest = 0;
    double shortest = INFINITY;
    if (column == NULL)
        return UNKNOWN;
    for (size_t i = 0; i < result->row_count; i++) {
        const double figure = column_number(column, &result->rows[i]);
        longest = max_known(longest, figure);
        shortest = figure > 0 ? min_known(shortest, figure) : shortest;
    }
    if (result->spans_magnitudes)
        return ratio(1 + doublings(column_number(column, row) / shortest),
                     1 + doublings(longest / shortest));
    return ratio(column_number(column, row), longest);
}

struct phrase probe_result_bar_title(const struct probe_result *result)
{
    const struct column *column = schema_find(&probe_row_schema, result->bar);
    struct phrase title = {""};
    if (column != NULL)
        text_format(title.text, sizeof title.text, "%s%s", column_title(column, false),
                    result->spans_magnitudes ? ", log scale" : "");
    return title;
}

bool probe_row_is_cpu_bound(const struct probe_row *row)
{
    /* Time spent waiting for a CPU is left out, up to the quarter that a trusted step may lose. */
    const double offered_s = row->real_s - min_known(or_zero(row->queued_s), row->real_s / 4);
    return row->user_s + row->sys_s > WHOLE_CPU_SHARE * offered_s * row->jobs;
}
