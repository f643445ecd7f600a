/* Advice is words, and at times a command. People paste commands as root, so every one is made
 * here, from a list of arguments, and only if it works on that machine, lasts until the next boot
 * at most, and has an undoing. Each advise_ function adds words to the draft in any case. */
#pragma once

#include "why/finding.h"

/* A device as advice needs it. Texts are NULL or empty where they are unknown. */
struct advice_place {
    const char *device;
    enum device_type type;
    const char *mount, *filesystem, *filesystem_id; /* of the filesystem on it, or above it */
    const char *mounted_device;                     /* which holds that filesystem */
};

struct advice_process {
    const char *name; /* of its program */
    const char *cgroup;
    double pid;
    bool can_be_limited; /* advice_can_limit said so in a sample that had it */
    bool runs_now;       /* in the latest sample of a live watch; a past id may be another's now */
};

/* Whether the cgroup is a system service of its own, on a machine where systemd can limit it, and
 * has no limit that an undoing would lose. */
bool advice_can_limit(const struct frame *frame, const char *cgroup);
/* `op` is OP_READ or OP_WRITE. The caller makes sure that no victim is in the same cgroup. */
void advise_limit(struct draft *draft, const struct advice_process *process,
                  const struct advice_place *place, enum op op, double kib_s);
/* The caller makes sure that it is a separate job, and holds no lock that others wait for. */
void advise_pause(struct draft *draft, const struct advice_process *process);
/* Only the window of the mounted device counts. `now_kib` may be unknown. */
void advise_read_ahead(struct draft *draft, const struct advice_place *place, double now_kib,
                       double wanted_kib);
void advise_fewer_discards(struct draft *draft, const struct advice_place *place);

/* For other commands. An argument "--" is kept only if a later one begins with a dash. If any
 * argument is NULL or empty, or cannot be shown as it is, there is no command. */
struct arguments {
    const char *at[8];
    size_t count;
};

#define ARGUMENTS(...) \
    ((struct arguments){{__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))})

/* A command that changes nothing. The purpose is its heading, such as "To see which". */
void advise_look(struct draft *draft, const char *purpose, struct arguments command);
void advise_change(struct draft *draft, const char *purpose, struct arguments command,
                   struct arguments undo);

/* A line of advice or of a verdict that begins with this is a command: it is shown whole, on one
 * line, or not at all. No other line can, since their texts are made visible. */
#define COMMAND_MARK "\t"

/* Adds the finding's commands and their headings, a line for each. */
void advice_add_commands(struct buf *out, const struct finding *finding);
