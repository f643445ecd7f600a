#include "collect/process/totals.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "model/row_sum.h"
#include "util/text.h"

enum { MOST_ENDED = 64, MOST_PROGRAMS = 64 };
/* By default the kernel writes dirty data out within 35 seconds. */
#define LONGEST_DIRTY_S 60.0
/* Less is a trickle that explains no load. */
#define LEAST_OWED_KIB_S 64.0

struct total {
    struct process_row idle; /* who it is, with its totals and no rates */
    struct buf texts;
    int64_t counted_ns; /* the frame whose rates it last took */
    double unwritten_kib, dirtied_kib;
    bool listed; /* in the table in hand */
};

struct join {
    struct process_totals *totals;
    const struct schema *schema;
    struct frame *frame;
};

static void release_total(void *record)
{
    buf_free(&((struct total *)record)->texts);
}

static bool has_ended(const struct process_row *row)
{
    const double id = process_id(row);
    return id > 0 && kill((pid_t)id, 0) != 0 && errno == ESRCH;
}

static void set_row(const struct join *join, struct total *total, struct process_row row)
{
    struct buf texts = {0}; /* some of the row's may be the total's own */
    row_keep_texts(join->schema, &row, &texts);
    buf_free(&total->texts);
    total->texts = texts;
    total->idle = row;
}

static void add_to_program(const struct join *join, const struct process_row *ended)
{
    struct name_map *programs = &join->totals->by_program;
    struct process_row row = *ended;
    char key[1024];
    bool added = false;
    text_format(key, sizeof key, "%s\n%s\n%s\n%s", text_or(row.command, ""), text_or(row.user, ""),
                text_or(row.device, ""), text_or(row.cgroup, ""));
    if (programs->count >= MOST_PROGRAMS && name_map_find(programs, key) == NULL) {
        text_copy(key, sizeof key, REST_NAME);
        row.command = REST_NAME;
    }
    struct total *program = name_map_obtain(programs, key, &added);
    row.pid = row.tid = row.idle_s = UNKNOWN;
    row.count = 1 + (added ? 0 : program->idle.count);
    if (!added)
        row_join(join->schema, &row, &program->idle);
    set_row(join, program, row);
}

static struct process_row as_idle(const struct process_row *active)
{
    struct process_row row = *active;
    row.read_kib_s = row.write_kib_s = row.cancelled_kib_s = row.owed_kib_s = 0;
    row.writeback_kib_s *= 0; /* unknown stays so */
    row.ops_s *= 0;
    row.syncs_s *= 0;
    row.app_read_kib_s = row.app_write_kib_s = row.op_ms = row.wait_pct = UNKNOWN;
    row.waiting_on = NULL;
    row.idle = true;
    return row;
}

static bool uses_storage(const struct process_row *row)
{
    return row->read_kib_s > 0 || row->write_kib_s > 0 || row->writeback_kib_s > 0 ||
           row->ops_s > 0;
}

/* Writeback can come long after its process was last described, or has ended. */
static void lend_description(const struct join *join, const struct total *total,
                             struct process_row *row)
{
    if (row->user != NULL || total->idle.user == NULL)
        return;
    row->ppid = total->idle.ppid;
    row->command = total->idle.command; /* the dirtier's name is from before any exec since */
    row->user = total->idle.user;
    row->parent = total->idle.parent;
    row->cmdline = total->idle.cmdline;
    row->parent_cmdline = total->idle.parent_cmdline;
    row->cgroup = total->idle.cgroup;
    row_copy_texts(join->schema, row, &join->frame->texts);
}

/* NULL for a process that has never used storage. */
static struct total *total_of(const struct join *join, const struct process_row *row)
{
    char key[NUMBER_TEXT_MAX + DEVICE_NAME_MAX];
    bool added = false;
    const char *device = row->traced ? text_or(row->device, "") : "";
    text_format(key, sizeof key, "%.0f %s", process_id(row), device);
    if (!uses_storage(row) && name_map_find(&join->totals->by_process, key) == NULL)
        return NULL;
    struct total *total = name_map_obtain(&join->totals->by_process, key, &added);
    const bool is_successor = total->idle.ended && !row->ended;
    if (is_successor)
        add_to_program(join, &total->idle);
    if (added || is_successor)
        *total = (struct total){.idle.ppid = UNKNOWN, .texts = total->texts};
    return total;
}

