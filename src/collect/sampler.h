/* The live source: each call takes a snapshot of the machine and derives a frame from it. */
#pragma once

#include "collect/block/diskstats.h"
#include "collect/block/inventory.h"
#include "collect/block/nfs.h"
#include "collect/host/host.h"
#include "model/derive.h"
#include "util/poller.h"

struct sampler {
    struct sysroot root;
    struct diskstats diskstats;
    struct host host;
    struct inventory inventory;
    struct nfs nfs;
    struct snapshot snapshot;
    struct deriver deriver;
    struct frame frame;
};

/* `sysroot` may be NULL. After success the sampler must stay at its address until it is closed. */
bool sampler_open(struct sampler *sampler, const char *sysroot, struct error *error);
/* Fills sampler->frame. The first has no rates. */
bool sampler_sample(struct sampler *sampler, const struct interest *interest, struct error *error);
/* Has the loop tell it of hot-plug and of changes to the mount table. */
void sampler_watch(struct sampler *sampler, struct poller *poller);
void sampler_close(struct sampler *sampler);
