/* What a device takes for a request, learnt from its own requests: by kind, size and depth, and
 * under its usual load. It has a fixed size and no pointers. */
#pragma once

#include "why/parties.h"
#include "why/tally.h"

enum { MODEL_SIZES = 6, MODEL_DEPTHS = 6, MODEL_USERS = 12 };

/* A zeroed one knows nothing. */
struct device_model {
    /* Sizes go up by fours from 4 KiB, and depths by twos from 1, which is a lone request. */
    struct tally cells[OP_KINDS][MODEL_SIZES][MODEL_DEPTHS];
    /* The usual load. It learns nothing from a sample that is worse than it. */
    struct tally usual[OP_KINDS];
    struct tally busy;       /* all requests, and the time for which the device had any */
    struct tally sequential; /* those that were, in the samples that could tell */
    struct model_user {
        uint32_t name_hash;
        struct tally did; /* its time is how long it waited */
    } users[MODEL_USERS];
    double worse_s;     /* for so long it has been worse than usual */
    bool worse_by_bulk; /* that began as a newcomer began to move most of the bytes */
    /* For so long small requests ran beside large ones, and were seen to be served after them. */
    double beside_s, behind_s;
    uint32_t id_hash;
};

/* One sample, set beside the model. */
struct model_reading {
    struct tally cells[OP_KINDS][MODEL_SIZES][MODEL_DEPTHS]; /* its own */
    bool is_worse; /* some kind of request takes several times its usual time */
    /* A quota on bytes makes even a lone request pay for those that went before it. The sign is
     * that the device got worse just as bulk arrived, and that the bulk is still there. */
    bool pays_for_bulk;
    /* The share of the requests' time that is the device's own doing: a few that take far longer
     * than their like, and all taking longer than they should. */
    double tail_share, slower_share;
    double median_ms, tail_ms;
    double usual_ms;      /* what they would have taken before; unknown if it was never quicker */
    bool is_short_of_cpu; /* so that its times say nothing of the storage */
};

/* The time of one request with the least company that it was seen in. */
struct lone_time {
    double ms;      /* unknown if no such request was seen */
    double most_ms; /* with the error that so few requests leave */
    double depth;   /* the least at which enough of them were seen; or unknown */
};

void model_read_cells(const struct parties *parties, struct model_reading *reading);
void model_learn(struct device_model *model, const struct parties *parties,
                 const struct model_reading *reading);
/* By the past alone. */
struct lone_time model_least_time(const struct device_model *model, enum op op, double size_kib);
struct lone_time model_lone_time(const struct device_model *model,
                                 const struct model_reading *reading, enum op op, double size_kib);
/* What such requests have taken among so many; unknown if too few were seen. */
double model_ms_at(const struct device_model *model, enum op op, double size_kib, double depth);
void model_add_cells(struct model_reading *sum, const struct model_reading *reading);
/* How many times longer requests take than those of their kind, size and depth did; unknown unless
 * most of them have such a match. */
double model_compare_cells(const struct model_reading *before, const struct model_reading *after);
/* Whether the device has been serving these small requests one at a time, after those large ones.
 */
bool model_serves_in_turn(const struct device_model *model, const struct party *small,
                          const struct party *large);
/* What a party of that name usually did there; all 0 if it was not there. */
struct tally model_usual_of(const struct device_model *model, const struct party *party);
/* It does several times what it usually did. */
bool model_finds_new(const struct device_model *model, const struct party *party);
bool model_came_later(const struct device_model *model, const struct party *party,
                      const struct party *other);
