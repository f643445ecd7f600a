/* The groups of tracing programs: what each gives, and what it needs of the kernel. */
#pragma once

#include "util/base.h"

struct trace_settings;

enum group {
    GROUP_REQUESTS,
    GROUP_BIOS,
    GROUP_FETCHED,
    GROUP_ASKED,
    GROUP_RETURNED,
    GROUP_USERS,
    GROUP_EARLIER,
    GROUP_ORIGINS,
    GROUP_SYNCS,
    GROUP_SWITCHES,
    GROUP_CHANGES,
    GROUP_PAUSES,
    GROUP_REFUSALS,
    GROUP_CHILDREN,
    GROUP_CAUSED,
    GROUPS
};

#define BIT(group) (1U << (group))

/* Lists are of words with spaces between them; sets of groups are of BIT(group). */
struct group_descriptor {
    const char *prefix; /* of its programs' names */
    const char *gives;  /* for the message if it cannot run */
    const char *hooks;  /* the tracepoints that it needs */
    /* A program that reaches a map that is not listed here is refused. */
    const char *maps, *maps_if_following;
    bool only_if_following;
    bool is_dear;       /* it runs for what never reaches storage */
    bool needs_no_task; /* unless it follows a command */
    bool loads_alone;   /* never in the first attempt, with the others */
    uint32_t needs;     /* earlier groups, without which it would measure nothing */
    uint32_t stand_in;  /* a later group, which runs only if this one's hooks are missing */
    const char *optional, *optional_target; /* a program left out if that function is missing */
    bool (*knows_arguments)(const struct trace_settings *settings); /* of its first hook */
};

extern const struct group_descriptor trace_groups[GROUPS];
