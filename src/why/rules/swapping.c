/* The disk's load is paging. The kernel counts that for the whole machine, so the device is the one
 * whose reads and writes account for it. */
#include "why/rules/rule.h"

enum { IN_KIB_S, OUT_KIB_S, SHARE_PCT, PRESSURE_PCT };

#define LEAST_SHARE 0.5
#define LEAST_PRESSURE_PCT 5.0
#define LEAST_SECONDS 2.4

static double share_of_paging(const struct disk_row *row, const struct host_figures *machine)
{
    const double read = or_zero(row->op[OP_READ].kib_s);
    const double written = or_zero(row->op[OP_WRITE].kib_s);
    const double paged =
        min_known(read, machine->swap_in_kib_s) + min_known(written, machine->swap_out_kib_s);
    const bool could_hold_it =
        paged >= LEAST_SHARE * (machine->swap_in_kib_s + machine->swap_out_kib_s);
    return could_hold_it ? or_zero(ratio(paged, read + written)) : 0;
}

static void look(struct rule_context *context, const struct frame *frame)
{
    const struct disk_row *total = frame_total(frame);
    if (total == NULL || !(total->machine.swap_in_kib_s + total->machine.swap_out_kib_s > 0))
        return;
    const struct host_figures *machine = &total->machine;
    const struct disk_list rows = rule_rows(context);
    const struct disk_row *best = NULL;
    double best_share = LEAST_SHARE;
    for (size_t i = 0; i < rows.count; i++) {
        const double share = share_of_paging(rows.rows[i], machine);
        if (share > best_share && frame_parents(frame, rows.rows[i]).count == 0) {
            best = rows.rows[i];
            best_share = share;
        }
    }
    /* Paging to compressed memory is no disk's load. */
    if (best == NULL || best->type == TYPE_RAM)
        return;
    if (row_is_in_use(best) || machine->pressure_some_pct >= LEAST_PRESSURE_PCT)
        rule_report(context,
                    &(struct match){best, true,
                                    .figures = {machine->swap_in_kib_s, machine->swap_out_kib_s,
                                                100 * best_share, machine->pressure_some_pct}});
}

static bool is_confirmed(const struct episode *episode)
{
    return episode->matched_s >= LEAST_SECONDS;
}

static double suspect_pager(const struct user_total *program)
{
    return program->is_kernel ? 0 : suspect_mover(program) + program->fault_s;
}

static void describe(const struct subject *subject, struct draft *draft)
{
    const double *mean = subject->means;
    draft_say(draft, "Paging was %.0f%% of the load on %s for %s, at %s in and %s out",
              mean[SHARE_PCT], subject->place, say_seconds(subject->length_s).text,
              say_speed(mean[IN_KIB_S]).text, say_speed(mean[OUT_KIB_S]).text);
    if (known(mean[PRESSURE_PCT]))
        draft_say(draft, ", and tasks waited %.0f%% of the time", mean[PRESSURE_PCT]);
    draft_advise(draft,
                 "make the programs use less memory, add some, or raise their cgroup's limit");
}

const struct rule rule_swapping = {.pause_s = 5,
                                   .explains = KIND(thrashing) | KIND(amplification) |
                                               KIND(writeback) | SLOWNESS,
                                   .look = look,
                                   .is_confirmed = is_confirmed,
                                   .describe = describe,
                                   .suspicion = suspect_pager};
