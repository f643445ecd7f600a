/* make-recording DIR HOURS DEVICES [waits|traced]: a recording at 5 s that ends now, of a machine
 * whose devices, 20 processes and 4 files are busy in every sample. Every counter is drawn anew
 * each time, which is the worst that a real machine can be for gzip. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/delta.h"
#include "model/tables/active_files.h"
#include "model/tables/cgroups.h"
#include "model/tables/files.h"
#include "model/tables/latencies.h"
#include "model/tables/owners.h"
#include "model/tables/procs.h"
#include "model/tables/requests.h"
#include "model/tables/waits.h"
#include "output/recording.h"
#include "store/recording/upkeep.h"
#include "store/recording/writer.h"
#include "util/clock.h"
#include "util/random.h"
#include "util/text.h"

#define STEP_NS (5 * NS_PER_S)
enum {
    PROCESSES = 20,
    FILES = 32,
    ACTIVE_FILES = 4,
    REQUEST_CELLS = 6,
    SAMPLES_PER_CENSUS = 12,
    SAMPLES_PER_MEASURE = 3
};

static uint64_t seed = 1;

/* A whole number from half the mean to one and a half times it. */
static double about(double mean)
{
    return floor(mean * (0.5 + (double)(random_next(&seed) % 1000000) / 1e6));
}

static const char *numbered(struct frame *frame, const char *prefix, size_t number,
                            const char *suffix)
{
    char text[128];
    text_format(text, sizeof text, "%s%zu%s", prefix, number, suffix);
    return arena_keep(&frame->texts, text);
}

static void add_latencies(struct frame *frame, struct disk_row *row)
{
    for (enum op op = OP_READ; op <= OP_WRITE; op++) {
        struct histogram times = {0};
        for (int i = 0; i < 1000; i++)
            histogram_add(&times, (uint64_t)(about(600) * about(700) * about(1000) / 1000));
        frame_add_latencies(frame, row->device, op, &times);
        row->p50_ms = histogram_percentile_ns(&times, 50) / 1e6;
        row->p99_ms = row->read_p99_ms = histogram_percentile_ns(&times, 99) / 1e6;
        row->max_ms = row->write_p99_ms = histogram_percentile_ns(&times, 100) / 1e6;
    }
    row->oldest_ms = about(1000) / 1000;
    row->asked_kib_s = about(1e8) / 1024 / row->interval_s;
    row->fetched_kib_s = about(1e4) * 4 / row->interval_s;
    row->hit_pct = about(60000) / 1000;
}

static void fill_host(struct disk_row *total)
{
    const double per_s = 1 / total->interval_s;
    total->host = "db1";
    total->machine = (struct host_figures){.cached_kib = 2e7 + 4 * about(1e4),
                                           .active_kib = 1e7 + 4 * about(1e4),
                                           .dirty_kib = 4 * about(1e4),
                                           .writeback_kib = 4 * about(100),
                                           .dirty_background_kib = 2e6 + 4 * about(100),
                                           .dirty_limit_kib = 4e6 + 4 * about(100),
                                           .dirtied_kib_s = 4 * about(2e4) * per_s,
                                           .written_kib_s = 4 * about(2e4) * per_s,
                                           .evicted_kib_s = 4 * about(2e4) * per_s,
                                           .refault_kib_s = 4 * about(500) * per_s,
                                           .pressure_some_pct = about(1e4) / 1e3,
                                           .pressure_full_pct = about(5e3) / 1e3,
                                           .memory_kib = 32768000,
                                           .free_kib = 4 * about(1e5),
                                           .tmpfs_kib = 8192,
                                           .arc_kib = UNKNOWN,
                                           .arc_hit_pct = UNKNOWN,
                                           .read_in_kib_s = 4 * about(2e4) * per_s};
}

static void fill_condition(struct disk_row *row)
{
    row->mount = row->label;
    row->health = "ok";
    row->space_used_pct = 61.25;
    row->space_free_kib = 4e8 + 4 * about(1e3);
    row->inodes_used_pct = 1.5;
    row->temperature_c = 41;
    row->wear_pct = 3;
}

static void add_disks(struct frame *frame, size_t devices, bool traced)
{
    struct delta sum = delta_unknown();
    for (size_t i = 0; i <= devices; i++) {
        const struct delta delta = {{{about(2000), about(50), 8 * about(2e4), about(1500)},
                                     {about(1500), about(300), 8 * about(1e4), about(3000)},
                                     {0, 0, 0, 0},
                                     {about(100), 0, 0, about(100)}},
                                    4 * about(500),
                                    about(4500)};
        struct disk_row *row = i < devices
                                   ? frame_add(frame, numbered(frame, "nvme", i, "n1"), TYPE_DISK)
                                   : frame_add(frame, "total", TYPE_TOTAL);
        delta_fill_row(i < devices ? &delta : &sum, row);
        delta_add(&sum, &delta);
        row->queue = about(3);
        if (traced)
            add_latencies(frame, row);
        if (i == devices) {
            fill_host(row);
        } else {
            row->label = numbered(frame, "/srv/data", i, "");
            row->id = numbered(frame, "eui.0025388b91b4c7e", i, "");
            row->read_ahead_kib = 128;
            fill_condition(row);
        }
        row_round(row);
    }
}

