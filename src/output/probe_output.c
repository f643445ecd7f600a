#include "output/probe_output.h"

#include <stdlib.h>

#include "model/probe_change.h"
#include "output/formats/format.h"
#include "output/probe_compare.h"
#include "util/memory.h"
#include "util/text.h"

enum { TEXT_WIDTH = 79, LEAST_BAR = 6, MOST_BAR = 24, SPEED_LINE_WIDTH = 40 };

struct bars {
    const struct probe_result *result;
    size_t width;
    bool unicode;
};

static void add_bar(struct buf *out, const void *any, const void *context)
{
    const struct bars *bars = context;
    const struct probe_row *row = any;
    const double share = probe_result_bar(bars->result, row);
    buf_add_char(out, ' ');
    if (row->skipped || !row->trusted)
        buf_add_text(out, row->skipped ? "skipped" : "untrue");
    else if (share > 0)
        for (long i = (int64_t)rounded(max_known(share * (double)bars->width, 1)); i > 0; i--)
            buf_add_text(out, bars->unicode ? "\u2587" : "#");
}

/* Under the bars, or as near to that as fits. */
static void add_bar_legend(struct buf *out, const struct probe_result *result, size_t column)
{
    char legend[64];
    if (result->bar[0] == '\0')
        return;
    text_format(legend, sizeof legend, "Bars: %s", probe_result_bar_title(result).text);
    buf_printf(out, "%*s\n", (int)MIN(column + strlen(legend), TEXT_WIDTH), legend);
}

static void add_rows(struct buf *out, const struct probe_result *result, bool unicode)
{
    struct listing listing = {0};
    struct buf bare = {0};
    probe_result_listing(result, &listing);
    text_add_table(&bare, &listing, NULL, NULL);
    const size_t used = MIN(strcspn(buf_text(&bare), "\n") + 1, TEXT_WIDTH);
    const struct bars bars = {result, CLAMP(TEXT_WIDTH - used, LEAST_BAR, MOST_BAR), unicode};
    text_add_table(out, &listing, add_bar, &bars);
    add_bar_legend(out, result, used);
    buf_free(&bare);
    listing_free(&listing);
}

void probe_add_speed_line(struct buf *out, const struct probe_result *result, bool unicode)
{
    static const char *const levels[2][8] = {
        {"_", ".", ":", "-", "=", "+", "*", "#"},
        {"\u2581", "\u2582", "\u2583", "\u2584", "\u2585", "\u2586", "\u2587", "\u2588"}};
    if (result->row_count == 0 || !known(result->rows[0].elapsed_s))
        return;
    const size_t stride = (result->row_count + SPEED_LINE_WIDTH - 1) / SPEED_LINE_WIDTH;
    for (size_t i = 0; i < result->row_count; i += stride)
        buf_add_text(out, levels[unicode][(size_t)rounded(
                              7 * or_zero(probe_result_bar(result, &result->rows[i])))]);
    buf_add_char(out, ' ');
}

static void add_histogram(struct buf *out, const struct histogram *histogram, bool unicode)
{
    struct histogram_bar bars[10];
    const size_t count = histogram_bars(histogram, bars, COUNT_OF(bars));
    uint64_t most = 1;
    for (size_t i = 0; i < count; i++)
        most = MAX(most, bars[i].count);
    for (size_t i = 0; i < count; i++) {
        buf_printf(out, "%s%9s to %-9s %8llu ", i == 0 ? "\n" : "",
                   say_seconds(bars[i].from_ns / 1e9).text, say_seconds(bars[i].to_ns / 1e9).text,
                   (unsigned long long)bars[i].count);
        for (uint64_t cells = (bars[i].count * 40 + most - 1) / most; cells > 0; cells--)
            buf_add_text(out, unicode ? "\u2587" : "#");
        buf_add_char(out, '\n');
    }
}

static void add_remark(struct buf *out, const char *label, const char *text)
{
    char line[1200];
    text_format(line, sizeof line, "%s%s", label, text);
    text_add_wrapped(out, line, TEXT_WIDTH, label[0] != '\0' ? 2 : 0);
}

static void add_skipped(struct buf *out, const struct probe_result *result)
{
    for (size_t i = 0; i < result->row_count; i++) {
        bool said = !result->rows[i].skipped;
        for (size_t earlier = 0; earlier < i; earlier++)
            said |= text_equal(result->rows[earlier].note, result->rows[i].note);
        if (!said)
            add_remark(out, "Skipped: ", result->rows[i].note);
    }
}

void probe_add_text(struct buf *out, const struct probe_result *result,
                    const struct probe_result *old, bool unicode)
{
    if (result->row_count > 0)
        add_rows(out, result, unicode);
    add_histogram(out, &result->histogram, unicode);
    if (old != NULL)
        compare_add_text(out, result, old);
    if (result->row_count > 0)
        buf_add_char(out, '\n');
    add_skipped(out, result);
    for (size_t i = 0; i < result->warning_count; i++)
        add_remark(out, "Warning: ", result->warnings[i]);
    if (result->verdict[0] != '\0')
        add_remark(out, "", result->verdict);
}

/* A column that is the same in every row, or that looks at the earlier run. */
struct added_column {
    struct column column;
    struct value value;
    const struct probe_result *old;
    const struct column *compared;
};

struct row_table {
    struct listing listing;
    struct added_column added[2 * PROBE_FIGURES + 16];
    size_t count;
};

static struct value constant_value(const struct column *column, const void *row)
{
    (void)row;
    return ((const struct added_column *)column)->value;
}

