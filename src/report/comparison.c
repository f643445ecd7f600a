#include "report/comparison.h"

#include "report/file_totals.h"
#include "util/text.h"

/* A figure has changed if it is half as much again, or a third less. */
#define CHANGE_FACTOR (1 / (1 - FAIR_SHARE))
/* Fewer requests a second than this are no load. */
#define LEAST_OPS_S 1.0
enum { MOST_NAMED = 5, MOST_PROGRAMS = 12 };

struct side {
    double ops_s, kib_s, op_ms;
};

enum change { LOAD_CHANGED = 1, DEVICE_CHANGED = 2 };
static const char *const change_words[] = {"nothing", "load", "device", "both", NULL};

struct comparison_row {
    const char *device;
    struct side before, after;
    uint32_t changed;
    const char *new_programs, *busier_files; /* a line for each */
};

struct waits_row {
    const char *program;
    struct {
        double wait_pct;
        const char *waits_for;
    } before, after;
};

#define CELL(type, field, how, its_unit, its_title) \
    { \
        COLUMN_FIELD(struct type, field, how, its_unit, its_title, 7, 0, "") \
    }
#define LINES(field) \
    { \
        .key = #field "[]", .storage = STORE_POINTER, \
        .offset = offsetof(struct comparison_row, field) \
    }

// clang-format off
static const struct column device_columns[] = {
    CELL(comparison_row, device, STORE_POINTER, UNIT_TEXT, "Device"),
    CELL(comparison_row, before.ops_s, STORE_NUMBER, UNIT_RATE, "ops/s was"),
    CELL(comparison_row, before.kib_s, STORE_NUMBER, UNIT_KIB_S, "kB/s was"),
    CELL(comparison_row, before.op_ms, STORE_NUMBER, UNIT_MS, "ms/op was"),
    CELL(comparison_row, after.ops_s, STORE_NUMBER, UNIT_RATE, "is"),
    CELL(comparison_row, after.kib_s, STORE_NUMBER, UNIT_KIB_S, "is"),
    CELL(comparison_row, after.op_ms, STORE_NUMBER, UNIT_MS, "is"),
    {COLUMN_FIELD(struct comparison_row, changed, STORE_WORD, UNIT_TEXT, "Changed", 7, 0, ""), .words = change_words},
    LINES(new_programs),
    LINES(busier_files),
};
static const struct column wait_columns[] = {
    CELL(waits_row, program, STORE_POINTER, UNIT_TEXT, "Program"),
    CELL(waits_row, before.wait_pct, STORE_NUMBER, UNIT_PERCENT, "%wait was"),
    CELL(waits_row, before.waits_for, STORE_POINTER, UNIT_TEXT, "Mostly was"),
    CELL(waits_row, after.wait_pct, STORE_NUMBER, UNIT_PERCENT, "%wait is"),
    CELL(waits_row, after.waits_for, STORE_POINTER, UNIT_TEXT, "Mostly is"),
};
// clang-format on
static const struct schema device_schema = {COLUMNS_OF(device_columns)};
static const struct schema waits_schema = {COLUMNS_OF(wait_columns)};

static const struct study idle = {.load.seconds = 1};

static struct side side_of(const struct study *study)
{
    const struct load_shape shape = load_shape(&study->load);
    return (struct side){shape.ops_s, ratio(load_moved_kib(&study->load), study->load.seconds),
                         shape.ms > 0 ? shape.ms : UNKNOWN};
}

static bool have_like_rates(const struct load *a, const struct load *b)
{
    const double all_ops_s = max_known(load_shape(a).ops_s, load_shape(b).ops_s);
    const double all_kib_s =
        max_known(load_moved_kib(a) / a->seconds, load_moved_kib(b) / b->seconds);
    for (enum op op = OP_READ; op <= OP_WRITE; op++) {
        const struct op_figures first = load_mean(a, op);
        const struct op_figures second = load_mean(b, op);
        const bool ops_matter =
            fabs(first.per_s - second.per_s) > max_known(LEAST_OPS_S, SMALL_SHARE * all_ops_s);
        const bool bytes_matter =
            fabs(first.kib_s - second.kib_s) > max_known(LARGE_KIB, SMALL_SHARE * all_kib_s);
        if ((ops_matter && !are_alike(first.per_s, second.per_s, CHANGE_FACTOR)) ||
            (bytes_matter && !are_alike(first.kib_s, second.kib_s, CHANGE_FACTOR)))
            return false;
    }
    return true;
}

