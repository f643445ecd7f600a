/* One cause, as it is shown. */
#pragma once

#include "model/programs.h"
#include "why/kinds.h"

enum { BUSY_PROGRAMS = 3, COMMAND_MAX = 1024 };

/* It owns its texts. Those that are unknown are NULL. */
struct finding {
    enum kind kind;
    char device[DEVICE_NAME_MAX];
    struct timestamp start, end;
    char *text;           /* its evidence, and then its advice */
    char *advice;         /* the next step, in words */
    char *command, *undo; /* for a shell; see advice.h */
    const char *purpose;  /* the command's heading */
    size_t evidence_length;
    char *process, *cgroup, *file;
    char *victims, *culprits; /* a line for each */
    double lost_s;            /* the waiting that it explains */
    bool counts_samples;      /* their length is unknown, so lost_s only ranks it */
    bool open;                /* it may yet go on */
    /* For setting one against another: */
    char *stack;      /* the same for all devices that belong together */
    char program[32]; /* that lost most; or empty */
    double seconds;   /* for which it was seen */
    bool has_culprit; /* with a name or without */
    bool has_unnamed_culprit;
    bool is_own_pace;  /* that program waits for nobody but itself, on a sound device */
    uint32_t explains; /* the kinds that are its symptoms */
    bool concerns_focus;
    bool is_withdrawn; /* it was a forecast, and has proved wrong */
    /* With `lists_busy`: the programs that moved most or waited, of those that may have used it. */
    struct program_total busy[BUSY_PROGRAMS];
    size_t busy_count;
};

extern const struct schema finding_schema;
extern const char *const kind_words[];

static inline bool kind_is_trouble(enum kind kind)
{
    return kind < FIRST_LIMIT;
}

/* It covers the time, or ended within `grace_s` before. */
static inline bool finding_is_near(const struct finding *finding, struct timestamp time,
                                   double grace_s)
{
    return !finding->is_withdrawn && finding->start.ns < time.ns &&
           seconds_of(time.ns - finding->end.ns) <= grace_s;
}

/* A finding while it is being written. A zeroed one is empty. */
struct draft {
    char evidence[800], advice[400], aside[128];
    char command[COMMAND_MAX], undo[COMMAND_MAX]; /* only advice.c writes these three */
    const char *purpose;
    char process[96], cgroup[192], file[272], victims[800];
    char culprits[320], program[32];
    bool has_unnamed_culprit;
};

void draft_say(struct draft *draft, const char *pattern, ...) PRINTF_LIKE(2, 3);
void draft_advise(struct draft *draft, const char *pattern, ...) PRINTF_LIKE(2, 3);
/* Replaces its texts. */
void finding_write(struct finding *finding, const struct draft *draft);
void finding_add_as_event(struct frame *frame, const struct finding *finding);
void finding_free(struct finding *finding);