static int busier_first(const void *left, const void *right)
{
    const double difference = ((const struct file_row *)right)->cached_bytes -
                              ((const struct file_row *)left)->cached_bytes;
    return (difference > 0) - (difference < 0);
}

static void add_processes(struct frame *frame, size_t devices)
{
    const double interval_s = 5 + (about(400) - 400) / 1e6;
    for (size_t i = 0; i <= PROCESSES; i++) {
        struct process_row *row = frame_add_row(frame, &process_schema);
        const double busy = i < PROCESSES; /* the last stands for the rest */
        row->interval_s = interval_s;
        row->pid = 41200 + 7 * (double)i;
        row->ppid = 1312;
        row->user = row->command = row->parent = "postgres";
        row->cmdline = numbered(frame, "postgres: shop orders 10.0.3.17(", 50112 + 13 * i,
                                about(2) > 1 ? ") UPDATE" : ") idle");
        row->parent_cmdline = "/usr/lib/postgresql/15/bin/postgres -D /srv/data0";
        row->cgroup = "/system.slice/postgresql.service";
        row->waiting_on = busy > 0 && about(4) > 4 ? "a read" : NULL;
        row->device = numbered(frame, "nvme", i % devices, "n1");
        row->app_read_kib_s = round_rate(about(1e5 + busy * 2e7) / 1024 / interval_s);
        row->app_write_kib_s = round_rate(about(1e5 + busy * 5e6) / 1024 / interval_s);
        row->read_kib_s = 4 * about(busy * 4000) / interval_s;
        row->write_kib_s = 4 * about(busy * 1000) / interval_s;
        row->cancelled_kib_s = 0;
        row->wait_pct = 5 * about(busy * 8);
    }
    processes_sort(frame_open_table(frame, &process_schema));
}

static void add_active_files(struct frame *frame, bool traced)
{
    static double pages[ACTIVE_FILES][2]; /* cached and dirty, as last measured */
    for (size_t i = 0; i < ACTIVE_FILES; i++) {
        struct active_file_row *row = frame_add_row(frame, &active_file_schema);
        row->path = numbered(frame, "/srv/data0/base/16384/", 16400 + 3 * i, "");
        row->device = "nvme0n1";
        row->command = "postgres";
        row->pid = 41200;
        row->users = PROCESSES;
        row->size_bytes = (double)GIB;
        if (frame->time.ns / STEP_NS % SAMPLES_PER_MEASURE == 0 || pages[i][0] == 0) {
            pages[i][0] = about(1e5);
            pages[i][1] = about(1000);
        }
        row->cached_bytes = 4096 * pages[i][0];
        row->dirty_bytes = 4096 * pages[i][1];
        if (!traced)
            continue;
        row->read_kib_s = row->fetched_kib_s = 4 * about(8000) / frame->interval_s;
        row->write_kib_s = 4 * about(2000) / frame->interval_s;
        row->dirtied_kib_s = 4 * about(2000) / frame->interval_s;
        row->asked_kib_s = 8 * about(8000) / frame->interval_s;
    }
    active_files_sort(frame_open_table(frame, &active_file_schema));
}

static void add_files(struct frame *frame, bool fresh)
{
    for (size_t i = 0; i < FILES; i++) {
        struct file_row *row = frame_add_row(frame, &cached_file_schema);
        *row = file_row_unknown(numbered(frame, "/srv/data0/base/16384/", 16400 + 3 * i, ""));
        row->time = frame->time;
        row->size_bytes = (double)GIB;
        row->cached_bytes = 4096 * about(1e5);
        row->dirty_bytes = 4096 * about(100);
        row->device = "nvme0n1";
        row->command = "postgres";
        row->pid = 41200;
    }
    struct table *files = frame_open_table(frame, &cached_file_schema);
    qsort(files->rows, files->count, sizeof(struct file_row), busier_first);
    files->state.fresh = fresh;
}

/* The machine, a slice and the server, each with the processes' sums on each device. */
static void add_cgroups(struct frame *frame, size_t devices)
{
    static const char *const paths[] = {"/", "/system.slice", "/system.slice/postgresql.service"};
    struct cgroup_row sums = {.pressure_some_pct = about(300) / 10,
                              .cached_kib = 2e7 + 4 * about(1e4),
                              .dirty_kib = 4 * about(1e4),
                              .refault_kib_s = about(400)};
    for (size_t i = 0; i < COUNT_OF(paths) * MIN(devices, 4); i++) {
        struct cgroup_row *row = frame_add_row(frame, &cgroup_schema);
        if (i % COUNT_OF(paths) == 0) {
            sums.read_kib_s = round_rate(4 * about(2e4) / frame->interval_s);
            sums.write_kib_s = round_rate(4 * about(5e3) / frame->interval_s);
        }
        row->cgroup = paths[i % COUNT_OF(paths)];
        row->name = text_or(strrchr(row->cgroup, '/') + 1, "(machine)");
        row->device = numbered(frame, "nvme", i / COUNT_OF(paths), "n1");
        row->counted_by = COUNTED_BY_PROCESSES;
        row->read_kib_s = sums.read_kib_s;
        row->write_kib_s = sums.write_kib_s;
        row->pressure_some_pct = sums.pressure_some_pct;
        row->cached_kib = sums.cached_kib;
        row->dirty_kib = sums.dirty_kib;
        row->refault_kib_s = sums.refault_kib_s;
    }
}

