#include "why/ruled_out.h"

#include "model/tables/cgroups.h"
#include "util/text.h"
#include "why/kinds.h"

enum { MOST_UNSEEN = 12 };

void unseen_note(struct name_map *unseen, const char *text)
{
    if (!text_empty(text) && unseen->count < MOST_UNSEEN)
        name_map_obtain(unseen, text, NULL);
}

static void take_condition(struct coverage *seen, struct name_map *unseen,
                           const struct disk_row *row)
{
    char line[400];
    seen->sees_space |= known(row->space_used_pct);
    seen->sees_array |= row->type == TYPE_MD && row->health != NULL;
    seen->sees_devices = true;
    seen->misses_space |=
        row->mount != NULL && row->op[OP_WRITE].kib_s > 0 && !known(row->space_used_pct);
    seen->misses_errors |= row_hides_failures(row);
    if (row_is_uncounted(row)) {
        text_format(line, sizeof line,
                    "%s: its I/O, since the kernel counts none while queue/iostats is 0.",
                    row->device);
        unseen_note(unseen, line);
    }
    seen->misses_health |= row->unseen != NULL || row->stale != NULL;
    if (row_is_unwell(row) && seen->unwell[0] == '\0')
        text_format(seen->unwell, sizeof seen->unwell, "%s: %s", row->device,
                    text_or(row->health_detail, row->health));
    if (row->unseen != NULL) {
        text_format(line, sizeof line, "%s: %s", row->device, row->unseen);
        unseen_note(unseen, line);
    }
    if (row->stale != NULL) {
        text_format(line, sizeof line, "%s: these did not answer in time: %s.", row->device,
                    row->stale);
        unseen_note(unseen, line);
    }
}

void ruled_out_take(struct coverage *seen, struct name_map *unseen, struct scope *scope)
{
    const struct frame *frame = scope->frame;
    const struct disk_row *total = frame_total(frame);
    seen->misses_errors |= frame->printed_by != NULL;
    seen->sees_cgroups |= frame_current_table(frame, &cgroup_schema)->count > 0;
    seen->sees_memory |= total != NULL && known(total->machine.refault_kib_s);
    seen->counts_refusals |= total != NULL && known(total->refusals_s);
    seen->has_refusals |= total != NULL && total->refusals_s > 0;
    for (size_t i = 0; i < disk_count(frame); i++) {
        const struct disk_row *row = disk_at(frame, i);
        if (row != total && scope_has(scope, row->device))
            take_condition(seen, unseen, row);
    }
}

void ruled_out_add(struct buf *out, const struct coverage *seen, uint32_t found)
{
    const bool is_well = seen->unwell[0] == '\0' && !seen->misses_health;
    const struct {
        const char *words;
        uint32_t kinds;
        bool was_seen;
    } topics[] = {
        {"errors", KIND(errors), is_well && seen->sees_devices && !seen->misses_errors},
        /* Free space says nothing of quotas and tmpfs, which only the refused calls show. */
        {seen->counts_refusals ? "space" : "a full disk", KIND(full),
         is_well && seen->sees_space && !seen->misses_space && !seen->has_refusals},
        {"cgroup limits", KIND(throttled) | KIND(thrashing) | KIND(writeback), seen->sees_cgroups},
        {"the array", KIND(degraded) | KIND(rebuilding) | KIND(slow_member),
         is_well && seen->sees_array},
        {"memory", KIND(thrashing) | KIND(swapping) | KIND(cache_misses), seen->sees_memory}};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        if (topics[i].was_seen && (topics[i].kinds & found) == 0)
            buf_printf(out, "%s%s", count++ == 0 ? "Ruled out: " : ", ", topics[i].words);
    if (count > 0)
        buf_add_text(out, ".\n");
}
