#include "why/focus.h"

#include <limits.h>

#include "model/shares.h"
#include "model/tables/cgroups.h"
#include "util/text.h"
#include "why/account.h"
#include "why/process_facts.h"

/* The kernel keeps so much of a program's name. */
enum { COMMAND_LENGTH = 15, MOST_REMEMBERED = 65536 };

bool focus_narrows(const struct focus *focus)
{
    return focus != NULL &&
           (focus->pid > 0 || focus->program[0] != '\0' || focus->cgroup[0] != '\0');
}

bool focus_has(const struct focus *focus, const struct frame *frame, double pid,
               const char *command)
{
    if (!focus_narrows(focus))
        return true;
    if (command == NULL)
        return false;
    if (focus->pid > 0)
        return pid == (double)focus->pid || name_map_find(&focus->family, say_id(pid).text) != NULL;
    if (focus->program[0] != '\0')
        return strncmp(command, focus->program, COMMAND_LENGTH) == 0;
    const struct process_row *process = process_find(frame, pid);
    for (size_t i = 0; process != NULL && process->cgroup != NULL && i < focus->family.count; i++)
        if (cgroup_contains(name_map_name(name_map_at(&focus->family, i)), process->cgroup))
            return true;
    return false;
}

/* By its path or the end of that, with or without ".service"; or as the Cgroups view names it. */
static bool is_called(const char *path, const char *shown, const char *wanted)
{
    char ending[PATH_MAX];
    wanted = text_or(text_after(wanted, "/sys/fs/cgroup/"), wanted);
    if (text_equal(path, wanted) || text_equal(text_or(shown, ""), wanted))
        return true;
    for (size_t with_type = 0; with_type <= 1; with_type++) {
        text_format(ending, sizeof ending, "/%s%s", wanted, with_type ? ".service" : "");
        if (strlen(ending) <= strlen(path) &&
            text_equal(path + strlen(path) - strlen(ending), ending))
            return true;
    }
    return false;
}

/* A child may come before its parent in the table, so this goes on until it finds no more. */
static void take_family(struct focus *focus, const struct frame *frame)
{
    const struct table *processes = frame_current_table(frame, &process_schema);
    if (focus->family.count >= MOST_REMEMBERED)
        name_map_clear(&focus->family);
    for (size_t known_before = SIZE_MAX; known_before != focus->family.count;) {
        known_before = focus->family.count;
        for (size_t i = 0; i < processes->count; i++) {
            const struct process_row *process = table_row(processes, i);
            if (known(process->pid) && focus_has(focus, frame, process->ppid, ""))
                name_map_obtain(&focus->family, say_id(process->pid).text, NULL);
        }
    }
}

void focus_take(struct focus *focus, const struct frame *frame)
{
    const struct wait_list waits = waits_of(frame);
    const struct table *cgroups = frame_current_table(frame, &cgroup_schema);
    focus->family.record_size = 1;
    for (size_t i = 0; focus->cgroup[0] != '\0' && i < cgroups->count; i++) {
        const struct cgroup_row *row = table_row(cgroups, i);
        if (row->cgroup == NULL || !is_called(row->cgroup, row->name, focus->cgroup))
            continue;
        name_map_obtain(&focus->family, row->cgroup, NULL);
        focus->is_found = true;
    }
    if (focus->pid > 0)
        take_family(focus, frame);
    if (!focus->is_found && focus->pid > 0)
        text_format(focus->name, sizeof focus->name, "process %.0f", (double)focus->pid);
    else if (focus->pid == 0)
        text_copy_elided(focus->name, sizeof focus->name, text_or(focus->program, focus->cgroup));
    for (size_t i = 0; focus_narrows(focus) && i < waits.count; i++) {
        const struct wait_row *wait = &waits.at[i];
        if (wait->followed && focus->is_followed)
            name_map_obtain(&focus->family, say_id(wait->pid).text, NULL);
        focus->is_found |= focus_has(focus, frame, wait->pid, wait->command);
        if (wait->pid == (double)focus->pid && wait->command != NULL)
            text_copy(focus->name, sizeof focus->name,
                      process_name_of(wait->command, wait->pid).text);
    }
}

void focus_free(struct focus *focus)
{
    name_map_clear(&focus->family);
}