static struct value earlier_value(const struct column *column, const void *row)
{
    const struct added_column *added = (const struct added_column *)column;
    const struct probe_row *before = probe_result_find_row(added->old, row);
    if (before == NULL)
        return value_of_text(NULL);
    if (added->compared != NULL)
        return column_value(added->compared, before);
    return value_of_text(probe_row_change_word(row, before));
}

static struct added_column *add_column(struct row_table *rows, const char *key, struct value value)
{
    struct added_column *added = &rows->added[rows->count++];
    *added = (struct added_column){.column = {.key = key,
                                              .unit = UNIT_MEAN,
                                              .storage = STORE_DERIVED,
                                              .derive = constant_value},
                                   .value = value};
    columns_add(&rows->listing.columns, &added->column);
    return added;
}

static void add_earlier_columns(struct row_table *rows, const struct probe_result *old)
{
    static const char *const keys[][2] = {{"was_ops_s", "ops_s"},
                                          {"was_kib_s", "kib_s"},
                                          {"was_p50_us", "p50_us"},
                                          {"was_p99_us", "p99_us"},
                                          {"change", ""}};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct added_column *added = add_column(rows, keys[i][0], value_of_text(NULL));
        added->column.derive = earlier_value;
        added->old = old;
        added->compared = schema_find(&probe_row_schema, keys[i][1]);
    }
}

static void add_row_columns(struct row_table *rows, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        columns_add(&rows->listing.columns, &probe_row_schema.columns[i]);
}

/* Without the columns that came later, which follow all others so that none of those moves. */
static struct row_table *rows_new(const struct probe_result *result, const struct probe_result *old)
{
    struct row_table *rows = memory_new(1, sizeof *rows);
    columns_add(&rows->listing.columns, &probe_row_schema.columns[0]);
    add_column(rows, "probe", value_of_text(result->probe));
    add_column(rows, "target", value_of_text(result->target));
    add_column(rows, "device", value_of_text(result->device));
    add_row_columns(rows, 1, PROBE_FIRST_COLUMNS);
    if (old != NULL)
        add_earlier_columns(rows, old);
    listing_add_array(&rows->listing, result->rows, result->row_count, sizeof result->rows[0]);
    return rows;
}

static void rows_free(struct row_table *rows)
{
    listing_free(&rows->listing);
    free(rows);
}

static void add_figure_columns(struct row_table *rows, const struct probe_figures *figures,
                               bool later)
{
    for (size_t i = 0; i < figures->count; i++)
        if (figures->at[i].came_later == later &&
            schema_find(&probe_row_schema, figures->at[i].key) == NULL)
            add_column(rows, figures->at[i].key, probe_figure_value(&figures->at[i]));
}

void probe_add_csv(struct buf *out, const struct probe_result *result,
                   const struct probe_result *old)
{
    struct row_table *rows = rows_new(result, old);
    add_figure_columns(rows, &result->summary, false);
    add_figure_columns(rows, &result->setup, false);
    add_row_columns(rows, PROBE_FIRST_COLUMNS, probe_row_schema.count);
    add_figure_columns(rows, &result->summary, true);
    const struct page page = {.listing = &rows->listing};
    format_csv.begin(out, &page);
    format_csv.page(out, &page);
    rows_free(rows);
}

static void add_json_figures(struct buf *out, const char *key, const struct probe_figures *figures)
{
    json_add_key(out, key);
    buf_add_char(out, '{');
    for (size_t i = 0; i < figures->count; i++) {
        json_add_key(out, figures->at[i].key);
        json_add_value(out, probe_figure_value(&figures->at[i]), UNIT_MEAN);
    }
    buf_add_char(out, '}');
}

static void add_json_comparison(struct buf *out, const struct probe_result *result,
                                const struct probe_result *old)
{
    add_json_figures(out, "was", &old->summary);
    json_add_key(out, "change");
    buf_add_char(out, '{');
    for (size_t i = 0; i < result->summary.count; i++) {
        const struct probe_figure *figure = &result->summary.at[i];
        json_add_key(out, figure->key);
        json_add_value(out, value_of_text(probe_figure_change(result, old, figure).word),
                       UNIT_TEXT);
    }
    buf_add_char(out, '}');
}

void probe_add_json(struct buf *out, const struct probe_result *result,
                    const struct probe_result *old)
{
    const char *const texts[][2] = {{"probe", result->probe},
                                    {"target", result->target},
                                    {"device", result->device},
                                    {"verdict", result->verdict},
                                    {"error", result->failed ? result->error.text : ""}};
    buf_add_char(out, '{');
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        json_add_key(out, texts[i][0]);
        json_add_value(out, value_of_text(texts[i][1]), UNIT_TEXT);
    }
    buf_printf(out, ",\"trusted\":%s,\"warnings\":[", result->trusted ? "true" : "false");
    for (size_t i = 0; i < result->warning_count; i++) {
        buf_add_text(out, i > 0 ? "," : "");
        json_add_text(out, result->warnings[i]);
    }
    buf_add_char(out, ']');
    add_json_figures(out, "setup", &result->setup);
    struct row_table *rows = rows_new(result, old);
    add_row_columns(rows, PROBE_FIRST_COLUMNS, probe_row_schema.count);
    json_add_key(out, "rows");
    json_add_rows(out, &rows->listing);
    rows_free(rows);
    add_json_figures(out, "summary", &result->summary);
    if (old != NULL)
        add_json_comparison(out, result, old);
    buf_add_text(out, "}\n");
}
