#include "util/flusher.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

/* A sync begins only with a sample, so two of them are under twice this apart, or else one
 * interval. That leaves the disk two of the ten seconds that a power cut may cost. */
#define PAUSE_NS (4 * NS_PER_S)
/* The service locks its memory, and so should not map the usual 8 MB. */
enum { STACK_BYTES = 256 * 1024 };

void flusher_begin(struct flusher *flusher)
{
    flusher->due_ns = clock_now_ns() + PAUSE_NS;
}

void flusher_note(struct flusher *flusher, const char *name)
{
    struct flusher_files *changed = &flusher->changed;
    for (size_t i = 0; i < changed->count; i++)
        if (text_equal(changed->names[i], name))
            return;
    /* While a sync hangs, the names pile up. The newest matter most. */
    if (changed->count == FLUSHER_FILES)
        changed->count = 0;
    text_copy(changed->names[changed->count++], sizeof changed->names[0], name);
}

/* It opens the files anew, because a copy of the writer's descriptor would hold the writer's lock.
 */
static void *sync_files(void *argument)
{
    struct flusher *flusher = argument;
    const size_t count = flusher->syncing.count;
    int fds[FLUSHER_FILES];
    for (size_t i = 0; i < count; i++) {
        fds[i] = openat(flusher->directory, flusher->syncing.names[i],
                        O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        /* With all the data on its way, one commit of the journal serves every file. */
        if (fds[i] >= 0)
            (void)sync_file_range(fds[i], 0, 0, SYNC_FILE_RANGE_WRITE); /* the sync tells */
    }
    for (size_t i = 0; i < count; i++) {
        /* A file may have been moved or compressed since, and not every directory can be synced. */
        if (fds[i] >= 0 && fdatasync(fds[i]) != 0 && errno != EINVAL)
            flusher->failure = errno;
        io_close(&fds[i]);
    }
    io_close(&flusher->directory);
    flusher->busy = false;
    return NULL;
}

static bool start_thread(struct flusher *flusher)
{
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    const bool started = pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED) == 0 &&
                         pthread_attr_setstacksize(&attributes, STACK_BYTES) == 0 &&
                         pthread_create(&thread, &attributes, sync_files, flusher) == 0;
    (void)pthread_attr_destroy(&attributes); /* it cannot fail */
    return started;
}

void flusher_tick(struct flusher *flusher, int directory, const char *path, struct error *notice)
{
    const int64_t now_ns = clock_now_ns();
    if (flusher->failure != 0 && !flusher->told_failure) {
        error_set(notice, flusher->failure, false, "cannot sync %s", path);
        flusher->told_failure = true;
    }
    if (now_ns < flusher->due_ns || flusher->busy || flusher->changed.count == 0)
        return;
    flusher->directory = fcntl(directory, F_DUPFD_CLOEXEC, 3);
    if (flusher->directory < 0) {
        flusher->failure = errno;
        return;
    }
    flusher->syncing.count = flusher->changed.count;
    memcpy(flusher->syncing.names, flusher->changed.names,
           flusher->changed.count * sizeof flusher->changed.names[0]);
    flusher->changed.count = 0;
    flusher->due_ns = now_ns + PAUSE_NS;
    flusher->busy = true;
    if (!start_thread(flusher))
        sync_files(flusher);
}