/* Each process runs, reads, syncs and sleeps, and owns some of its device's requests. */
static void add_waits(struct frame *frame, size_t devices)
{
    static const enum wait_class kinds[] = {WAIT_CPU, WAIT_CPU_QUEUE, WAIT_READ, WAIT_SYNC,
                                            WAIT_OTHER};
    for (size_t i = 0; i < PROCESSES * COUNT_OF(kinds); i++) {
        const size_t process = i / COUNT_OF(kinds);
        struct wait_row *row = frame_add_row(frame, &wait_schema);
        row->pid = 41200 + 7 * (double)process;
        row->command = "postgres";
        row->kind = kinds[i % COUNT_OF(kinds)];
        row->threads = about(200) / 1000;
        row->exact = true;
        if (!wait_is_storage(row->kind))
            continue;
        row->device = numbered(frame, "nvme", process % devices, "n1");
        row->file =
            numbered(frame, "/srv/data0/base/16384/", 16400 + 3 * (process % ACTIVE_FILES), "");
        row->waits_s = about(500) / 5;
    }
    waits_sort(frame_open_table(frame, &wait_schema));
    for (size_t i = 0; i < devices * MAX(PROCESSES / devices, 1) * 2; i++) {
        struct owner_row *row = frame_add_row(frame, &owner_schema);
        row->device = numbered(frame, "nvme", i / 2 / MAX(PROCESSES / devices, 1), "n1");
        row->pid = 41200 + 7 * (double)(i / 2 % PROCESSES);
        row->command = "postgres";
        row->op = i % 2 == 0 ? OP_READ : OP_WRITE;
        row->requests_s = about(400) / 5;
        row->kib_s = 8 * row->requests_s;
        row->op_ms = about(700) / 1000;
        row->device_pct = about(400) / 100;
    }
    for (size_t i = 0; i < devices * REQUEST_CELLS; i++) {
        struct request_row *row = frame_add_row(frame, &request_schema);
        row->device = numbered(frame, "nvme", i / REQUEST_CELLS, "n1");
        row->op = i % 2 == 0 ? OP_READ : OP_WRITE;
        row->size_kib = 16;
        row->depth = row->mean_depth = 1U << (i % REQUEST_CELLS / 2);
        row->requests_s = about(500) / 5;
        row->kib_s = 8 * row->requests_s;
        row->op_ms = about(700) / 1000;
        row->queued_ms = about(10) / 1000;
    }
}

int main(int argc, char **argv)
{
    static struct recording_writer writer;
    static const struct selection everything;
    struct frame frame = {0};
    struct error error = {.text = "usage: make-recording DIR HOURS DEVICES [waits|traced]"};
    uint64_t hours = 0;
    uint64_t devices = 0;
    bool ok =
        argc >= 4 && parse_u64(argv[2], &hours) && parse_u64(argv[3], &devices) && devices > 0;
    const bool traced = argc > 4 && text_equal(argv[4], "traced");
    const int64_t end_ns = clock_wall_ns() / NS_PER_HOUR * NS_PER_HOUR;
    writer.folder =
        (struct folder){argv[1], recorded_tables(), {.text = "all"}, .directory = -1, .marker = -1};
    writer.selection = &everything;
    ok = ok && recording_open(&writer, &error);
    for (int64_t ns = end_ns - (int64_t)hours * NS_PER_HOUR; ok && ns < end_ns; ns += STEP_NS) {
        frame_reset(&frame);
        frame.time = (struct timestamp){ns + 317 * NS_PER_MS, 0};
        frame.interval_s = 5 + (about(200) - 200) / 1e6;
        add_disks(&frame, devices, traced);
        add_processes(&frame, devices);
        add_active_files(&frame, traced);
        if (argc > 4)
            add_waits(&frame, devices);
        add_cgroups(&frame, devices);
        add_files(&frame, ns / STEP_NS % SAMPLES_PER_CENSUS == 0);
        ok = recording_append(&writer, &frame, &error);
        if (ok && ns % (24 * NS_PER_HOUR) == 0)
            ok = upkeep_run(writer.folder, end_ns, &error);
    }
    if (ok) {
        recording_close(&writer);
        ok = upkeep_run(writer.folder, end_ns, &error);
    }
    frame_free(&frame);
    if (!ok)
        warn_user("%s", error.text);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
