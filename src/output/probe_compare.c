#include "output/probe_compare.h"

#include <strings.h>

#include "model/probe_change.h"
#include "store/csv_reader.h"
#include "util/text.h"

struct header {
    char names[MAX_COLUMNS][PROBE_WORD];
    size_t count, probe_at, step_at;
};

static bool find_header(struct csv_reader *csv, struct error *error)
{
    for (size_t tried = 0; tried < MAX_TITLE_LINES; tried++) {
        const enum next next = lines_next(csv->lines, error);
        if (next == NEXT_FAILED)
            return false;
        if (next == NEXT_END)
            break;
        if (csv_take_header(csv, "probe", "step"))
            return true;
    }
    return fail(error,
                "%s is not a probe's CSV: it has no header with the columns probe and step; "
                "make one with 'dmon probe NAME --csv'",
                csv->lines->input.name);
}

static void keep_header(const struct csv_reader *csv, struct header *header)
{
    for (header->count = csv->count; csv->cells[header->count - 1][0] == '\0';)
        header->count--;
    for (size_t i = 0; i < header->count; i++)
        text_copy(header->names[i], PROBE_WORD, csv->cells[i]);
    header->probe_at = (size_t)csv_find(csv, "probe");
    header->step_at = (size_t)csv_find(csv, "step");
}

static void keep_figure(struct csv_reader *csv, const char *name, const char *cell,
                        const char *text, struct probe_result *old)
{
    struct error not_a_number;
    double number = UNKNOWN;
    const bool is_text = text_has_word("kernel scheduler", ' ', name); /* even "6.1" or "none" */
    if (text_has_word("target device", ' ', name))
        probe_figure_set_text(&old->setup, name, text);
    else if (name[0] == '\0' || text_after(name, "was_") != NULL || text_equal(name, "change"))
        return;
    else if (!is_text && csv_number(csv, cell, name, &number, &not_a_number))
        probe_figure_set(&old->summary, name, number);
    else
        probe_figure_set_text(&old->summary, name, text);
}

static bool read_cell(struct csv_reader *csv, const char *name, const char *cell,
                      struct probe_result *old, struct error *error)
{
    struct probe_row *row = &old->rows[old->row_count];
    const struct column *column = schema_find(&probe_row_schema, name);
    struct arena arena = {0};
    const char *text = text_or(csv_text(csv, cell, &arena), "");
    bool read = true;
    if (text_equal(name, "probe"))
        read = strcasecmp(text, old->probe) == 0 ||
               fail_at_line(csv->lines, error,
                            "this is the CSV of the probe '%.40s', not of "
                            "'%s'; run that one to compare",
                            text, old->probe);
    else if (column == NULL)
        keep_figure(csv, name, cell, text, old);
    else if (column->storage == STORE_NUMBER)
        read = csv_number(csv, cell, name, (void *)((char *)row + column->offset), error);
    else if (column->storage == STORE_FLAG)
        row->trusted = strcasecmp(text, "false") != 0 && !text_equal(text, "0");
    else if (text_equal(name, "step"))
        text_copy(row->step, sizeof row->step, text);
    else if (text_equal(name, "mode"))
        text_copy(row->mode, sizeof row->mode, text);
    arena_free(&arena);
    return read;
}

static bool read_rows(struct csv_reader *csv, struct probe_result *old, struct error *error)
{
    struct header header;
    keep_header(csv, &header);
    for (enum next next; (next = csv_next(csv, error)) != NEXT_END;) {
        if (next == NEXT_FAILED)
            return false;
        if (csv_record_is_header(csv, "probe", "step")) { /* joined runs: the last one counts */
            keep_header(csv, &header);
            old->row_count = 0;
            continue;
        }
        while (csv->count > header.count && csv->cells[csv->count - 1][0] == '\0')
            csv->count--;
        if (csv->count != header.count)
            return fail_at_line(csv->lines, error, "%zu cells, but the header has %zu", csv->count,
                                header.count);
        if (csv_is_remark(csv, header.probe_at, header.step_at))
            continue;
        if (old->row_count == PROBE_ROWS)
            return fail_at_line(csv->lines, error, "more than %d rows", PROBE_ROWS);
        probe_row_init(&old->rows[old->row_count]);
        for (size_t i = 0; i < header.count; i++)
            if (!read_cell(csv, header.names[i], csv->cells[i], old, error))
                return false;
        old->row_count++;
    }
    return old->row_count > 0 ||
           fail(error, "%s has no rows to compare with", csv->lines->input.name);
}

bool compare_load(const char *path, const char *probe, struct probe_result *old,
                  struct error *error)
{
    struct lines lines = {0};
    struct csv_reader csv = {.lines = &lines};
    text_copy(old->probe, sizeof old->probe, probe);
    const bool loaded = input_open(&lines.input, path, error) && find_header(&csv, error) &&
                        read_rows(&csv, old, error);
    csv_free(&csv);
    lines_close(&lines);
    return loaded;
}

static const char *spell(const struct probe_figure *figure, struct phrase *scratch)
{
    *scratch = say_number(figure->number);
    return text_or(figure->text, scratch->text);
}

