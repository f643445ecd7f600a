/* procps 4, whose library is libproc2. */
#include <libproc2/pids.h>

#include "collect/process/procps.h"
#include "util/memory.h"

enum { ITEM_USER, ITEM_COMMAND, ITEM_FLAGS, ITEM_PARENT, ITEMS };

struct process_reader {
    struct pids_info *library;
};

bool process_reader_open(struct process_reader **reader, struct error *error)
{
    enum pids_item items[ITEMS] = {PIDS_ID_EUSER, PIDS_CMD, PIDS_FLAGS, PIDS_ID_PPID};
    *reader = memory_new(1, sizeof **reader);
    const int result = procps_pids_new(&(*reader)->library, items, ITEMS);
    return result >= 0 || fail_errno(error, -result, "cannot read the process table");
}

bool process_reader_read(struct process_reader *reader, int32_t pid,
                         struct process_identity *identity)
{
    unsigned int wanted = (unsigned int)pid;
    const struct pids_fetch *found =
        procps_pids_select(reader->library, &wanted, 1, PIDS_SELECT_PID);
    if (found == NULL || found->counts->total != 1)
        return false;
    /* The accessor macros changed their arguments in procps 4.0.5; the fields did not. */
    const struct pids_result *item = found->stacks[0]->head;
    *identity = (struct process_identity){.user = item[ITEM_USER].result.str,
                                          .command = item[ITEM_COMMAND].result.str,
                                          .ppid = item[ITEM_PARENT].result.s_int,
                                          .flags = item[ITEM_FLAGS].result.ul_int};
    return true;
}
