#include "collect/trace/ledger.h"

enum debt { DEBT_JOURNAL, DEBT_METADATA, DEBT_DISCARD, DEBTS };

enum { MOST_DEBTORS = 2048 };
/* A commit adds a block before its changes and one after, and can take a flush on either side. */
#define BYTES_PER_SYNC 8192.0
#define FLUSHES_PER_SYNC 2.0
/* Metadata is written about 30 s after it was changed. A credit that is never used, as for a file
 * that is deleted again, fades over twice that. */
#define FADING_S 60.0
#define LEAST_BYTES 512.0

struct debtor {
    uint32_t pid;
    char name[TASK_NAME_BYTES];
    double bytes[DEBTS];
    double logged_since_commit; /* since the sample in which the latest one began */
    double unspent;             /* what was left for the journal when that commit seemed over */
    double syncs_now;
};

struct filesystem {
    struct name_map debtors; /* by pid */
    double credited[DEBTS], unspent, syncs;
    double billed[DEBTS], flushes;
    bool is_committing, has_drawn_on_unspent;
    /* While it is settled: */
    bool has_committed;
    double kept; /* the part of each credit that has not faded */
};

/* DEBTS for work that is not shared out. */
static enum debt debt_of(enum op op, enum work work)
{
    if (op == OP_READ)
        return DEBTS;
    if (work == WORK_JOURNAL)
        return DEBT_JOURNAL;
    if (work == WORK_METADATA)
        return DEBT_METADATA;
    return work == WORK_DISCARD ? DEBT_DISCARD : DEBTS;
}

static void release_filesystem(void *record)
{
    name_map_clear(&((struct filesystem *)record)->debtors);
}

void ledger_credit(struct ledger *ledger, const char *filesystem, const struct user *user)
{
    const struct amounts *amounts = &user->amounts;
    if (amounts->changed + amounts->freed + amounts->syncs == 0)
        return;
    ledger->filesystems.record_size = sizeof(struct filesystem);
    ledger->filesystems.release = release_filesystem;
    struct filesystem *it = name_map_obtain(&ledger->filesystems, filesystem, NULL);
    const struct phrase pid = say_id(user->pid);
    const double syncs = (double)amounts->syncs;
    /* One who syncs again and again logs the same blocks each time, and they are written once. */
    const double bytes[DEBTS] = {[DEBT_JOURNAL] = (double)amounts->logged + syncs * BYTES_PER_SYNC,
                                 [DEBT_METADATA] = (double)amounts->changed / MAX(syncs, 1),
                                 [DEBT_DISCARD] = (double)amounts->freed};
    it->syncs += syncs;
    for (enum debt debt = 0; debt < DEBTS; debt++)
        it->credited[debt] += bytes[debt];
    it->debtors.record_size = sizeof(struct debtor);
    if (it->debtors.count >= MOST_DEBTORS && name_map_find(&it->debtors, pid.text) == NULL)
        return;
    struct debtor *debtor = name_map_obtain(&it->debtors, pid.text, NULL);
    debtor->pid = user->pid;
    memcpy(debtor->name, user->name, sizeof debtor->name);
    debtor->logged_since_commit += bytes[DEBT_JOURNAL];
    debtor->syncs_now += syncs;
    for (enum debt debt = 0; debt < DEBTS; debt++)
        debtor->bytes[debt] += bytes[debt];
}

/* Writes that no credit covers show that the last commit was not over, as on XFS, which flushes in
 * the middle of one. */
static void draw_on_unspent(struct filesystem *it)
{
    const double bytes = MIN(it->billed[DEBT_JOURNAL] - it->credited[DEBT_JOURNAL], it->unspent);
    if (bytes <= 0)
        return;
    for (size_t i = 0; i < it->debtors.count; i++) {
        struct debtor *debtor = name_map_at(&it->debtors, i);
        const double its_bytes = bytes * debtor->unspent / it->unspent;
        debtor->bytes[DEBT_JOURNAL] += its_bytes;
        debtor->unspent -= its_bytes;
    }
    it->credited[DEBT_JOURNAL] += bytes;
    it->unspent -= bytes;
    it->has_drawn_on_unspent = true;
}

