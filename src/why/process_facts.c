#include "why/process_facts.h"

#include "model/command_line.h"
#include "util/text.h"

const struct process_row *process_find(const struct frame *frame, double pid)
{
    const struct table *processes = frame_current_table(frame, &process_schema);
    for (size_t i = 0; known(pid) && i < processes->count; i++) {
        const struct process_row *process = table_row(processes, i);
        if (process->pid == pid && process->command != NULL)
            return process;
    }
    return NULL;
}

/* A recording of 2.0 lacks the kernel's flag. There, the kernel's threads are the children of
 * process 2, or without a parent those whose names hold a slash, as no program's file can. */
bool process_is_kernel(const struct process_row *process)
{
    const bool has_slash = strchr(text_or(process->command, ""), '/') != NULL;
    return process->kernel_thread ||
           (process->cmdline == NULL && (known(process->ppid) ? process->ppid == 2 : has_slash));
}

double process_written_kib_s(const struct process_row *process)
{
    if (process->traced && known(process->owed_kib_s))
        return process->owed_kib_s;
    return max_known(process_kept_kib_s(process),
                     max_known(process->writeback_kib_s, process->owed_kib_s));
}

/* Nobody waits for writeback in the background. For a process's other requests someone does, also
 * where no look at it found it waiting. */
double process_waiting_share(const struct process_row *process)
{
    const bool awaits = process->read_kib_s >= process->write_kib_s || process->syncs_s > 0;
    const double in_requests = awaits ? or_zero(process->ops_s * process->op_ms) / 1000 : 0;
    return max_known(process->wait_pct / 100, min_known(1, in_requests));
}

/* A server's helper calls itself "SERVER: ROLE". One that serves a client adds words that change
 * with each request, and of which the harmless part keeps only "...". */
void process_name_with_role(const struct process_row *process, char *name, size_t size)
{
    text_copy(name, size, process->command);
    const char *rest = text_after(text_or(process->cmdline, ""), process->command);
    if (rest == NULL || text_after(rest, ": ") == NULL)
        return;
    struct buf title = {0};
    command_line_add_harmless(&title, process->cmdline);
    const char *role = strrchr(buf_text(&title), ':');
    if (role != NULL && strstr(role, "...") == NULL)
        text_append(name, size, "%s", role);
    buf_free(&title);
}
