#include "collect/process/attribution.h"

#include <stdlib.h>
#include <unistd.h>

#include "collect/process/totals.h"
#include "model/row_sum.h"
#include "util/text.h"

struct attribution {
    struct process_totals totals;
    struct name_map user_names; /* by uid */
    struct frame folded;        /* the traced threads, as rows of the table */
};

struct user_name {
    char text[64];
};

/* The scan adds a row without a command for each traced user, since looking one up can block. */
static void take_user_names(struct attribution *attribution, struct table *table)
{
    struct process_row *rows = table->rows;
    size_t kept = 0;
    attribution->user_names.record_size = sizeof(struct user_name);
    for (size_t i = 0; i < table->count; i++) {
        if (known(rows[i].pid)) {
            rows[kept++] = rows[i];
            continue;
        }
        struct user_name *name =
            name_map_obtain(&attribution->user_names, say_id(rows[i].uid).text, NULL);
        text_copy(name->text, sizeof name->text, text_or(rows[i].user, ""));
    }
    table->count = kept;
}

static const char *name_user(const struct attribution *attribution, double uid, struct frame *frame)
{
    const struct user_name *name = name_map_find(&attribution->user_names, say_id(uid).text);
    return known(uid) ? arena_keep(&frame->texts, name != NULL ? name->text : say_id(uid).text)
                      : NULL;
}

static int by_id(const void *left, const void *right)
{
    const double a = or_zero(process_id(left));
    const double b = or_zero(process_id(right));
    return (a > b) - (a < b);
}

static int by_writes(const void *left, const void *right)
{
    const struct process_row *a = left;
    const struct process_row *b = right;
    if (a->write_kib_s != b->write_kib_s)
        return a->write_kib_s > b->write_kib_s ? -1 : 1;
    return (a->read_kib_s < b->read_kib_s) - (a->read_kib_s > b->read_kib_s);
}

static const struct table *fold_threads(struct attribution *attribution, const struct table *traced,
                                        const struct schema *schema)
{
    struct name_map places = {0};
    char key[2 * NUMBER_TEXT_MAX + DEVICE_NAME_MAX];
    frame_reset(&attribution->folded);
    for (size_t i = 0; i < traced->count; i++) {
        struct process_row row = *(const struct process_row *)table_row(traced, i);
        if (schema != &thread_schema)
            row.tid = UNKNOWN;
        text_format(key, sizeof key, "%.0f %s", process_id(&row), text_or(row.device, ""));
        struct process_row *sum = row_fold(&attribution->folded, schema, &places, key, &row);
        sum->command = text_or(sum->command, row.command); /* they differ across an exec */
    }
    name_map_clear(&places);
    struct table *folded = frame_open_table(&attribution->folded, schema);
    /* So that cancelled writes go to the device on which the process wrote most. */
    if (folded->count > 1)
        qsort(folded->rows, folded->count, sizeof(struct process_row), by_writes);
    return folded;
}

/* If a process has run exec between its I/O and the scan, only tracing names the program that did
 * the I/O. Threads and the kernel's workers have names that only the scan knows. */
static bool is_of_another_program(const struct process_row *scanned, const struct process_row *row)
{
    const bool is_comparable = known(row->ppid) && !known(row->tid) && !scanned->kernel_thread;
    return is_comparable && !text_equal(text_or(scanned->command, ""), text_or(row->command, ""));
}

static void take_scanned(struct process_row *row, const struct process_row *scanned)
{
    row->in_waits = scanned->in_waits;
    row->waiting_on = scanned->waiting_on;
    row->waiting_device = scanned->waiting_device;
    row->wait_pct = scanned->wait_pct;
    row->started_by = scanned->started_by;
    if (is_of_another_program(scanned, row))
        return;
    row->command = scanned->command;
    row->user = text_or(scanned->user, row->user);
    row->ppid = scanned->ppid;
    row->kernel_thread = scanned->kernel_thread;
    row->cmdline = text_or(scanned->cmdline, row->cmdline);
    row->parent = text_or(scanned->parent, row->parent);
    row->parent_cmdline = text_or(scanned->parent_cmdline, row->parent_cmdline);
    row->cgroup = text_or(scanned->cgroup, row->cgroup);
}

/* The first `scanned_count` rows are in the order of their ids. */
static void add_traced(struct frame *frame, const struct table *table, size_t scanned_count,
                       struct process_row row)
{
    struct process_row *scanned =
        scanned_count > 0 ? bsearch(&row, table->rows, scanned_count, sizeof row, by_id) : NULL;
    if (scanned != NULL)
        take_scanned(&row, scanned);
    if (scanned == NULL || scanned->traced) {
        *(struct process_row *)frame_add_row(frame, table->schema) = row;
        return;
    }
    /* The first traced row replaces the scanned one, and gets the figures that only /proc has. */
    row.app_read_kib_s = scanned->app_read_kib_s;
    row.app_write_kib_s = scanned->app_write_kib_s;
    row.cancelled_kib_s = scanned->cancelled_kib_s;
    *scanned = row;
}

static void forget_scanned_figures(struct table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        struct process_row *row = table_row(table, i);
        row->read_kib_s = row->write_kib_s = row->writeback_kib_s = 0;
        if (!table->state.fresh) /* they are of an earlier interval */
            row->app_read_kib_s = row->app_write_kib_s = row->cancelled_kib_s = row->wait_pct =
                UNKNOWN;
    }
}

static void join_traced(struct attribution *attribution, struct frame *frame, struct table *table)
{
    const struct table *traced =
        fold_threads(attribution, frame_table(frame, &traced_process_schema), table->schema);
    const size_t scanned_count = table->count;
    forget_scanned_figures(table);
    if (scanned_count > 1)
        qsort(table->rows, scanned_count, sizeof(struct process_row), by_id);
    for (size_t i = 0; i < traced->count; i++) {
        struct process_row row = *(const struct process_row *)table_row(traced, i);
        row.user = name_user(attribution, row.uid, frame);
        add_traced(frame, table, scanned_count, row);
    }
    table->state.fresh = true;
}

static void join(void **memory, const struct collect_request *request, struct frame *frame,
                 const struct schema *schema)
{
    if (*memory == NULL)
        *memory = memory_new(1, sizeof(struct attribution));
    struct attribution *attribution = *memory;
    struct table *table = frame_open_table(frame, schema);
    const pid_t own_pid = getpid();
    take_user_names(attribution, table);
    if (frame_table(frame, &traced_process_schema)->state.collected)
        join_traced(attribution, frame, table);
    for (size_t i = 0; i < table->count; i++) {
        struct process_row *row = table_row(table, i);
        row->own = process_is_own(row->pid, row->ppid, row->command, own_pid);
    }
    if ((request->needs & NEED_TOTALS) != 0)
        process_totals_join(&attribution->totals, schema, frame);
    processes_sort(table);
}

void attribution_join_processes(void **memory, const struct collect_request *request,
                                struct frame *frame)
{
    join(memory, request, frame, &process_schema);
}

void attribution_join_threads(void **memory, const struct collect_request *request,
                              struct frame *frame)
{
    join(memory, request, frame, &thread_schema);
}

void attribution_forget(void *memory)
{
    struct attribution *attribution = memory;
    process_totals_free(&attribution->totals);
    name_map_clear(&attribution->user_names);
    frame_free(&attribution->folded);
    free(attribution);
}