void ledger_bill(struct ledger *ledger, const char *filesystem, const struct owned_key *key,
                 const struct owned *sum)
{
    struct filesystem *it = name_map_find(&ledger->filesystems, filesystem);
    const enum debt debt = debt_of(key->op, key->work);
    if (it == NULL || debt == DEBTS)
        return;
    it->billed[debt] += (double)sum->bytes;
    if (key->op == OP_FLUSH)
        it->flushes += (double)sum->requests;
    draw_on_unspent(it);
}

/* What a credit is divided by to give its part of the work. */
static double whole_of(const struct filesystem *it, enum debt debt)
{
    return MAX(MAX(it->credited[debt], it->billed[debt]), 1);
}

double ledger_share_out(const struct ledger *ledger, const char *filesystem, enum op op,
                        enum work work, ledger_visitor *visit, void *context)
{
    const struct filesystem *it = name_map_find(&ledger->filesystems, filesystem);
    const enum debt debt = debt_of(op, work);
    if (it == NULL || debt == DEBTS)
        return 1;
    /* A commit's flushes are theirs who asked for it with a sync, whoever's changes it holds. */
    const double per_sync =
        op == OP_FLUSH ? 1 / MAX(MAX(it->syncs, it->flushes / FLUSHES_PER_SYNC), 1) : 0;
    const double per_byte = (1 - per_sync * it->syncs) / whole_of(it, debt);
    double left = 1;
    for (size_t i = 0; i < it->debtors.count; i++) {
        const struct debtor *debtor = name_map_at(&it->debtors, i);
        const struct ledger_share shares[] = {
            {debtor->pid, debtor->name, WORK_OWN, debtor->syncs_now * per_sync},
            {debtor->pid, debtor->name, work, debtor->bytes[debt] * per_byte}};
        for (size_t s = 0; s < COUNT_OF(shares); s++)
            if (shares[s].part > 0) {
                visit(context, &shares[s]);
                left -= shares[s].part;
            }
    }
    return left;
}

static bool settle_debtor(void *context, void *record)
{
    const struct filesystem *it = context;
    struct debtor *debtor = record;
    double left = 0;
    for (enum debt debt = 0; debt < DEBTS; debt++)
        debtor->bytes[debt] *= (1 - it->billed[debt] / whole_of(it, debt)) * it->kept;
    if (!it->has_drawn_on_unspent)
        debtor->unspent = 0;
    if (it->has_committed) { /* which takes all that was changed before it */
        const double taken = MAX(debtor->bytes[DEBT_JOURNAL] - debtor->logged_since_commit, 0);
        debtor->bytes[DEBT_JOURNAL] -= taken;
        debtor->unspent += taken;
    }
    if (!it->is_committing)
        debtor->logged_since_commit = 0;
    debtor->syncs_now = 0;
    for (enum debt debt = 0; debt < DEBTS; debt++)
        left += debtor->bytes[debt];
    return left + debtor->unspent >= LEAST_BYTES;
}

/* A commit can take several samples. Its end shows as a flush, as a sync that returns, or as a
 * sample with no write to the journal. */
static void follow_commit(struct filesystem *it)
{
    const bool writes = it->billed[DEBT_JOURNAL] > 0;
    const bool is_over = !writes || it->flushes > 0 || it->syncs > 0;
    it->has_committed = is_over && (writes || it->is_committing);
    it->is_committing = !is_over;
}

static bool settle_filesystem(void *interval_s, void *record)
{
    struct filesystem *it = record;
    it->kept = FADING_S / (FADING_S + *(const double *)interval_s);
    follow_commit(it);
    name_map_keep_if(&it->debtors, settle_debtor, it);
    *it = (struct filesystem){.debtors = it->debtors, .is_committing = it->is_committing};
    for (size_t i = 0; i < it->debtors.count; i++) {
        const struct debtor *debtor = name_map_at(&it->debtors, i);
        it->unspent += debtor->unspent;
        for (enum debt debt = 0; debt < DEBTS; debt++)
            it->credited[debt] += debtor->bytes[debt];
    }
    return it->debtors.count > 0;
}

void ledger_settle(struct ledger *ledger, double interval_s)
{
    interval_s = or_zero(interval_s);
    name_map_keep_if(&ledger->filesystems, settle_filesystem, &interval_s);
}

void ledger_free(struct ledger *ledger)
{
    name_map_clear(&ledger->filesystems);
}
