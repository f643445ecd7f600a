/* The command of `dmon run`. It keeps dmon's stdin, stdout, signals and process group. */
#pragma once

#include <sys/types.h>

#include "model/account.h"

struct child {
    pid_t pid;
    int gate;   /* it waits for this to close before it starts */
    int report; /* it writes errno here if it cannot start */
    int64_t started_ns;
    const char *name;
};

/* Forks, but the command starts only with child_release, so that tracing can follow it first. */
bool child_prepare(struct child *child, char *const *words, struct error *error);
/* Returns 0, or the exit status that says why the command could not be run. */
int child_release(struct child *child, struct error *error);
/* Ends one that was prepared and never released. */
void child_abandon(struct child *child);
/* If it has ended, fills in its status, its times and what it and its children moved. */
bool child_collect(struct child *child, struct account *account);
