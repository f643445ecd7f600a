/* What must hold over any sequence of counters with wraps, resets and hot-plug. */
#include "unit.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "output/formats/format.h"
#include "scene.h"
#include "store/log_texts.h"
#include "store/log_writer.h"
#include "store/source.h"
#include "util/io.h"
#include "util/random.h"
#include "util/text.h"

enum { SEEDS = 40, SAMPLES = 150 };

struct run {
    struct scene scene;
    uint64_t random;
    struct counters before[SCENE_DEVICES];
    enum state state[SCENE_DEVICES]; /* new, reset, or ok for any state with rates */
};

static uint32_t below(struct run *run, uint32_t limit)
{
    return (uint32_t)(random_next(&run->random) % limit);
}

static void begin(struct run *run, uint64_t seed)
{
    static const char *const labels[] = {"plain",    "a,b",  "say \"x\"", "=1+1", "-",
                                         " padded ", "it's", "żółw",      "'x",   "a;b"};
    static const struct {
        const char *name, *parents;
        enum device_type type;
    } devices[] = {{"sda", NULL, TYPE_DISK},       {"sda1", "sda", TYPE_PART},
                   {"sdb", NULL, TYPE_DISK},       {"md0", "sda1 sdb", TYPE_MD},
                   {"dm-0", "md0", TYPE_DM},       {"loop0", NULL, TYPE_LOOP},
                   {"cciss/c0d0", NULL, TYPE_DISK}};
    *run = (struct run){.random = seed};
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        struct scene_device *device =
            scene_add(&run->scene, devices[i].name, devices[i].type, devices[i].parents);
        device->info.label = memory_copy_text(labels[below(run, COUNT_OF(labels))]);
        device->counters.counted = below(run, COUNTED_FLUSHES + 1);
        device->counters.op[OP_WRITE].sectors = random_next(&run->random) >> 1;
    }
    scene_sample(&run->scene, 1);
}

static void grow(struct run *run, struct counters *counters)
{
    for (enum op op = OP_READ; op < OP_KINDS; op++) {
        const uint32_t requests = below(run, 1U << below(run, 20));
        counters->op[op].requests += requests;
        counters->op[op].merges += below(run, requests + 1);
        counters->op[op].sectors += (uint64_t)requests * below(run, 2048);
        /* Steps of up to the whole range: wraps, and what looks like a step back. */
        counters->op[op].ms += (uint32_t)random_next(&run->random) >> below(run, 32);
    }
    counters->busy_ms += (uint32_t)random_next(&run->random) >> below(run, 32);
    counters->queue_ms += (uint32_t)random_next(&run->random) >> below(run, 32);
    counters->in_flight = below(run, 3);
}

static enum state change(struct run *run, struct scene_device *device)
{
    const uint32_t event = below(run, 20);
    if (event == 0) {
        device->absent = !device->absent;
        return STATE_NEW;
    }
    if (event == 1 && device->counters.op[OP_READ].requests > 1) {
        device->counters = (struct counters){.counted = device->counters.counted};
        scene_complete(device, OP_READ, 1, 1);
        return STATE_RESET;
    }
    if (event > 5)
        grow(run, &device->counters);
    return STATE_OK;
}

static void step(struct run *run)
{
    for (size_t i = 0; i < run->scene.count; i++) {
        run->before[i] = run->scene.devices[i].counters;
        run->state[i] = change(run, &run->scene.devices[i]);
    }
    for (size_t i = 0; i < HOST_FIGURES; i++)
        if (host_columns[i].counter)
            *host_figure(&run->scene.machine, i) += (double)below(run, 1000000) - 100000;
    assert_true(scene_sample(&run->scene, 1e-3 + below(run, 1U << below(run, 27)) * 1.001e-6));
}

static void for_each_sample(void (*check)(const struct run *run))
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct run run;
        begin(&run, seed);
        for (int i = 0; i < SAMPLES; i++) {
            step(&run);
            check(&run);
        }
        scene_free(&run.scene);
    }
}

