/* Answers "why is it slow?" from a stretch of frames, and from nothing else: the causes by what
 * they cost, each program's account, what was ruled out, and what could not be seen. */
#pragma once

#include "why/findings.h"
#include "why/ruled_out.h"

enum { MOST_CAUSES = 8 };

/* What the frames showed besides their findings. */
struct overview {
    struct timestamp start, end;
    double seconds;
    double scanned_s; /* in which processes could be seen */
    bool is_traced, has_timed_waits;
    const char *printed_by; /* of a paste; or NULL */
    bool has_times;         /* a sample of it has those of requests */
    struct name_map loads;  /* of each device in the scope that worked: a struct device_load */
    struct name_map users;  /* the ids of the processes that waited for those */
    struct coverage coverage;
    struct name_map unseen;
    struct curve_row curve;
    char *curve_hits;
};

struct device_load {
    struct load load;
    char place[DEVICE_NAME_MAX + 128]; /* "sdb (/srv)" */
};

/* It must stay at its address. */
struct inquiry {
    struct findings findings;
    struct overview overview;
    struct accounts accounts; /* of the focus, or else of those who use the devices in the scope */
    struct focus focus;       /* for its user to set, before the first frame */

    struct frame to_judge;

    /* verdict_reach fills these: */
    const struct finding
        *causes[MOST_CAUSES]; /* the costliest first; none only if a paste shows nothing */
    size_t cause_count;
    struct finding unplaced, fallback;
};

void inquiry_begin(struct inquiry *inquiry, const struct selection *selection);
/* What must be collected for it. */
uint64_t inquiry_needs(void);
void inquiry_take(struct inquiry *inquiry, const struct frame *frame);
/* NULL if reads were not traced. */
const struct curve_row *inquiry_curve(const struct inquiry *inquiry);
void inquiry_free(struct inquiry *inquiry);
