#include "simulated_disk.h"

#include "model/tables/disks.h"
#include "model/tables/owners.h"
#include "model/tables/requests.h"
#include "model/tables/waits.h"
#include "util/random.h"

#define FRAME_S 0.5
enum { MOST_THREADS = 64, DEPTHS = 7 };

struct thread {
    int reader, depth;
    bool waits;
    double next_s, issued_s, service_s;
};

struct sums {
    double requests, time_s, service_s, gaps_s, waited_s;
};

struct run {
    const struct simulated_disk *disk;
    struct thread threads[MOST_THREADS];
    int thread_count, in_flight;
    double free_s[MOST_CHANNELS], quota_s, last_end_s, now_s, busy_s;
    uint64_t dice;
    struct sums cells[MOST_READERS][DEPTHS], frame[MOST_READERS], whole[MOST_READERS];
};

static double uniform(uint64_t *dice)
{
    return ((double)(random_next(dice) >> 11) + 0.5) / (double)(UINT64_C(1) << 53);
}

static void issue(struct run *run, struct thread *thread)
{
    const struct simulated_disk *disk = run->disk;
    double *channel = &run->free_s[0];
    for (int i = 1; i < disk->channels; i++)
        channel = run->free_s[i] < *channel ? &run->free_s[i] : channel;
    const double start_s = MAX(MAX(run->now_s, run->quota_s), disk->channels > 0 ? *channel : 0);
    thread->service_s = disk->overhead_s * (disk->is_random ? -log(uniform(&run->dice)) : 1) +
                        disk->readers[thread->reader].size_kib / disk->kib_s;
    run->quota_s = disk->quota_ops_s > 0 ? start_s + 1 / disk->quota_ops_s : 0;
    thread->next_s = *channel = start_s + thread->service_s;
    thread->issued_s = run->now_s;
    thread->depth = ++run->in_flight;
    thread->waits = true;
}

static void complete(struct run *run, struct thread *thread, bool is_in_truth)
{
    int step = 0;
    while (1 << step < thread->depth)
        step++;
    struct sums *all[] = {&run->cells[thread->reader][step], &run->frame[thread->reader],
                          &run->whole[thread->reader]};
    for (size_t i = 0; i < COUNT_OF(all) - !is_in_truth; i++) {
        all[i]->requests++;
        all[i]->time_s += run->now_s - thread->issued_s;
        all[i]->service_s += thread->service_s;
        all[i]->gaps_s += run->now_s - MAX(run->last_end_s, thread->issued_s);
    }
    run->last_end_s = run->now_s;
    run->in_flight--;
    thread->waits = false;
    const double period_s = run->disk->readers[thread->reader].period_s;
    thread->next_s = MAX(run->now_s + 2e-5, thread->issued_s + period_s * 2 * uniform(&run->dice));
}

static void advance(struct run *run, double to_s)
{
    for (int i = 0; i < run->thread_count; i++)
        run->frame[run->threads[i].reader].waited_s += run->threads[i].waits * (to_s - run->now_s);
    run->busy_s += (run->in_flight > 0) * (to_s - run->now_s);
    run->now_s = to_s;
}

static void add_wait(struct frame *frame, const struct run *run, int index, enum wait_class kind,
                     double threads)
{
    struct wait_row *wait = frame_add_row(frame, &wait_schema);
    wait->pid = 100 + index;
    wait->command = run->disk->readers[index].name;
    wait->kind = kind;
    wait->device = kind == WAIT_READ ? "sda" : NULL;
    wait->threads = threads;
    wait->exact = true;
}

