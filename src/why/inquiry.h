/* Answers "why is it slow?" from a stretch of frames: the causes without their symptoms, what was
 * ruled out, and what could not be seen. */
#pragma once

#include "why/findings.h"
#include "why/ruled_out.h"

enum { MOST_CAUSES = 8 };

/* What the frames showed besides their findings. */
struct overview {
    struct timestamp start, end;
    double seconds;
    double busiest_pct_s; /* the busiest device's, added up over time */
    /* The processes in the focus, or else all in the scope: */
    struct user_totals users;
    double waited_s;
    double blind_s;           /* the longest that their scan was stuck */
    bool has_unplaced_waiter; /* on a device that is not known */
    bool is_traced, sees_processes;
    struct coverage coverage;
    struct name_map unseen;
    struct curve_row curve;
    char *curve_hits;
};

struct inquiry {
    struct findings findings;
    struct overview overview;
    /* For a focus: */
    const char *focus_name; /* as the verdict is to call it; or NULL */
    double focus_cpu_pct;   /* unknown if it was not measured */

    /* Once it is concluded: */
    const struct finding *causes[MOST_CAUSES]; /* the weightiest first; at least one */
    size_t cause_count;
    struct finding fallback;
};

void inquiry_begin(struct inquiry *inquiry, const struct selection *selection, struct focus focus);
/* What must be collected for it. */
uint64_t inquiry_needs(void);
void inquiry_take(struct inquiry *inquiry, const struct frame *frame);
/* One line on what could not be looked at, and how to allow it. A repeated one counts once. */
void inquiry_note_unseen(struct inquiry *inquiry, const char *text);
/* It may be called again, after more frames or a probe. */
void inquiry_conclude(struct inquiry *inquiry);
/* Adds a line for each paragraph. */
void inquiry_add_verdict(const struct inquiry *inquiry, struct buf *out);
void inquiry_free(struct inquiry *inquiry);

/* rules/not_storage.c: the cause when no device has one. */
void fallback_write(struct inquiry *inquiry);