/* How many times longer the device takes than it did; unknown where the loads hide that. */
static double slowing_of(const struct study *before, const struct study *after)
{
    const struct load *then = &before->load;
    const struct load *now = &after->load;
    const double of_like_requests = model_compare_cells(&before->whole, &after->whole);
    if (known(of_like_requests))
        return of_like_requests;
    double taken_s = 0;
    double expected_s = 0;
    for (enum op op = OP_READ; op <= OP_WRITE; op++) {
        /* Time grows no faster than size. */
        const double growth =
            max_known(1, ratio(load_mean(now, op).size_kib, load_mean(then, op).size_kib));
        const double ms = load_mean(then, op).ms * growth;
        taken_s += now->time_s[op];
        expected_s += known(ms) ? now->requests[op] * ms / 1000 : now->time_s[op];
    }
    const double latency = ratio(taken_s, expected_s);
    if (have_like_rates(then, now))
        return latency;
    /* A longer queue makes each request wait longer, but never keeps the device longer. */
    const double service = ratio(load_busy_pct(now) / load_shape(now).ops_s,
                                 load_busy_pct(then) / load_shape(then).ops_s) /
                           max_known(1, ratio(load_shape(now).size_kib, load_shape(then).size_kib));
    return latency > 1 && service > 1 ? min_known(latency, service) : UNKNOWN;
}

static uint32_t change_of(const struct study *before, const struct study *after, double slowing)
{
    const struct load_shape then = load_shape(&before->load);
    const struct load_shape now = load_shape(&after->load);
    const bool differs = !are_alike(slowing, 1, CHANGE_FACTOR);
    /* Programs that wait for each request get less done on a slower device, and ask no less. */
    const bool keeps_its_queue =
        differs && are_alike(then.ops_s * then.ms, now.ops_s * now.ms, CHANGE_FACTOR) &&
        are_alike(then.size_kib, now.size_kib, CHANGE_FACTOR) &&
        fabs(then.read_share - now.read_share) < FAIR_SHARE;
    const bool is_same_load = keeps_its_queue || have_like_rates(&before->load, &after->load);
    return (is_same_load ? 0 : LOAD_CHANGED) | (differs ? DEVICE_CHANGED : 0);
}

static void list_new_programs(struct buf *out, const struct study *before,
                              const struct study *after)
{
    const double least_kib = SMALL_SHARE / 2 * load_moved_kib(&after->load);
    for (size_t i = 0, named = 0; i < after->programs.count && named < MOST_NAMED; i++) {
        const double *kib = name_map_at(&after->programs, i);
        if (!(*kib > least_kib) || name_map_find(&before->programs, name_map_name(kib)) != NULL)
            continue;
        text_add_visible(out, name_map_name(kib));
        buf_add_char(out, '\n');
        named++;
    }
}

static void list_busier_files(struct buf *out, const struct summary *before,
                              const struct summary *after, const struct device_summary *device)
{
    struct listing files = {0};
    file_totals_list(&after->files, &files);
    for (size_t i = 0, named = 0; i < files.count && named < MOST_NAMED; i++) {
        const struct file_sum *now = files.entries[i].row;
        const struct file_sum *then = name_map_find(&before->files, now->path);
        const double then_bytes_s = then != NULL ? or_zero(then->moved_bytes) / before->seconds : 0;
        if (!text_equal(now->device, device->device) ||
            !(now->moved_bytes > SMALL_SHARE / 2 * summary_moved_bytes(device)) ||
            now->moved_bytes / after->seconds < CHANGE_FACTOR * then_bytes_s)
            continue;
        text_add_visible(out, now->path);
        buf_add_char(out, '\n');
        named++;
    }
    listing_free(&files);
}

static void say_list(struct buf *out, const char *title, const char *lines)
{
    char name[512];
    size_t count = 0;
    for (const char *at = text_or(lines, ""); text_next_word(&at, '\n', name, sizeof name);)
        buf_printf(out, "%s%s", count++ == 0 ? title : ", ", name);
    buf_add_text(out, count > 0 ? "." : "");
}

static void say_change(struct buf *out, const struct comparison_row *row, double slowing)
{
    if (row->changed == 0 && row->new_programs == NULL && row->busier_files == NULL)
        return;
    text_add_visible(out, row->device);
    if ((row->changed & LOAD_CHANGED) != 0)
        buf_printf(out, ": the load went from %s ops/s and %s to %s and %s",
                   say_number(row->before.ops_s).text, say_speed(row->before.kib_s).text,
                   say_number(row->after.ops_s).text, say_speed(row->after.kib_s).text);
    else
        buf_add_text(out, ": the load is as it was");
    if ((row->changed & DEVICE_CHANGED) != 0)
        buf_printf(out, ", and the device has become %s times %s.",
                   say_number(rounded(10 * max_known(slowing, 1 / slowing)) / 10).text,
                   slowing > 1 ? "slower" : "faster");
    else if (known(slowing))
        buf_add_text(out, ", and like requests take as long as before.");
    else
        buf_add_text(out, ", and nothing shows that the device has changed.");
    say_list(out, " New: ", row->new_programs);
    say_list(out, " Busier: ", row->busier_files);
    buf_add_char(out, '\n');
}

