/* Who used one device during an episode, and which files, in bounded memory. */
#pragma once

#include "model/shares.h"
#include "why/device_users.h"
#include "why/parties.h"

enum { MOST_USERS_KEPT = 48, MOST_FILES_KEPT = 16 };

/* One process; or a program, which is those of one name that behave alike. */
struct user_total {
    char command[32];
    char name[64]; /* with the role that it has given itself, as in "postgres: checkpointer" */
    char parent[32], cgroup[192];
    double pid; /* of a program's busiest */
    double processes, seconds;
    double read_kib, write_kib, dirtied_kib; /* the second reached the device */
    double requests, request_s, refusals, waited_s;
    char refused_on[128]; /* the filesystem, if it has no device */
    bool is_over_quota;
    /* Only in an episode of blame.c's: */
    double class_s[WAIT_CLASSES], working_s;
    double lost_s, caused_s;
    double held_s;   /* of caused_s, by holding a lock */
    double blamed_s; /* the samples in which it caused any */
    struct timestamp first_blamed, last_blamed;
    struct weighted_mean {
        double weighted, weight;
    } now, usual; /* its requests' times in ms, by what it lost to them */
    char started_by[96];
    bool is_unnamed;            /* it is no process, and its name says what it is */
    bool is_server, holds_lock; /* so that others would stop with it */
    bool is_kernel, can_be_limited;
    size_t program; /* its place among the programs, once those are made */
};

struct file_total {
    char path[272], command[32];
    double pid, moved_kib, waited_s;
    double passes; /* how many times over it was fetched into the cache */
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

void user_totals_take(struct user_totals *totals, const struct device_use *use,
                      const struct frame *frame);
/* Its record, to which nothing is added. */
struct user_total *user_totals_of(struct user_totals *totals, const struct member *member);
void user_totals_take_member(struct user_totals *totals, const struct parties *parties,
                             const struct member *member);
/* For a log, which has nothing else on processes. */
void user_totals_take_share(struct user_totals *totals, const struct share_row *share);
/* Orders the users by their load, and says of each which program it is of. */
void user_totals_group(struct user_totals *totals, struct programs_seen *programs);
/* The file that takes a fair part of the program's waits or bytes, or NULL. `has_others` says
 * whether other files do too. */
const struct file_total *user_totals_file_of(const struct user_totals *totals,
                                             const struct user_total *program, bool *has_others);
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
