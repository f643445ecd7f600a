/* Whose slowness `dmon why` is to explain: a process and its descendants, or a cgroup. */
#pragma once

#include "options.h"
#include "why/findings.h"

/* A zeroed one is everybody. */
struct whose {
    const struct options *options;
    char name[256];
    struct name_map descends; /* a bool for each pid that was asked about */
    struct name_map cgroups;  /* the paths that --cgroup means */
    double cpu_s;
    int64_t began_ns;
};

bool whose_open(struct whose *whose, const struct options *options, struct error *error);
struct focus whose_focus(struct whose *whose);
void whose_take(struct whose *whose, const struct frame *frame);
/* Fails if no cgroup has had that name. */
bool whose_check(const struct whose *whose, struct error *error);
/* What the process and its descendants have used since it was opened; unknown for a cgroup. */
double whose_cpu_pct(const struct whose *whose);
void whose_close(struct whose *whose);
