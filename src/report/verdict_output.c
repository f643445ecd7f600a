#include "report/verdict_output.h"

#include "output/formats/format.h"
#include "util/text.h"
#include "why/advice.h"
#include "why/verdict.h"

enum { TEXT_WIDTH = 79, LINE_BYTES = 4096, SHOWN_ACCOUNTS = 16 };

void report_add_lines(struct buf *out, const char *lines, size_t indent)
{
    char line[LINE_BYTES];
    while (text_next_word(&lines, '\n', line, sizeof line)) {
        const char *command = text_after(line, COMMAND_MARK);
        buf_repeat(out, ' ', indent);
        if (command != NULL)
            buf_printf(out, "  %s\n", command);
        else
            text_add_wrapped(out, line, TEXT_WIDTH - indent, indent);
    }
}

void verdict_add_text(struct buf *out, const struct inquiry *inquiry)
{
    const struct name_map *unseen = &inquiry->overview.unseen;
    struct buf verdict = {0};
    verdict_add_lines(inquiry, &verdict);
    report_add_lines(out, buf_text(&verdict), 0);
    for (size_t i = 0; i < unseen->count; i++) {
        buf_add_text(out, i == 0 ? "Not seen:\n- " : "- ");
        text_add_wrapped(out, name_map_name(name_map_at(unseen, i)), TEXT_WIDTH - 2, 2);
    }
    buf_free(&verdict);
}

void json_add_lines(struct buf *out, const char *key, const char *lines)
{
    char name[LINE_BYTES];
    size_t count = 0;
    json_add_key(out, key);
    buf_add_char(out, '[');
    for (const char *at = text_or(lines, ""); text_next_word(&at, '\n', name, sizeof name);) {
        buf_add_text(out, count++ > 0 ? "," : "");
        json_add_text(out, name);
    }
    buf_add_char(out, ']');
}

void json_add_finding_members(struct buf *out, const struct finding *finding)
{
    struct column_list columns = {0};
    columns_add_all(&columns, &finding_schema);
    json_add_members(out, &columns, finding);
    json_add_lines(out, "victims", finding->victims);
    json_add_lines(out, "culprits", finding->culprits);
}

static void add_number(struct buf *out, const char *before, const char *key, double number)
{
    char text[NUMBER_TEXT_MAX] = "null";
    if (known(number))
        format_trimmed(text, number, 3);
    buf_printf(out, "%s\"%s\":%s", before, key, text);
}

void json_add_accounts(struct buf *out, const struct accounts *accounts,
                       const struct curve_row *curve)
{
    const struct program_account *ranked[SHOWN_ACCOUNTS];
    const size_t count = accounts_rank(accounts, ranked, SHOWN_ACCOUNTS);
    buf_add_text(out, ",\"accounts\":[");
    for (size_t i = 0; i < count; i++) {
        const struct program_account *account = ranked[i];
        const struct what_if what_if = account_what_if(account, curve);
        buf_add_text(out, i > 0 ? ",{\"program\":" : "{\"program\":");
        json_add_text(out, account->program);
        buf_add_text(out, ",\"pids\":[");
        for (size_t p = 0; p < account->pid_count; p++)
            buf_printf(out, "%s%.0f", p > 0 ? "," : "", account->pids[p]);
        buf_add_text(out, "],\"seconds\":{");
        for (enum wait_class kind = 0; kind < WAIT_CLASSES; kind++)
            add_number(out, kind > 0 ? "," : "", wait_class_words[kind], account->seconds[kind]);
        add_number(out, "},\"what_if\":{", "no_culprits", what_if.no_culprits);
        add_number(out, ",", "half_latency", what_if.half_latency);
        add_number(out, ",", "double_cache", what_if.double_cache);
        buf_add_text(out, "}}");
    }
    buf_add_char(out, ']');
}

void json_add_curve(struct buf *out, const struct curve_row *curve)
{
    struct buf sentences = {0};
    double hits[CURVE_POINTS];
    const size_t count = curve != NULL ? curve_points(curve, hits) : 0;
    if (curve != NULL)
        curve_explain(curve, &sentences);
    json_add_key(out, "working_set_bytes");
    json_add_value(out, value_of_number(curve != NULL ? curve->working_set_bytes : UNKNOWN),
                   UNIT_BYTES);
    json_add_key(out, "cache_verdict");
    json_add_value(out, value_of_text(buf_text(&sentences)), UNIT_TEXT);
    json_add_key(out, "cache_curve");
    for (size_t i = 0; i < count; i++)
        buf_printf(out, "%c{\"cache_bytes\":%.0f,\"hit_pct\":%.0f}", i == 0 ? '[' : ',',
                   curve->step_bytes * (double)(i + 1), hits[i]);
    buf_add_text(out, count > 0 ? "]" : "null");
    buf_free(&sentences);
}

/* Without the commands and their headings, since a command must stand alone. */
static void add_as_one_line(struct buf *out, const struct inquiry *inquiry)
{
    struct buf paragraphs = {0};
    char line[LINE_BYTES];
    verdict_add_lines(inquiry, &paragraphs);
    for (const char *at = buf_text(&paragraphs); text_next_word(&at, '\n', line, sizeof line);) {
        if (text_after(line, COMMAND_MARK) != NULL || text_after(at, "\n" COMMAND_MARK) != NULL)
            continue;
        buf_separate(out, " ");
        buf_printf(out, "%s%s", line, line[strlen(line) - 1] == '.' ? "" : ".");
    }
    buf_free(&paragraphs);
}

void verdict_add_json(struct buf *out, const struct inquiry *inquiry)
{
    const struct overview *seen = &inquiry->overview;
    struct buf verdict = {0};
    add_as_one_line(&verdict, inquiry);
    buf_add_text(out, "{\"verdict\":");
    json_add_text(out, buf_text(&verdict));
    buf_add_text(out, ",\"causes\":[");
    for (size_t i = 0; i < inquiry->cause_count; i++) {
        buf_add_text(out, i > 0 ? ",{" : "{");
        json_add_finding_members(out, inquiry->causes[i]);
        buf_add_char(out, '}');
    }
    buf_add_text(out, "],\"unseen\":[");
    for (size_t i = 0; i < seen->unseen.count; i++) {
        buf_add_text(out, i > 0 ? "," : "");
        json_add_text(out, name_map_name(name_map_at(&seen->unseen, i)));
    }
    buf_add_char(out, ']');
    json_add_accounts(out, &inquiry->accounts, inquiry_curve(inquiry));
    json_add_curve(out, inquiry_curve(inquiry));
    buf_add_text(out, "}\n");
    buf_free(&verdict);
}
