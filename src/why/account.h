/* Where each program's time went: the table `waits`, added up over samples by the program's name.
 * Its memory is bounded. */
#pragma once

#include "model/tables/curve.h"
#include "model/tables/waits.h"
#include "util/name_map.h"

enum { ACCOUNT_PIDS = 32, ACCOUNT_WAITS = 8 };

/* One program's storage waits of one class, on one file, for one holder. Texts may be empty. */
struct wait_total {
    enum wait_class kind;
    char file[272], waits_for[80];
    double seconds;
    double unplaced_s; /* of those, on no known device */
};

struct program_account {
    char program[64];
    double pids[ACCOUNT_PIDS]; /* the first that were seen */
    size_t pid_count;
    double seconds[WAIT_CLASSES]; /* summed over its threads */
    double calls[WAIT_CLASSES];   /* how many such waits ended; 0 unless they were timed */
    struct wait_total waits[ACCOUNT_WAITS]; /* the longest, in no order */
    size_t wait_count;
    double blocked_s; /* of `unknown`: in a sleep that no signal ends */
    double missed_s;  /* in reads that may have gone through the cache */
    /* Those who judge its waits fill these. */
    double harm_s;      /* what others cost it... */
    double harmed_s;    /* ...of so much working time, in the samples in which they did */
    double cleared_s;   /* waits that were shown to be nobody else's doing */
    double undecided_s; /* waits that may or may not be */
    bool is_timed;      /* so that no time on a CPU means none, and not unknown */
};

/* A zeroed one is empty. */
struct accounts {
    struct name_map by_program;
};

/* How many times faster the program's work would be. Each is unknown where it cannot be known. */
struct what_if {
    double no_culprits, half_latency, double_cache;
};

struct wait_list {
    const struct wait_row *at;
    size_t count;
};

/* A recording of 2.0 has no such table, and then each process gives one row. Those last until
 * another frame's waits are asked for. */
struct wait_list waits_of(const struct frame *frame);

/* False where processes are known only by their traced requests. */
bool waits_are_seen(const struct frame *frame);
bool waits_are_timed(const struct frame *frame);
/* It is neither the kernel's nor dmon's own, and has taken time. */
bool wait_is_a_programs(const struct wait_row *wait);
/* A recording adds up a program's lesser processes, in rows that have its name and no id. */
bool wait_is_of(const struct wait_row *wait, double pid, const char *command);
/* On a CPU, waiting for one, or waiting for storage. */
bool wait_is_work(enum wait_class kind);

void accounts_take_wait(struct accounts *accounts, const struct frame *frame,
                        const struct wait_row *wait);
/* Every wait of the frame but the kernel's and dmon's own. */
void accounts_take(struct accounts *accounts, const struct frame *frame);
/* NULL if there is none. */
struct program_account *accounts_find(const struct accounts *accounts, const char *program);
/* Those that waited longest for storage first. Returns their number. */
size_t accounts_rank(const struct accounts *accounts, const struct program_account **ranked,
                     size_t most);
/* All as one, with only the longest of their waits. */
struct program_account accounts_sum(const struct accounts *accounts);
void accounts_free(struct accounts *accounts);

double account_storage_s(const struct program_account *account);
/* On a CPU, waiting for one, or waiting for storage. */
double account_working_s(const struct program_account *account);
/* NULL if it never waited for storage. */
const struct wait_total *account_longest_wait(const struct program_account *account);
/* `curve` may be NULL. */
struct what_if account_what_if(const struct program_account *account,
                               const struct curve_row *curve);
