/* Makes the live frame. The sampler begins it with the disks, and each collector that is needed
 * adds its table. One that can block runs in a worker of its own, so a hung one delays no other. */
#pragma once

#include "collect/collector.h"
#include "util/poller.h"

/* A zeroed one is closed. Once open, it must stay at its address. */
struct collection {
    struct sampler sampler;
    struct collect_request request;
    struct running_collector *each;
    bool has_news; /* a worker has answered since the last join */
};

/* Gives the tables that the collectors fill, and returns their number. */
size_t collection_schemas(const struct schema *schemas[MOST_TABLES]);

bool collection_open(struct collection *collection, const char *sysroot, struct error *error);
/* Starts at once what the request newly needs. */
bool collection_adjust(struct collection *collection, struct collect_request request,
                       struct error *error);
/* Begins the next frame, which is sampler.frame, and asks the workers for their tables. */
bool collection_sample(struct collection *collection, const struct selection *selection,
                       struct error *error);
void collection_watch(struct collection *collection, struct poller *poller);
/* When the oldest question that a frame should wait for was asked; 0 if all are answered. */
int64_t collection_asked_ns(const struct collection *collection);
/* Blocks until the worker that counts waits has begun, for which it loads its programs. */
void collection_await_census(struct collection *collection, int64_t deadline_ns);
/* Puts the workers' latest tables into the frame: when it is due, and again if one comes `late`. */
void collection_join(struct collection *collection, bool late);
/* The state of a collector that runs in the loop; NULL while it does not. */
void *collection_state(const struct collection *collection, const struct collector *collector);
void collection_close(struct collection *collection);
