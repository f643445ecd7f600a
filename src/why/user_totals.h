/* Who used one device during an episode, and which files, in bounded memory. */
#pragma once

#include "model/shares.h"
#include "why/device_users.h"

enum { MOST_USERS_KEPT = 48, MOST_FILES_KEPT = 16 };

/* One process; or a program, which is those of one name that behave alike. */
struct user_total {
    char command[32];
    char name[64]; /* with the role that it has given itself, as in "postgres: checkpointer" */
    char parent[32], cgroup[192];
    double pid; /* of a program's busiest */
    double processes, seconds;
    double read_kib, write_kib, dirtied_kib; /* the second reached the device */
    double requests, request_s, syncs, refusals;
    double waited_s, wait_known_s;
    double glimpsed_s; /* in samples that found it waiting, though it was too new for a share */
    double metadata_s, fault_s; /* in samples that found it waiting for that */
    bool is_kernel, can_be_limited;
    size_t program; /* its place among the programs, once those are made */
};

struct file_total {
    char path[272], command[32];
    double pid, moved_kib, sync_s, fetched_kib, size_kib;
};

/* A zeroed one is empty. */
struct user_totals {
    struct user_total *users;
    struct file_total *files;
    size_t user_count, user_capacity, file_count, file_capacity;
};

struct programs_seen {
    struct user_total at[MOST_USERS_KEPT];
    size_t count;
};

/* The share of the interval for which it was held by storage. `total` may be NULL. */
double process_waiting_share(const struct process_row *process, const struct disk_row *total);
bool process_is_kernel(const struct process_row *process);

void user_totals_take(struct user_totals *totals, const struct device_use *use,
                      const struct frame *frame);
/* For a log, which has nothing else on processes. */
void user_totals_take_share(struct user_totals *totals, const struct share_row *share);
/* Orders the users by their load, and says of each which program it is of. */
void user_totals_group(struct user_totals *totals, struct programs_seen *programs);
/* The file that takes a fair part of the program's I/O, or NULL. */
const struct file_total *user_totals_file_of(const struct user_totals *totals,
                                             const struct user_total *program);
/* Whether a fair part of what the program moves is in files other than this one of its own. */
bool user_totals_has_other_files(const struct user_totals *totals, const struct user_total *program,
                                 const struct file_total *file);
void user_totals_free(struct user_totals *totals);

static inline double user_moved_kib(const struct user_total *user)
{
    return user->read_kib + user->write_kib;
}

/* Both are unknown without tracing. */
static inline double user_request_kib(const struct user_total *user)
{
    return ratio(user_moved_kib(user), user->requests);
}

static inline double user_request_ms(const struct user_total *user)
{
    return 1000 * ratio(user->request_s, user->requests);
}
