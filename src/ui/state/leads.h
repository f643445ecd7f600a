/* What Enter can open, and the leads from one such thing to the next. */
#pragma once

#include <limits.h>

#include "model/selection.h"

enum subject_kind {
    SUBJECT_NONE,
    SUBJECT_DEVICE,
    SUBJECT_PROCESS,
    SUBJECT_FILE,
    SUBJECT_CGROUP,
    SUBJECT_PROGRAM
};

struct subject_name {
    enum subject_kind kind;
    char name[PATH_MAX]; /* a process's command; the path of a file or a cgroup */
    int32_t pid;
};

enum { MOST_LEADS = 96 };

/* Its texts are the frame's. */
struct lead {
    enum subject_kind kind;
    const char *name, *title; /* the second says more; it may be NULL */
    double pid, count, read_kib_s, write_kib_s, wait_pct;
    char note[48];
    bool is_unsure; /* it may be using another of its devices instead */
};

struct leads {
    struct lead at[MOST_LEADS];
    size_t count;
    const struct selection *selection; /* whose users are those of `total` */
    bool by_program;                   /* one lead adds up all the processes of a name */
};

/* Each replaces the leads, and leaves the rest. */

void leads_of_device(struct leads *leads, const struct frame *frame, const struct disk_row *row);
void leads_of(struct leads *leads, const struct frame *frame, const struct subject_name *subject);
