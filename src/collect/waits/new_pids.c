#include "collect/waits/new_pids.h"

#include "util/io.h"
#include "util/number.h"

/* A restored process chooses its id, and the ids can go round between two listings. */
enum { WHOLE_EVERY = 16 };

void new_pids_list(struct new_pids *pids, int proc, void (*visit)(void *context, const char *name),
                   void *context)
{
    const double last = io_read_number(proc, "sys/kernel/ns_last_pid");
    /* From two listings back, since an id is given a moment before its process shows. */
    const double from = pids->last_given[1];
    const bool in_order = from <= pids->last_given[0] && pids->last_given[0] <= last;
    const bool is_part = pids->listings++ % WHOLE_EVERY != 0 && in_order;
    DIR *listing = io_open_directory(proc, ".");
    /* A process's position is a few hundred more than its id, so this starts a little early. */
    if (is_part && listing != NULL)
        seekdir(listing, (long)from);
    for (const struct dirent *entry; (entry = io_next_entry(listing)) != NULL;) {
        uint64_t pid = 0;
        if (!parse_u64(entry->d_name, &pid))
            continue;
        if (is_part && (double)pid > last)
            break;
        visit(context, entry->d_name);
    }
    io_close_directory(listing);
    pids->last_given[1] = pids->listings > 1 ? pids->last_given[0] : last;
    pids->last_given[0] = last;
}