static void add_reader(struct frame *frame, const struct run *run, int index)
{
    const struct reader *reader = &run->disk->readers[index];
    const struct sums *sums = &run->frame[index];
    const double cpu = 2e-5 * sums->requests / FRAME_S;
    add_wait(frame, run, index, WAIT_READ, sums->waited_s / FRAME_S);
    add_wait(frame, run, index, WAIT_CPU, cpu);
    add_wait(frame, run, index, WAIT_OTHER,
             MAX(0, reader->threads - sums->waited_s / FRAME_S - cpu));
    if (sums->requests == 0)
        return;
    struct owner_row *owner = frame_add_row(frame, &owner_schema);
    owner->device = "sda";
    owner->pid = 100 + index;
    owner->command = reader->name;
    owner->op = OP_READ;
    owner->work = WORK_OWN;
    owner->requests_s = sums->requests / FRAME_S;
    owner->kib_s = owner->requests_s * reader->size_kib;
    owner->op_ms = 1000 * sums->time_s / sums->requests;
    owner->device_pct = 100 * sums->gaps_s / FRAME_S;
    for (int step = 0; step < DEPTHS; step++) {
        const struct sums *cell = &run->cells[index][step];
        if (cell->requests == 0)
            continue;
        struct request_row *row = frame_add_row(frame, &request_schema);
        row->device = "sda";
        row->op = OP_READ;
        row->depth = 1 << step;
        row->requests_s = cell->requests / FRAME_S;
        row->kib_s = row->requests_s * reader->size_kib;
        row->op_ms = 1000 * cell->time_s / cell->requests;
    }
}

static void fill_frame(struct frame *frame, const struct run *run)
{
    double requests = 0;
    double kib = 0;
    double time_s = 0;
    frame_reset(frame);
    frame->time.ns = (int64_t)((1.7e9 + run->now_s) * 1000) * NS_PER_MS;
    frame->interval_s = FRAME_S;
    for (int i = 0; i < run->disk->reader_count; i++) {
        requests += run->frame[i].requests;
        kib += run->frame[i].requests * run->disk->readers[i].size_kib;
        time_s += run->frame[i].time_s;
        if (run->disk->readers[i].begins_s < run->now_s)
            add_reader(frame, run, i);
    }
    struct disk_row *row = frame_add(frame, "sda", TYPE_DISK);
    row->op[OP_READ] = (struct op_figures){requests / FRAME_S, kib / FRAME_S,
                                           1000 * ratio(time_s, requests), ratio(kib, requests), 0};
    row->ops_s = requests / FRAME_S;
    row->busy_pct = 100 * run->busy_s / FRAME_S;
    frame_add(frame, "total", TYPE_TOTAL);
}

struct simulated_truth simulate(const struct simulated_disk *disk, double watched_s, double ends_s,
                                void (*take)(void *context, const struct frame *frame),
                                void *context)
{
    struct run run = {disk, .dice = disk->seed};
    struct frame frame = {0};
    struct simulated_truth truth;
    double all_begun_s = 0;
    for (int i = 0; i < disk->reader_count; i++) {
        all_begun_s = MAX(all_begun_s, disk->readers[i].begins_s);
        for (int t = 0; t < disk->readers[i].threads; t++)
            run.threads[run.thread_count++] = (struct thread){
                i, .next_s = disk->readers[i].begins_s + disk->overhead_s * uniform(&run.dice)};
    }
    for (int frames = 1; frames * FRAME_S <= ends_s;) {
        struct thread *next = &run.threads[0];
        for (int i = 1; i < run.thread_count; i++)
            next = run.threads[i].next_s < next->next_s ? &run.threads[i] : next;
        advance(&run, MIN(next->next_s, frames * FRAME_S));
        if (run.now_s < frames * FRAME_S) {
            next->waits ? complete(&run, next, run.now_s > all_begun_s) : issue(&run, next);
            continue;
        }
        if (take != NULL && run.now_s > watched_s) {
            fill_frame(&frame, &run);
            take(context, &frame);
        }
        memset(run.cells, 0, sizeof run.cells);
        memset(run.frame, 0, sizeof run.frame);
        run.busy_s = 0;
        frames++;
    }
    for (int i = 0; i < MOST_READERS; i++) {
        truth.ms[i] = 1000 * ratio(run.whole[i].time_s, run.whole[i].requests);
        truth.service_ms[i] = 1000 * ratio(run.whole[i].service_s, run.whole[i].requests);
        truth.in_flight[i] = run.whole[i].time_s / (ends_s - all_begun_s);
    }
    frame_free(&frame);
    return truth;
}
