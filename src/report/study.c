#include "report/study.h"

#include <stdlib.h>

#include "why/gather.h"
#include "why/pasted.h"
#include "why/slowness.h"

enum { MOST_PROGRAMS = 256, MOST_COMPARED_DEPTH = 1 << MODEL_DEPTHS };

struct study *study_new(double idle_s)
{
    struct study *study = memory_new(1, sizeof *study);
    study->programs.record_size = sizeof(double);
    study->load.seconds = idle_s;
    load_summary_take(&study->demand, (struct load_sample){idle_s, .flushes_s = UNKNOWN});
    return study;
}

/* A device that is never idle sets the pace, unless it was seen to serve many requests as quickly
 * as a few. */
static bool holds_back(const struct study *study, const struct disk_row *row)
{
    const struct load_shape shape = row_shape(row);
    const enum op op = shape.read_share >= 0.5 ? OP_READ : OP_WRITE;
    bool has_room = false;
    for (uint32_t fewer = 1; fewer <= shape.depth / 2 && fewer <= MOST_COMPARED_DEPTH; fewer *= 2)
        has_room |= model_ms_at(&study->model, op, shape.size_kib, fewer) >=
                    (1 - FAIR_SHARE) * row->op[op].ms;
    return row->state == STATE_STALLED || (row_busy_share(row) >= 1 - SMALL_SHARE && !has_room);
}

static struct load_sample sample_of_focus(const struct parties *parties, const struct focus *focus)
{
    struct activity sum = {.working = 0};
    for (size_t i = 0; i < parties->member_count; i++) {
        const struct member *member = &parties->members[i];
        if (focus_has(focus, parties->frame, member->pid, member->command))
            activity_add(&sum, &member->does);
    }
    return (struct load_sample){parties->row->interval_s,
                                sum.op[OP_READ].per_s,
                                sum.op[OP_WRITE].per_s,
                                sum.op[OP_READ].kib_s,
                                sum.op[OP_WRITE].kib_s,
                                known(parties->row->op[OP_FLUSH].per_s) ? sum.op[OP_FLUSH].per_s
                                                                        : UNKNOWN,
                                UNKNOWN};
}

void study_take(struct study *study, struct device_users *users, const struct disk_row *row,
                const struct focus *focus)
{
    static struct parties parties; /* kept, so that a sample allocates nothing */
    struct model_reading reading;
    struct load_sample sample = load_sample_of(row);
    struct disk_row to_judge;
    if (users->frame->printed_by != NULL) {
        to_judge = pasted_row_to_judge(row);
        row = &to_judge;
        sample.seconds = row->interval_s;
    }
    gather_parties(&parties, users, row, true);
    slowness_read(&study->model, &parties, &reading);
    study->held_s += holds_back(study, row) ? row->interval_s : 0;
    model_learn(&study->model, &parties, &reading);
    model_add_cells(&study->whole, &reading);
    load_add(&study->load, row);
    load_summary_take(&study->demand,
                      focus_narrows(focus) ? sample_of_focus(&parties, focus) : sample);
    for (size_t i = 0; i < parties.member_count; i++) {
        const struct member *member = &parties.members[i];
        if (member->command == NULL)
            continue;
        double *kib = study->programs.count < MOST_PROGRAMS
                          ? name_map_obtain(&study->programs, member->command, NULL)
                          : name_map_find(&study->programs, member->command);
        if (kib != NULL)
            *kib += activity_requests(&member->does).kib_s * row->interval_s;
    }
}

void study_free(struct study *study)
{
    if (study != NULL)
        name_map_clear(&study->programs);
    free(study);
}
