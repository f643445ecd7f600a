#include "model/tables/waits.h"

#include <stdlib.h>

#include "model/row_sum.h"
#include "util/number.h"
#include "util/text.h"

#define WORD(name, word, is_storage, phrase) word,
#define PHRASE(name, word, is_storage, phrase) phrase,
#define IS_STORAGE(name, word, is_storage, phrase) is_storage,

const char *const wait_class_words[] = {EACH_WAIT_CLASS(WORD) NULL};
const char *const wait_class_phrases[] = {EACH_WAIT_CLASS(PHRASE)};

const char *words_for_wait(enum wait_class kind)
{
    static const char *const words[WAIT_CLASSES] = {[WAIT_READ] = "reads",
                                                    [WAIT_WRITE] = "writes",
                                                    [WAIT_PAGE_FAULT] = "mapped pages",
                                                    [WAIT_SWAP] = "swapped pages",
                                                    [WAIT_SYNC] = "syncs",
                                                    [WAIT_METADATA] = "directories and inodes",
                                                    [WAIT_LOCK] = "the lock",
                                                    [WAIT_DIRTY_LIMIT] = "dirty data to be written",
                                                    [WAIT_REQUEST_QUEUE] = "a place in the queue"};
    return words[kind] != NULL ? words[kind] : wait_class_phrases[kind];
}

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
    {WAIT(followed, STORE_FLAG, UNIT_FLAG, "Run", 3, 9, "It is of the family that run or why was asked about"), .hidden = true},
};
// clang-format on

static void condense(const struct table *waits, struct frame *kept)
{
    waits_condense(
        waits, (struct wait_limits){.processes = 6, .names = 16, .files = 2, .least_threads = 0.02},
        kept);
}

const struct schema wait_schema = {COLUMNS_OF(columns), .name = "waits",
                                   .trimming.condense = condense,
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

static void fold(const struct wait_row *row, struct name_map *places, struct buf *key,
                 struct frame *out)
{
    key->length = 0;
    buf_printf(key, "%.0f %d%d%d%d %d %s/%s/%s/%s", row->pid, row->blocked, row->kernel_thread,
               row->own, row->followed, (int)row->kind, text_or(row->command, ""),
               text_or(row->device, ""), text_or(row->waits_for, ""), text_or(row->file, ""));
    row_fold(out, &wait_schema, places, buf_text(key), row);
}

void waits_condense(const struct table *waits, struct wait_limits limits, struct frame *out)
{
    const struct wait_row *rows = waits->rows;
    struct name_map places = {0};
    struct name_map names = {0};
    struct buf key = {0};
    size_t processes = 0;
    size_t files = 0;
    for (size_t i = 0; i < waits->count; i++) {
        struct wait_row row = rows[i];
        if (i == 0 || row.pid != rows[i - 1].pid) {
            processes++;
            files = 0;
        }
        if (processes > limits.processes) {
            const char *name = text_or(row.command, "");
            if (names.count < limits.names)
                name_map_obtain(&names, name, NULL);
            row.pid = UNKNOWN;
            row.command = name_map_find(&names, name) != NULL ? name : REST_NAME;
        }
        files += row.file != NULL;
        if (files > limits.files || row.threads < limits.least_threads)
            row.file = NULL;
        fold(&row, &places, &key, out);
    }
    waits_sort(frame_open_table(out, &wait_schema));
    name_map_clear(&places);
    name_map_clear(&names);
    buf_free(&key);
}