/* By its id if it has one, since a reboot can give it another name. NULL if it was not there. */
static const struct device_summary *same_device(const struct summary *summary,
                                                const struct device_summary *wanted)
{
    const struct device_summary *namesake = NULL;
    for (size_t i = 0; i < summary->devices.count; i++) {
        const struct device_summary *device = name_map_at(&summary->devices, i);
        const bool has_name = text_equal(device->device, wanted->device);
        if (wanted->id != NULL && text_equal(text_or(device->id, ""), wanted->id) &&
            device->type == wanted->type && (has_name || device->type != TYPE_PART))
            return device;
        namesake = has_name ? device : namesake;
    }
    return namesake;
}

static void compare_device(struct section *section, const struct summary *before,
                           const struct summary *after, const struct device_summary *device)
{
    const struct device_summary *earlier = same_device(before, device);
    const struct study *then = earlier != NULL && earlier->study != NULL ? earlier->study : &idle;
    const struct study *now = device->study != NULL ? device->study : &idle;
    if (then == &idle && now == &idle)
        return;
    const bool both_work = min_known(side_of(then).ops_s, side_of(now).ops_s) >= LEAST_OPS_S;
    const double slowing = both_work ? slowing_of(then, now) : UNKNOWN;
    struct comparison_row row = {device->device, side_of(then), side_of(now),
                                 .changed = change_of(then, now, slowing)};
    struct buf lines = {0};
    /* What the earlier period did not record is not new. */
    if (before->names_programs)
        list_new_programs(&lines, then, now);
    row.new_programs = arena_keep(&section->kept, buf_text(&lines));
    lines.length = 0;
    if (before->names_files)
        list_busier_files(&lines, before, after, device);
    row.busier_files = arena_keep(&section->kept, buf_text(&lines));
    buf_free(&lines);
    section_add_row(section, &row, sizeof row);
    say_change(&section->remarks, &row, slowing);
}

void comparison_fill_devices(struct section *section, const struct summary *before,
                             const struct summary *after)
{
    *section = (struct section){"comparison", "What changed", &device_schema,
                                "device,changed,before.ops_s,after.ops_s,before.kib_s,after.kib_s,"
                                "before.op_ms,after.op_ms",
                                .table.count = 0};
    if (before == NULL) {
        buf_add_text(&section->remarks, "The other period has no samples of this host.\n");
        return;
    }
    buf_printf(&section->remarks, "\"Was\" is %s to %s.\n",
               timestamp_plain(before->timeline.first).text,
               timestamp_plain(before->timeline.last).text);
    for (size_t i = 0; i < after->devices.count; i++)
        compare_device(section, before, after, name_map_at(&after->devices, i));
}

/* Over all its threads, so it can pass 100. */
static double wait_pct_of(const struct summary *summary, const char *program,
                          const char **waits_for)
{
    const struct program_account *account = accounts_find(&summary->accounts, program);
    const struct wait_total *longest = account != NULL ? account_longest_wait(account) : NULL;
    *waits_for = longest != NULL ? wait_class_words[longest->kind] : NULL;
    if (summary->accounts.by_program.count == 0)
        return UNKNOWN;
    return account != NULL ? 100 * ratio(account_storage_s(account), summary->seconds) : 0;
}

void comparison_fill_waits(struct section *section, const struct summary *before,
                           const struct summary *after)
{
    const struct summary *const periods[] = {after, before};
    struct name_map listed = NAME_MAP_OF(char, NULL);
    *section = (struct section){
        "compared_waits", "Waits for storage, as a share of one thread's time", &waits_schema,
        "program,before.wait_pct,after.wait_pct,before.waits_for,after.waits_for",
        .table.count = 0};
    for (size_t p = 0; p < COUNT_OF(periods); p++) {
        const struct program_account *ranked[MOST_PROGRAMS];
        const size_t count = accounts_rank(&periods[p]->accounts, ranked, MOST_PROGRAMS);
        for (size_t i = 0; i < count && account_storage_s(ranked[i]) > 0; i++) {
            struct waits_row row = {.program = arena_keep(&section->kept, ranked[i]->program)};
            bool is_new = false;
            name_map_obtain(&listed, row.program, &is_new);
            row.before.wait_pct = wait_pct_of(before, row.program, &row.before.waits_for);
            row.after.wait_pct = wait_pct_of(after, row.program, &row.after.waits_for);
            if (is_new)
                section_add_row(section, &row, sizeof row);
        }
    }
    name_map_clear(&listed);
}