static void check_ranges(const struct run *run)
{
    for (size_t r = 0; r < disk_count(&run->scene.frame); r++) {
        const struct disk_row *row = disk_at(&run->scene.frame, r);
        /* Read directly, since a column would hide an infinity as absent. */
        double figures[ROW_FIGURES];
        memcpy(figures, (const char *)row + ROW_FIGURES_AT, sizeof figures);
        for (size_t i = 0; i < ROW_FIGURES; i++)
            assert_false(figures[i] < 0 || isinf(figures[i]));
        assert_false(row->busy_pct > 100 || row->machine.pressure_some_pct > 100);
    }
}

TEST(no_figure_is_negative_or_infinite)
{
    for_each_sample(check_ranges);
}

static void assert_adds_up(const struct disk_row *row, double rate, double growth)
{
    /* A rate is rounded to thousandths. */
    assert_near(or_zero(rate) * row->interval_s, growth,
                0.00051 * row->interval_s + growth * 1e-14);
}

static void check_growth(const struct run *run, enum op op)
{
    double physical = 0;
    for (size_t i = 0; i < run->scene.count; i++) {
        const struct scene_device *device = &run->scene.devices[i];
        if (device->absent) {
            assert_null(frame_find(&run->scene.frame, device->name));
            continue;
        }
        const struct disk_row *row = scene_row(&run->scene, device->name);
        if (run->state[i] != STATE_OK) {
            assert_int_equal(row->state, run->state[i]);
            assert_unknown(row->op[op].per_s);
            continue;
        }
        const struct op_counters *now = &device->counters.op[op];
        const struct op_counters *before = &run->before[i].op[op];
        assert_adds_up(row, row->op[op].per_s, (double)(now->requests - before->requests));
        assert_adds_up(row, row->op[op].kib_s, (double)(now->sectors - before->sectors) / 2);
        const bool is_alone =
            row->type == TYPE_PART && frame_find(&run->scene.frame, row->parents) == NULL;
        physical +=
            row->type == TYPE_DISK || is_alone ? (double)(now->requests - before->requests) : 0;
    }
    const struct disk_row *total = scene_row(&run->scene, "total");
    assert_adds_up(total, total->op[op].per_s, physical);
}

static void check_reads_and_writes(const struct run *run)
{
    check_growth(run, OP_READ);
    check_growth(run, OP_WRITE);
}

TEST(rates_times_intervals_give_the_growth)
{
    for_each_sample(check_reads_and_writes);
}

static void step_with_notes(struct run *run)
{
    step(run);
    if (below(run, 10) == 0)
        frame_add_event(&run->scene.frame, "mark", "one, \"two\";\nthree");
    log_texts_spell(&run->scene.frame, true);
}

static void write_log(uint64_t seed, int fd)
{
    const struct selection everything = {0};
    struct run run;
    struct buf text = {0};
    struct listing listing = {0};
    begin(&run, seed);
    log_columns(&listing.columns);
    csv_add_header(&text, &listing.columns);
    for (int i = 0; i < SAMPLES; i++) {
        step_with_notes(&run);
        selection_fill(&everything, (struct arrangement){0}, &run.scene.frame, &listing);
        format_csv.page(&text, &(struct page){.listing = &listing});
    }
    assert_true(io_write_all(fd, text.bytes, text.length));
    listing_free(&listing);
    buf_free(&text);
    scene_free(&run.scene);
}

TEST(a_frame_survives_the_log)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct run run;
        struct source source;
        struct error error = {0};
        char path[64];
        int fd = memfd_create("log", MFD_CLOEXEC);
        write_log(seed, fd);
        text_format(path, sizeof path, "/proc/self/fd/%d", fd);
        assert_true(source_open(&source, path, (struct source_options){0}, &error));
        begin(&run, seed);
        for (int i = 0; i < SAMPLES; i++) {
            step_with_notes(&run);
            const enum next next = source_next(&source, &error);
            assert_string_equal(error.text, "");
            assert_int_equal(next, NEXT_FOUND);
            assert_frames_equal(&source.frame, &run.scene.frame);
        }
        assert_int_equal(source_next(&source, &error), NEXT_END);
        source_close(&source);
        scene_free(&run.scene);
        io_close(&fd);
    }
}

int main(void)
{
    const struct CMUnitTest properties[] = {
        cmocka_unit_test(no_figure_is_negative_or_infinite),
        cmocka_unit_test(rates_times_intervals_give_the_growth),
        cmocka_unit_test(a_frame_survives_the_log),
    };
    return cmocka_run_group_tests(properties, NULL, NULL);
}
