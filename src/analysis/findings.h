/* Turns frames into findings: one sentence for each episode of trouble. The rules read logged
 * columns alone, so they say the same live and in a replay. */
#pragma once

#include "analysis/programs.h"
#include "model/selection.h"
#include "util/name_map.h"

enum { BUSY_PROGRAMS = 3 };

struct finding {
    const char *kind;
    char device[DEVICE_NAME_MAX];
    struct timestamp start, end;
    char text[400];
    bool open; /* it may yet go on */
    /* With `lists_busy`: the programs that moved most or waited, of those that may have used it. */
    struct program_total busy[BUSY_PROGRAMS];
    size_t busy_count;
};

/* A zeroed one is ready, once `most` is set. */
struct findings {
    size_t most;                       /* how many to keep */
    const struct selection *selection; /* only trouble in its scope counts; may be NULL */
    bool keeps_latest; /* when that is reached, the oldest go; otherwise new ones are left out */
    bool lists_busy;
    void (*on_end)(void *context, const struct finding *finding); /* may be NULL */
    void *context;
    struct finding *all; /* in the order they were confirmed */
    size_t count, capacity;
    uint64_t dropped; /* so many came before all[0], or were left out */
    struct name_map episodes;
    struct timestamp last_time;
};

extern const struct schema finding_schema;

void findings_take(struct findings *findings, const struct frame *frame);
/* Brings the texts of open findings up to date, which findings_take leaves until they are needed.
 */
void findings_refresh(struct findings *findings);
/* Ends what is open, as at the end of a file, and orders all by their start. */
void findings_finish(struct findings *findings);
/* The latest finding in the scope that covers its frame or ended within `grace_s` before, or NULL.
 */
const struct finding *findings_at(const struct findings *findings, struct scope *scope,
                                  double grace_s);
void findings_free(struct findings *findings);