static void take_row(const struct join *join, struct process_row *row, bool is_fresh)
{
    row->ended = has_ended(row);
    row->read_bytes = row->write_bytes = known(row->read_kib_s) ? 0 : UNKNOWN;
    struct total *total = total_of(join, row);
    if (total == NULL)
        return;
    lend_description(join, total, row);
    row->read_bytes = total->idle.read_bytes;
    row->write_bytes = total->idle.write_bytes;
    row->idle_s = uses_storage(row) ? 0 : total->idle.idle_s;
    /* A late scan brings new rates, but the traced ones a second time. */
    if (is_fresh && !(row->traced && total->counted_ns == join->frame->time.ns)) {
        row->read_bytes += rounded(or_zero(row->read_kib_s * row->interval_s) * 1024);
        row->write_bytes += rounded(or_zero(row->write_kib_s * row->interval_s) * 1024);
        total->dirtied_kib +=
            row->traced ? 0 : or_zero((row->write_kib_s - row->cancelled_kib_s) * row->interval_s);
    }
    total->counted_ns = join->frame->time.ns;
    total->listed = true;
    set_row(join, total, as_idle(row));
}

static bool is_being_written(const struct frame *frame, const char *devices)
{
    char name[DEVICE_NAME_MAX];
    bool written = text_empty(devices);
    while (!written && text_next_word(&devices, ' ', name, sizeof name)) {
        const struct disk_row *disk = frame_find(frame, name);
        written = disk != NULL && (disk->op[OP_WRITE].per_s > 0 || disk->queue > 0);
    }
    return written;
}

/* Without tracing nothing says whose data the kernel writes. So the machine's writeback is shared
 * among those that made data dirty, which is good enough to order them and is never shown. */
static void share_writeback(const struct join *join, const struct host_figures *machine)
{
    const struct name_map *all = &join->totals->by_process;
    const double seconds = or_zero(join->frame->interval_s);
    const double written_kib = or_zero(machine->written_kib_s) * seconds;
    double dirtied_kib = 0;
    for (size_t i = 0; i < all->count; i++)
        dirtied_kib += max_known(0, ((const struct total *)name_map_at(all, i))->dirtied_kib);
    /* Direct writes are charged alike, and make nothing dirty. */
    const double buffered =
        min_known(1, ratio(or_zero(machine->dirtied_kib_s) * seconds, dirtied_kib));
    const double pending_kib = or_zero(machine->dirty_kib + machine->writeback_kib) + written_kib;
    for (size_t i = 0; i < all->count; i++) {
        struct total *total = name_map_at(all, i);
        const double unwritten_kib =
            total->unwritten_kib + total->dirtied_kib * (total->dirtied_kib > 0 ? buffered : 1);
        total->unwritten_kib =
            total->idle.idle_s > LONGEST_DIRTY_S ? 0 : CLAMP(unwritten_kib, 0, pending_kib);
        total->dirtied_kib = total->idle.owed_kib_s = 0;
        if (total->unwritten_kib == 0 || !is_being_written(join->frame, total->idle.device))
            continue;
        const double share = total->unwritten_kib / pending_kib;
        /* On a slow disk, data can be under way for seconds before any of it counts as written. */
        const double owed_kib = share * max_known(written_kib, machine->writeback_kib);
        total->unwritten_kib -= share * written_kib;
        if (owed_kib >= LEAST_OWED_KIB_S * seconds)
            total->idle.owed_kib_s = ratio(owed_kib, seconds);
    }
}

static void pass_time(const struct join *join)
{
    const struct name_map *all = &join->totals->by_process;
    const struct disk_row *machine = frame_total(join->frame);
    for (size_t i = 0; i < all->count; i++) {
        struct total *total = name_map_at(all, i);
        total->idle.idle_s += or_zero(join->frame->interval_s);
        if (!total->listed && !total->idle.ended)
            total->idle.ended = has_ended(&total->idle);
    }
    if (machine != NULL)
        share_writeback(join, &machine->machine);
}

static double worth_of(const struct total *total)
{
    return (total->idle.read_bytes + total->idle.write_bytes) / (10 + total->idle.idle_s);
}

