#include "model/tables/waits.h"

#include <stdlib.h>

#include "util/name_map.h"
#include "util/number.h"
#include "util/text.h"

#define WORD(name, word, is_storage, phrase) word,
#define PHRASE(name, word, is_storage, phrase) phrase,
#define IS_STORAGE(name, word, is_storage, phrase) is_storage,

const char *const wait_class_words[] = {EACH_WAIT_CLASS(WORD) NULL};
const char *const wait_class_phrases[] = {EACH_WAIT_CLASS(PHRASE)};

bool wait_is_storage(enum wait_class kind)
{
    static const bool is_storage[] = {EACH_WAIT_CLASS(IS_STORAGE)};
    return is_storage[kind];
}

#define WAIT(field, ...) COLUMN_FIELD(struct wait_row, field, __VA_ARGS__)

// clang-format off
static const struct column columns[] = {
    {TIME_COLUMN(struct wait_row)},
    {INTERVAL_COLUMN(struct wait_row)},
    {WAIT(pid, STORE_NUMBER, UNIT_ID, "PID", 7, 2, "Process id")},
    {WAIT(command, STORE_POINTER, UNIT_TEXT, "Command", 7, 0, "Its name")},
    {.key = "class", .title = "Class", .help = "What the time went to", .unit = UNIT_TEXT, .width = 13,
     .storage = STORE_WORD, .offset = offsetof(struct wait_row, kind), .words = wait_class_words},
    {WAIT(device, STORE_POINTER, UNIT_TEXT, "Device", 6, 1, "The device that it waited for")},
    {WAIT(file, STORE_POINTER, UNIT_TEXT, "File", 12, 3, "The file that it waited for")},
    {WAIT(waits_for, STORE_POINTER, UNIT_TEXT, "Waits for", 9, 2, "Who held the lock, as NAME[PID]")},
    {WAIT(threads, STORE_NUMBER, UNIT_MEAN, "Threads", 7, 0, "How many threads were in that state, on average"), .adds_up = true},
    {WAIT(waits_s, STORE_NUMBER, UNIT_RATE, "waits/s", 7, 4, "Such waits that ended; for sync, the calls"), .adds_up = true},
    {WAIT(exact, STORE_FLAG, UNIT_FLAG, "Exact", 5, 8, "It was timed, and not sampled")},
    {WAIT(waits_for_command, STORE_POINTER, UNIT_TEXT, "Holder", 7, 9, "The holder's name"), .hidden = true},
    {WAIT(waits_for_pid, STORE_NUMBER, UNIT_ID, "Holder", 7, 9, "The holder's id"), .hidden = true},
    {WAIT(blocked, STORE_FLAG, UNIT_FLAG, "Blocked", 7, 9, "No signal ends this unknown sleep"), .hidden = true},
    {WAIT(kernel_thread, STORE_FLAG, UNIT_FLAG, "Kernel", 6, 9, "It is a thread of the kernel"), .hidden = true},
    {WAIT(own, STORE_FLAG, UNIT_FLAG, "Own", 3, 9, "It is dmon's"), .hidden = true},
};
// clang-format on

const struct schema wait_schema = {COLUMNS_OF(columns), .name = "waits",
                                   .row_size = sizeof(struct wait_row)};

struct weight {
    double storage, cpu;
};

static struct weight *weight_of(struct name_map *weights, const struct wait_row *row)
{
    const struct phrase id = say_id(row->pid);
    return name_map_obtain(weights, known(row->pid) ? id.text : text_or(row->command, ""), NULL);
}

struct ranked_row {
    const struct weight *process;
    struct wait_row row;
};

static int heavier_first(const void *left, const void *right)
{
    const struct ranked_row *a = left;
    const struct ranked_row *b = right;
    const double processes[][2] = {{a->process->storage, b->process->storage},
                                   {a->process->cpu, b->process->cpu},
                                   {or_zero(b->row.pid), or_zero(a->row.pid)}};
    const double rows[][2] = {{a->row.threads, b->row.threads}, {b->row.kind, a->row.kind}};
    int order = larger_first(processes, COUNT_OF(processes));
    if (order == 0)
        order = strcmp(text_or(a->row.command, ""), text_or(b->row.command, ""));
    if (order == 0)
        order = larger_first(rows, COUNT_OF(rows));
    return order != 0 ? order : strcmp(text_or(a->row.file, ""), text_or(b->row.file, ""));
}

void waits_sort(struct table *waits)
{
    struct wait_row *rows = waits->rows;
    struct name_map weights = NAME_MAP_OF(struct weight, NULL);
    struct ranked_row *ranked = memory_new(waits->count, sizeof *ranked);
    for (size_t i = 0; i < waits->count; i++) {
        struct weight *weight = weight_of(&weights, &rows[i]);
        if (wait_is_storage(rows[i].kind) || rows[i].blocked)
            weight->storage += or_zero(rows[i].threads);
        else if (rows[i].kind == WAIT_CPU)
            weight->cpu += or_zero(rows[i].threads);
        ranked[i] = (struct ranked_row){weight, rows[i]};
    }
    qsort(ranked, waits->count, sizeof *ranked, heavier_first);
    for (size_t i = 0; i < waits->count; i++)
        rows[i] = ranked[i].row;
    free(ranked);
    name_map_clear(&weights);
}
