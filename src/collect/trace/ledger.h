/* Who has caused the work that a filesystem does later, on its own: the journal, the writing of
 * metadata, and deferred discards. Each process is credited with the bytes that its changes can
 * account for, and gets no more than that, so work from before tracing began has no owner. */
#pragma once

#include "collect/trace/shared.h"
#include "model/tables/owners.h"
#include "util/name_map.h"

/* A zeroed one is ready. */
struct ledger {
    struct name_map filesystems; /* by the name of their device */
};

/* Notes a thread's changes and syncs of this sample. */
void ledger_credit(struct ledger *ledger, const char *filesystem, const struct user *user);
/* Notes requests of this sample that have no owner yet, at the filesystem's own device. */
void ledger_bill(struct ledger *ledger, const char *filesystem, const struct owned_key *key,
                 const struct owned *sum);

struct ledger_share {
    uint32_t pid;
    const char *name; /* TASK_NAME_BYTES, perhaps without a terminator */
    enum work work;
    double part;
};
typedef void ledger_visitor(void *context, const struct ledger_share *share);
/* Once all is noted: visits the owners of such requests, and returns the part that has none. */
double ledger_share_out(const struct ledger *ledger, const char *filesystem, enum op op,
                        enum work work, ledger_visitor *visit, void *context);
/* Ends the sample. */
void ledger_settle(struct ledger *ledger, double interval_s);
void ledger_free(struct ledger *ledger);