static void warn_if_differs(struct probe_result *result, const struct probe_figure *now,
                            const struct probe_figure *before)
{
    struct phrase a;
    struct phrase b;
    if (before != NULL && !text_equal(spell(now, &a), spell(before, &b)))
        probe_result_warn(result, "the set-up differs: %s is %s, was %s", now->key, spell(now, &a),
                          spell(before, &b));
}

/* A key of the summary that is also a row's column is in the CSV only as that. */
static void add_figures_of_first_row(const struct probe_result *result, struct probe_result *old)
{
    const struct probe_row *before = probe_result_find_row(old, &result->rows[0]);
    for (size_t i = 0; i < result->summary.count; i++) {
        const struct column *column = schema_find(&probe_row_schema, result->summary.at[i].key);
        if (column != NULL)
            probe_figure_set(&old->summary, column->key, column_number(column, before));
    }
}

/* Summaries of unlike workloads, such as reads and writes, say nothing side by side. */
static bool has_like_summary(struct probe_result *result, const struct probe_result *old)
{
    const struct probe_row *before =
        result->row_count > 0 ? probe_result_find_row(old, &result->rows[0]) : NULL;
    if (before == NULL || before == old->rows || !result->sums_up_first_step)
        return before != NULL;
    probe_result_warn(
        result, "the set-up differs: the earlier summary is of another step, so it is left out");
    return false;
}

void compare_setups(struct probe_result *result, struct probe_result *old)
{
    struct probe_figure device = {.key = "device", .number = UNKNOWN};
    text_copy(device.text, sizeof device.text, result->device);
    warn_if_differs(result, &device, probe_figure_find(&old->setup, "device"));
    for (size_t i = 0; i < result->setup.count; i++)
        warn_if_differs(result, &result->setup.at[i],
                        probe_figure_find(&old->summary, result->setup.at[i].key));
    for (size_t i = 0; i < result->row_count; i++) {
        const struct probe_row *before = probe_result_find_row(old, &result->rows[i]);
        if (before == NULL)
            probe_result_warn(result, "the set-up differs: the earlier run lacks some of these "
                                      "steps, or ran them in another mode or at another depth");
        else if (!before->trusted)
            probe_result_warn(result, "some of the earlier figures could not be trusted");
    }
    const bool alike = has_like_summary(result, old);
    size_t kept = 0;
    for (size_t i = 0; alike && i < old->summary.count; i++)
        if (probe_figure_find(&result->summary, old->summary.at[i].key) != NULL)
            old->summary.at[kept++] = old->summary.at[i];
    old->summary.count = kept;
    if (alike)
        add_figures_of_first_row(result, old);
}

static void add_row_line(struct buf *out, bool in_ops, const struct probe_row *row,
                         const struct probe_row *before)
{
    char speed[96];
    if (row->kib_s > 0 && !(in_ops && known(before->ops_s)))
        text_format(speed, sizeof speed, "%s, was %s", say_speed(row->kib_s).text,
                    say_speed(before->kib_s).text);
    else
        text_format(speed, sizeof speed, "%s ops/s, was %s", say_number(row->ops_s).text,
                    say_number(before->ops_s).text);
    buf_printf(out, "  %-22s %-30s", row->step, speed);
    if (probe_row_change_word(row, before) != NULL)
        buf_printf(out, " %+5.0f%% %s", probe_row_change_pct(row, before),
                   probe_row_change_word(row, before));
    if (known(row->p50_us) && known(before->p50_us))
        buf_printf(out, "\n  %-22s p50 %s, was %s; p99 %s, was %s", "",
                   say_seconds(row->p50_us / 1e6).text, say_seconds(before->p50_us / 1e6).text,
                   say_seconds(row->p99_us / 1e6).text, say_seconds(before->p99_us / 1e6).text);
    buf_add_char(out, '\n');
}

static void add_figure_line(struct buf *out, const struct probe_result *result,
                            const struct probe_result *old, const struct probe_figure *now)
{
    const struct probe_figure *before = probe_figure_find(&old->summary, now->key);
    const struct figure_change change = probe_figure_change(result, old, now);
    struct phrase scratch;
    struct buf both = {0};
    if (before == NULL)
        return;
    buf_printf(&both, "%s, was ", spell(now, &scratch));
    text_add_visible(&both, spell(before, &scratch));
    if (change.word != NULL)
        buf_printf(out, "  %-22s %-30s %+5.0f%% %s\n", now->key, buf_text(&both), change.pct,
                   change.word);
    else
        buf_printf(out, "  %-22s %s\n", now->key, buf_text(&both));
    buf_free(&both);
}

void compare_add_text(struct buf *out, const struct probe_result *result,
                      const struct probe_result *old)
{
    buf_add_text(out, "\nCompared with the earlier run:\n");
    for (size_t i = 0; i < result->row_count; i++) {
        const struct probe_row *before = probe_result_find_row(old, &result->rows[i]);
        if (before != NULL && !result->rows[i].skipped)
            add_row_line(out, text_equal(result->bar, "ops_s") && !result->spans_magnitudes,
                         &result->rows[i], before);
    }
    for (size_t i = 0; i < result->summary.count; i++)
        add_figure_line(out, result, old, &result->summary.at[i]);
}
