#include <stdlib.h>

#include "model/programs.h"
#include "util/random.h"
#include "util/text.h"

enum { MOST_PROGRAMS = 4096, SEEN_BITS = 1 << 22 };

#define FIELD(field, how, unit, title) \
    { \
        COLUMN_FIELD(struct program_total, field, how, unit, title, 6, 0, "") \
    }

static const struct column columns[] = {
    FIELD(command, STORE_CHARS, UNIT_TEXT, "Program"),
    FIELD(pid, STORE_NUMBER, UNIT_ID, "PID"),
    FIELD(parent, STORE_CHARS, UNIT_TEXT, "Parent"),
    FIELD(processes, STORE_NUMBER, UNIT_COUNT, "min procs"),
    FIELD(read_bytes, STORE_NUMBER, UNIT_BYTES, "read"),
    FIELD(write_bytes, STORE_NUMBER, UNIT_BYTES, "written"),
    FIELD(waited_s, STORE_NUMBER, UNIT_MEAN, "waited s"),
};

const struct schema program_schema = {COLUMNS_OF(columns)};

struct program {
    struct program_total total;
    double cancelled_bytes;
    bool parents_differ;
    double distinct; /* processes that had a row of their own */
    int64_t sample_ns, waited_ns;
    double new_in_sample;
};

static bool is_new_process(struct program_totals *totals, const struct process_row *process)
{
    if (totals->seen == NULL)
        totals->seen = memory_new(SEEN_BITS / 8, 1);
    uint64_t state = (uint64_t)text_hash(process_program(process)) << 32 |
                     (uint32_t)min_known(process->pid, UINT32_MAX);
    const uint64_t bit = random_next(&state) % SEEN_BITS;
    const bool seen = (totals->seen[bit / 8] >> bit % 8 & 1) != 0;
    totals->seen[bit / 8] |= (uint8_t)(1U << bit % 8);
    return !seen;
}

/* Those that were added up in one row may have been counted in another sample, but not in this. */
static void count_processes(struct program_totals *totals, struct program *program,
                            const struct process_row *process)
{
    if (program->sample_ns != process->time.ns)
        program->new_in_sample = 0;
    program->sample_ns = process->time.ns;
    if (!known(process->pid)) {
        program->new_in_sample += or_zero(process->count);
    } else if (is_new_process(totals, process)) {
        program->distinct++;
        program->new_in_sample++;
    }
    program->total.processes =
        max_known(program->total.processes, max_known(program->distinct, program->new_in_sample));
}

/* A traced process has none in the sample in which it ends. */
static void note_parent(struct program *program, const struct process_row *process)
{
    char *kept = program->total.parent;
    const char *parent = text_or(process->parent, "");
    if (program->parents_differ || (parent[0] == '\0' && known(program->total.pid)))
        return;
    const bool is_first = kept[0] == '\0' && known(program->total.pid);
    program->parents_differ =
        !is_first && strncmp(kept, parent, sizeof program->total.parent - 1) != 0;
    text_copy(kept, sizeof program->total.parent, program->parents_differ ? "" : parent);
}

void program_totals_take(struct program_totals *totals, const struct process_row *process)
{
    const char *command = process_program(process);
    const double seconds = or_zero(process->interval_s);
    bool added = false;
    const bool moved =
        process->read_kib_s > 0 || process->write_kib_s > 0 || process->cancelled_kib_s > 0;
    /* dmon's own question waits at every dead server, and is no one's trouble. */
    if (!moved && (process->waiting_on == NULL || process->own))
        return;
    totals->by_command.record_size = sizeof(struct program);
    if (totals->by_command.count >= MOST_PROGRAMS &&
        name_map_find(&totals->by_command, command) == NULL)
        command = REST_NAME;
    struct program *program = name_map_obtain(&totals->by_command, command, &added);
    struct program_total *total = &program->total;
    if (added) {
        *total = (struct program_total){.pid = process->pid,
                                        .processes = UNKNOWN,
                                        .read_bytes = UNKNOWN,
                                        .write_bytes = UNKNOWN};
        text_copy(total->command, sizeof total->command, command);
    }
    if (total->pid != process->pid)
        total->pid = UNKNOWN;
    total->read_bytes = add_known(total->read_bytes, process->read_kib_s * 1024 * seconds);
    total->write_bytes = add_known(total->write_bytes, process->write_kib_s * 1024 * seconds);
    program->cancelled_bytes += or_zero(process->cancelled_kib_s) * 1024 * seconds;
    if (process->waiting_on != NULL && program->waited_ns != process->time.ns) {
        total->waited_s += seconds;
        program->waited_ns = process->time.ns;
    }
    note_parent(program, process);
    if (totals->counts_processes)
        count_processes(totals, program, process);
}

static int busier_first(const void *left, const void *right)
{
    const struct program_total *a = left;
    const struct program_total *b = right;
    const double difference =
        or_zero(b->read_bytes + b->write_bytes) - or_zero(a->read_bytes + a->write_bytes);
    if (difference != 0)
        return difference > 0 ? 1 : -1;
    if (a->waited_s != b->waited_s)
        return b->waited_s > a->waited_s ? 1 : -1;
    return strcmp(a->command, b->command);
}

size_t program_totals_rank(const struct program_totals *totals, struct program_total *busiest,
                           size_t most, struct program_total *rest)
{
    const size_t count = totals->by_command.count;
    struct program_total *all = memory_new(count, sizeof *all);
    struct program_total others = {REST_NAME, "", UNKNOWN, UNKNOWN, 0, 0, UNKNOWN};
    size_t ranked = 0;
    for (size_t i = 0; i < count; i++) {
        const struct program *program = name_map_at(&totals->by_command, i);
        const double kept_bytes = rounded(program->total.write_bytes - program->cancelled_bytes);
        all[i] = program->total;
        all[i].read_bytes = rounded(all[i].read_bytes);
        all[i].write_bytes = kept_bytes < 0 ? 0 : kept_bytes; /* it may delete what others wrote */
    }
    qsort(all, count, sizeof *all, busier_first);
    for (size_t i = 0; i < count; i++) {
        const bool did_nothing =
            all[i].read_bytes + all[i].write_bytes == 0 && all[i].waited_s == 0;
        if (ranked < most && !did_nothing && !text_equal(all[i].command, REST_NAME)) {
            busiest[ranked++] = all[i];
            continue;
        }
        others.read_bytes += or_zero(all[i].read_bytes);
        others.write_bytes += or_zero(all[i].write_bytes);
    }
    if (rest != NULL)
        *rest = others;
    free(all);
    return ranked;
}

void program_totals_free(struct program_totals *totals)
{
    name_map_clear(&totals->by_command);
    free(totals->seen);
    totals->seen = NULL;
}
