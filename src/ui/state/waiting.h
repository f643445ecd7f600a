/* The waits of the selected processes, up to the moment shown. */
#pragma once

#include "ui/state/shown.h"
#include "why/account.h"

/* Over the samples that the verdict is about. One sample alone would flicker. */
struct waiting {
    struct accounts accounts;
    double seconds; /* 0 if none of them has waits */
    bool is_exact;
};

struct waiting waiting_read(const struct shown *shown);
/* How many of the program's threads were in each class, on average. Those that slept for no storage
 * are left out, or a server's idle workers would dwarf the rest. */
void waiting_threads(const struct waiting *waiting, const struct program_account *account,
                     double threads[WAIT_CLASSES]);
/* The same for all programs in one sample, without their time on a CPU. False if it has no waits.
 */
bool waiting_in_sample(const struct shown *shown, uint64_t number, double threads[WAIT_CLASSES]);
