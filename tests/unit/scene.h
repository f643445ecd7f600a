/* A made-up machine whose counters a test sets, and the frames that the model derives from it. */
#pragma once

#include "model/derive.h"
#include "model/tables/events.h"

enum { SCENE_DEVICES = 12 };

struct scene_device {
    const char *name;
    struct device_info info;
    struct counters counters;
    bool absent;
};

/* A zeroed one is empty. */
struct scene {
    struct scene_device devices[SCENE_DEVICES];
    size_t count;
    int64_t now_ns;
    struct host_figures machine;
    struct snapshot snapshot;
    struct deriver deriver;
    struct frame frame;
};

/* `parents` may be NULL. The device has every group of counters, and has been read once. */
struct scene_device *scene_add(struct scene *scene, const char *name, enum device_type type,
                               const char *parents);
/* Completes requests of 4 KiB, one at a time. */
void scene_complete(struct scene_device *device, enum op op, uint32_t requests, uint32_t ms_each);
bool scene_sample(struct scene *scene, double seconds_later);
/* Fails the test if the frame has no such row. */
const struct disk_row *scene_row(const struct scene *scene, const char *name);
void scene_free(struct scene *scene);

void assert_frames_equal(const struct frame *actual, const struct frame *expected);
