#include "why/holders.h"

#include "model/tables/procs.h"
#include "util/text.h"
#include "why/account.h"
#include "why/process_facts.h"

enum { LONGEST_CHAIN = 4 };

/* Its threads, or the processes that a server of that name has forked. Two runs of one program from
 * a shell are no server. */
static bool is_one_server(const struct frame *frame, const struct wait_row *a,
                          const struct wait_row *b)
{
    if (a->pid == b->pid)
        return true;
    if (!text_equal(a->command, b->command))
        return false;
    const struct process_row *pair[] = {process_find(frame, a->pid), process_find(frame, b->pid)};
    for (size_t i = 0; i < COUNT_OF(pair); i++)
        if (pair[i] != NULL && text_equal(text_or(pair[i]->parent, ""), a->command))
            return true;
    return false;
}

/* flock(1) holds the lock while its child does the work. */
static bool works_for(const struct frame *frame, const struct wait_row *wait, double pid,
                      bool as_child)
{
    if (!as_child)
        return wait->pid == pid;
    const struct process_row *process = process_find(frame, wait->pid);
    return process != NULL && process->ppid == pid;
}

/* Returns the holder of a lock that the process waits for in turn, or unknown. */
static double gather(const struct frame *frame, double pid, bool as_child, struct holder *holder)
{
    const struct wait_list waits = waits_of(frame);
    double next = UNKNOWN;
    for (size_t i = 0; i < waits.count; i++) {
        const struct wait_row *wait = &waits.at[i];
        if (!wait_is_storage(wait->kind) || !(wait->threads > 0) || wait->command == NULL ||
            !works_for(frame, wait, pid, as_child))
            continue;
        if (wait->kind == WAIT_LOCK) {
            next = known(next) ? next : wait->waits_for_pid;
        } else if (holder->count < HOLDERS_WAITS) {
            holder->waits[holder->count++] = *wait;
            holder->waiting += wait->threads;
        }
    }
    return next;
}

bool holder_find(const struct frame *frame, const struct wait_row *lock, struct holder *holder)
{
    double pid = lock->waits_for_pid;
    holder->count = 0;
    holder->waiting = 0;
    for (size_t step = 0; step < LONGEST_CHAIN && known(pid) && holder->count == 0; step++) {
        const double next = gather(frame, pid, false, holder);
        if (holder->count == 0 && !known(next))
            gather(frame, pid, true, holder);
        pid = next;
    }
    holder->is_of_same_server = holder->count > 0 && is_one_server(frame, lock, &holder->waits[0]);
    return holder->count > 0;
}
