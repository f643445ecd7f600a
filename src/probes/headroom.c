#include "probes/headroom.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "probes/target.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/memory.h"
#include "util/random.h"
#include "util/text.h"

struct reader {
    const struct headroom_probe *probe;
    pthread_t thread;
    int fd, failure;
    uint64_t blocks, random;
    int64_t until_ns;
};

static void *read_until_done(void *argument)
{
    struct reader *reader = argument;
    const struct headroom_plan *plan = &reader->probe->plan;
    struct headroom_progress *progress = reader->probe->progress;
    char *buffer = io_buffer_new(plan->block_bytes, reader->random);
    uint64_t block = random_next(&reader->random);
    reader->failure = buffer == NULL ? ENOMEM : 0;
    for (int64_t now_ns = clock_now_ns();
         reader->failure == 0 && now_ns < reader->until_ns && !worker_cancelled;) {
        const int64_t before_ns = now_ns;
        block = (plan->is_sequential ? block + 1 : random_next(&reader->random)) % reader->blocks;
        if (pread(reader->fd, buffer, plan->block_bytes, (off_t)(block * plan->block_bytes)) < 0)
            reader->failure = errno;
        now_ns = clock_now_ns();
        progress->read_ns += (uint64_t)(now_ns - before_ns);
        progress->reads++;
    }
    free(buffer);
    return NULL;
}

/* Returns the first failure's errno, or 0. */
static int read_in_threads(const struct reader *model)
{
    const uint32_t depth = model->probe->plan.depth;
    struct reader *readers = memory_new(depth, sizeof *readers);
    uint32_t started = 0;
    int failure = 0;
    while (failure == 0 && started < depth) {
        readers[started] = *model;
        readers[started].random += started;
        failure =
            pthread_create(&readers[started].thread, NULL, read_until_done, &readers[started]);
        started += failure == 0;
    }
    while (started-- > 0) {
        if (pthread_join(readers[started].thread, NULL) != 0)
            abort(); /* it would go on using its record */
        failure = failure != 0 ? failure : readers[started].failure;
    }
    free(readers);
    return failure;
}

static bool read_device(const struct headroom_probe *probe, struct error *error)
{
    const struct headroom_plan *plan = &probe->plan;
    char path[DEVICE_NAME_MAX + 8];
    text_format(path, sizeof path, "/dev/%s", plan->device);
    struct reader model = {probe, .fd = open(path, O_RDONLY | O_DIRECT | O_CLOEXEC),
                           .random = (uint64_t)clock_wall_ns(),
                           .until_ns = clock_now_ns() + plan->time_ns};
    const off_t length = model.fd >= 0 ? lseek(model.fd, 0, SEEK_END) : -1;
    int failure = length < 0 ? errno : 0;
    model.blocks = (uint64_t)MAX(length, 0) / plan->block_bytes;
    if (failure == 0)
        failure = model.blocks > 0 ? read_in_threads(&model) : ENODATA;
    io_close(&model.fd);
    if (failure == 0)
        return true;
    error_set(error, failure, false, "cannot read %s", path);
    if (failure == EACCES)
        error_hint(error, "try sudo");
    return false;
}

static void run_worker(void *argument)
{
    const struct headroom_probe *probe = argument;
    probe->progress->has_failed = !read_device(probe, &probe->progress->failure);
}

bool headroom_start(struct headroom_probe *probe, const struct headroom_plan *plan,
                    struct error *error)
{
    probe->plan = *plan;
    probe->progress = worker_shared_new(sizeof *probe->progress);
    if (probe->progress == NULL)
        return fail_errno(error, errno, "cannot start the probe");
    return worker_start(&probe->worker, "dmon-probe", run_worker, probe, error);
}

void headroom_stop(struct headroom_probe *probe)
{
    worker_cancel(&probe->worker);
    worker_release(&probe->worker);
    worker_shared_free(probe->progress, sizeof *probe->progress);
    probe->progress = NULL;
}
