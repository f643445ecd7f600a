#include "unit.h"

#include "scene.h"
#include "store/log_writer.h"
#include "util/text.h"

#define EPOCH_NS (1700000000 * NS_PER_S)

struct scene_device *scene_add(struct scene *scene, const char *name, enum device_type type,
                               const char *parents)
{
    assert_true(scene->count < SCENE_DEVICES);
    struct scene_device *device = &scene->devices[scene->count++];
    *device = (struct scene_device){.name = name,
                                    .info = {.type = type, .read_ahead_kib = 128},
                                    .counters = {.counted = COUNTED_FLUSHES}};
    if (parents != NULL)
        device->info.parents = memory_copy_text(parents);
    scene_complete(device, OP_READ, 1, 1);
    return device;
}

void scene_complete(struct scene_device *device, enum op op, uint32_t requests, uint32_t ms_each)
{
    struct counters *counters = &device->counters;
    counters->op[op].requests += requests;
    counters->op[op].sectors += op == OP_FLUSH ? 0 : 8 * (uint64_t)requests;
    counters->op[op].ms += requests * ms_each;
    counters->busy_ms += requests * ms_each;
    counters->queue_ms += requests * ms_each;
}

bool scene_sample(struct scene *scene, double seconds_later)
{
    struct snapshot *snapshot = &scene->snapshot;
    scene->now_ns += llround(seconds_later * 1e9);
    snapshot_reset(snapshot);
    snapshot->steady_ns = scene->now_ns;
    snapshot->time = (struct timestamp){EPOCH_NS + scene->now_ns, 3600};
    snapshot->machine = scene->machine;
    for (size_t i = 0; i < scene->count; i++) {
        const struct scene_device *device = &scene->devices[i];
        if (device->absent)
            continue;
        struct reading *reading = snapshot_add(snapshot);
        *reading = (struct reading){.counters = device->counters, .info = &device->info};
        text_copy(reading->name, sizeof reading->name, device->name);
    }
    return derive_frame(&scene->deriver, snapshot, &scene->frame);
}

const struct disk_row *scene_row(const struct scene *scene, const char *name)
{
    const struct disk_row *row = frame_find(&scene->frame, name);
    assert_non_null(row);
    return row;
}

void scene_free(struct scene *scene)
{
    for (size_t i = 0; i < scene->count; i++)
        device_info_release(&scene->devices[i].info);
    snapshot_free(&scene->snapshot);
    deriver_clear(&scene->deriver);
    frame_free(&scene->frame);
}

static void assert_cells_equal(const struct column *column, const struct disk_row *actual,
                               const struct disk_row *expected)
{
    const struct value a = column_value(column, actual);
    const struct value b = column_value(column, expected);
    check_near(column_number(column, actual), column_number(column, expected), 0, column->key,
               __FILE__, __LINE__);
    assert_int_equal(a.kind, b.kind);
    if (a.kind == VALUE_TEXT && b.kind == VALUE_TEXT)
        assert_string_equal(a.text, b.text);
    if (a.kind == VALUE_TIME && b.kind == VALUE_TIME)
        assert_string_equal(timestamp_rfc3339(*a.time).text, timestamp_rfc3339(*b.time).text);
}

void assert_frames_equal(const struct frame *actual, const struct frame *expected)
{
    assert_int_equal(disk_count(actual), disk_count(expected));
    assert_figure(actual->interval_s, expected->interval_s);
    struct column_list logged = {0};
    log_columns(&logged);
    for (size_t r = 0; r < disk_count(actual); r++)
        for (size_t c = 0; c < logged.count; c++)
            assert_cells_equal(logged.at[c], disk_at(actual, r), disk_at(expected, r));
}
