/* The last hour and the last day of some figures of each active device, in bounded memory. A slot
 * keeps the largest value that fell in it, so one sample's spike stays visible. */
#pragma once

#include "model/tables/disks.h"
#include "model/tables/waits.h"
#include "util/name_map.h"

/* The shortest is the history's own samples. */
enum span { SPAN_MINUTE, SPAN_HOUR, SPAN_DAY, SPANS };
enum { TREND_SLOTS = 180, MOST_TRENDS = 256 };

extern const char *const span_words[]; /* and then NULL */

/* A zeroed one is empty. */
struct trends {
    struct name_map devices;
    int64_t last_ns;
};

/* Of a slot. They are numbered from 1970. */
int64_t span_slot_ns(enum span span);
void trends_take(struct trends *trends, const struct frame *frame);
/* The peaks of the slots up to the one that holds `end_ns`. Unknown where none was kept. */
void trends_read(const struct trends *trends, const char *device, const struct column *column,
                 enum span span, int64_t end_ns, double peaks[TREND_SLOTS]);
/* The same for the threads that waited in one class. Each slot has those of its worst sample. */
void trends_read_waits(const struct trends *trends, enum wait_class kind, enum span span,
                       int64_t end_ns, double peaks[TREND_SLOTS]);
/* Adds the row to its class, if it is a program's wait for storage. The kernel's own threads work
 * for those programs. */
void wait_add_if_held(const struct wait_row *wait, double threads[WAIT_CLASSES]);
/* For the way from a worker. What is merged must not be later than what is there. */
void trends_pack(const struct trends *trends, struct buf *out);
void trends_merge(struct trends *trends, const char *packed, size_t size);
/* Both of those. */
void trends_add_all(struct trends *to, const struct trends *from);
void trends_clear(struct trends *trends);
