/* procps 3, whose library is libprocps, as on Debian 11, Ubuntu 22.04 and RHEL 9. */
#include <proc/readproc.h>

#include "collect/process/procps.h"
#include "util/memory.h"

struct process_reader {
    proc_t process; /* the library frees what it holds when it fills it again */
};

bool process_reader_open(struct process_reader **reader, struct error *error)
{
    (void)error;
    *reader = memory_new(1, sizeof **reader);
    return true;
}

bool process_reader_read(struct process_reader *reader, int32_t pid,
                         struct process_identity *identity)
{
    pid_t wanted[] = {pid, 0};
    PROCTAB *table = openproc(PROC_PID | PROC_FILLSTAT | PROC_FILLUSR, wanted);
    if (table == NULL)
        return false;
    const proc_t *found = readproc(table, &reader->process);
    closeproc(table);
    if (found == NULL)
        return false;
    *identity = (struct process_identity){
        .user = found->euser, .command = found->cmd, .ppid = found->ppid, .flags = found->flags};
    return true;
}