static int worthier_first(const void *left, const void *right)
{
    const double a = worth_of(*(const struct total *const *)left);
    const double b = worth_of(*(const struct total *const *)right);
    return (a < b) - (a > b);
}

/* Of those that have ended, the large and the recent keep their own rows. */
static void forget_some_ended(const struct join *join)
{
    struct name_map *all = &join->totals->by_process;
    const struct total **ended = memory_new(all->count, sizeof(void *));
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++) {
        const struct total *total = name_map_at(all, i);
        if (total->idle.ended && !total->listed)
            ended[count++] = total;
        else
            name_map_obtain(all, name_map_name(total), NULL);
    }
    qsort(ended, count, sizeof(void *), worthier_first);
    for (size_t i = 0; i < count; i++)
        if (i < MOST_ENDED)
            name_map_obtain(all, name_map_name(ended[i]), NULL);
        else
            add_to_program(join, &ended[i]->idle);
    free(ended);
    name_map_sweep(all);
}

static void add_idle_row(const struct join *join, const struct total *total)
{
    struct process_row *row = frame_add_row(join->frame, join->schema);
    const struct row_stamp stamp = {row->time, row->interval_s};
    *row = total->idle;
    memcpy(row, &stamp, sizeof stamp);
    row_copy_texts(join->schema, row, &join->frame->texts);
    row->idle = !(row->owed_kib_s > 0);
    if (row->ended)
        row->app_read_kib_s = row->app_write_kib_s = 0;
}

/* A total that has no row of its own goes into its process's, as when tracing has been switched
 * on or off, or has seen nothing of it in this interval. */
static void list_total(const struct join *join, const struct total *total,
                       const struct name_map *places)
{
    const struct phrase id = say_id(process_id(&total->idle));
    const size_t *place =
        total->idle.ended && !total->listed ? NULL : name_map_find(places, id.text);
    struct process_row *row =
        place != NULL ? table_row(frame_table(join->frame, join->schema), *place) : NULL;
    if (row != NULL && row->traced && total->idle.traced) /* it is another device's */
        row = NULL;
    if (total->listed && row != NULL && total->idle.owed_kib_s > 0) {
        row->owed_kib_s = total->idle.owed_kib_s;
        row->idle = false;
    } else if (!total->listed && row != NULL) {
        row->read_bytes = add_known(row->read_bytes, total->idle.read_bytes);
        row->write_bytes = add_known(row->write_bytes, total->idle.write_bytes);
        row->idle_s = min_known(row->idle_s, total->idle.idle_s);
    } else if (!total->listed) {
        add_idle_row(join, total);
    }
}

static void list_totals(const struct join *join)
{
    const struct process_totals *totals = join->totals;
    const struct table *table = frame_table(join->frame, join->schema);
    struct name_map places = NAME_MAP_OF(size_t, NULL);
    for (size_t i = 0; i < table->count; i++) {
        const struct process_row *row = table_row(table, i);
        const struct phrase id = say_id(process_id(row));
        *(size_t *)name_map_obtain(&places, id.text, NULL) = i;
    }
    for (size_t i = 0; i < totals->by_process.count; i++)
        list_total(join, name_map_at(&totals->by_process, i), &places);
    for (size_t i = 0; i < totals->by_program.count; i++)
        add_idle_row(join, name_map_at(&totals->by_program, i));
    name_map_clear(&places);
}

void process_totals_join(struct process_totals *totals, const struct schema *schema,
                         struct frame *frame)
{
    const struct join join = {totals, schema, frame};
    struct table *table = frame_open_table(frame, schema);
    if (!totals->has_begun) {
        totals->by_process = totals->by_program = NAME_MAP_OF(struct total, release_total);
        totals->since = frame->time;
        totals->has_begun = true;
    }
    table->state.totals_since = totals->since;
    for (size_t i = 0; i < totals->by_process.count; i++)
        ((struct total *)name_map_at(&totals->by_process, i))->listed = false;
    for (size_t i = 0; i < table->count; i++)
        take_row(&join, table_row(table, i), table->state.fresh);
    if (totals->shared_ns != frame->time.ns)
        pass_time(&join);
    totals->shared_ns = frame->time.ns;
    forget_some_ended(&join);
    list_totals(&join);
}

void process_totals_free(struct process_totals *totals)
{
    name_map_clear(&totals->by_process);
    name_map_clear(&totals->by_program);
}
