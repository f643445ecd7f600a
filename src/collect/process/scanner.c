#include "collect/process/scanner.h"

#include <fcntl.h>
#include <poll.h>

#include "collect/process/processes.h"
#include "util/clock.h"
#include "util/text.h"

/* The census of all open files is dear: it waits at least this long, and so many times its own
 * time. */
#define CENSUS_PAUSE_NS (3 * NS_PER_S)
enum { CENSUS_PAUSE_FACTOR = 100 };

struct scan_work {
    struct sysroot root;
    struct mounts mounts;
    struct foreign_mounts foreign;
    struct leases leases;
    struct file_finder finder;
    struct process_scanner processes;
    struct scan scan;
    int mounts_watch;
    int64_t census_due_ns;
};

static void do_scan(struct scan_work *work, const struct scan_request *request)
{
    struct scan *scan = &work->scan;
    if (work->mounts.count == 0 || poll(&(struct pollfd){work->mounts_watch, POLLPRI, 0}, 1, 0) > 0)
        mounts_load(&work->mounts, &work->root);
    if ((request->needs & (NEED_TOP | NEED_PROCESSES)) == 0)
        work->processes.last_ns = 0;
    else if (!request->files_only || work->processes.last_ns == 0)
        processes_scan(&work->processes, &work->finder,
                       (struct process_wishes){request->time, request->all,
                                               (request->needs & NEED_PROCESSES) != 0},
                       scan);
    scan->opened.count = 0;
    scan->opened_pid = request->opened_pid;
    scan->opened_hidden = request->opened_pid > 0 &&
                          !held_files_of(&work->finder, request->opened_pid, &scan->opened);
    const int64_t start_ns = clock_now_ns();
    if ((request->needs & NEED_CACHED_FILES) != 0 && start_ns >= work->census_due_ns) {
        held_most_cached(&work->finder, &scan->cached);
        work->census_due_ns =
            start_ns + MAX(CENSUS_PAUSE_NS, CENSUS_PAUSE_FACTOR * (clock_now_ns() - start_ns));
    }
}

static void serve(void *unused)
{
    (void)unused;
    static struct scan_work work;
    struct scan *scan = &work.scan;
    struct buf message = {0};
    struct error error;
    const bool ready =
        sysroot_open(&work.root, NULL, &error) && processes_open(&work.processes, &error);
    work.finder = (struct file_finder){open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC), &work.root,
                                       &work.mounts, &work.foreign, &work.leases};
    work.mounts_watch = mounts_open_watch(&work.root);
    while (parent_receive(&message) && !worker_cancelled) {
        struct scan_request request;
        memcpy(&request, message.bytes, sizeof request);
        if (ready)
            do_scan(&work, &request);
        else
            text_copy(scan->trouble, sizeof scan->trouble, error.text);
        message.length = 0;
        buf_add(&message, scan, sizeof *scan);
        buf_add(&message, scan->processes, scan->count * sizeof *scan->processes);
        buf_add(&message, scan->opened.files, scan->opened.count * sizeof *scan->opened.files);
        buf_add(&message, scan->cached.files, scan->cached.count * sizeof *scan->cached.files);
        if (!parent_send(message.bytes, message.length))
            break;
    }
}

bool scanner_ask(struct scanner *scanner, struct scan_request request)
{
    struct error error;
    if (scanner->asked_ns > 0) {
        scanner->scan.stale_s = seconds_of(clock_now_ns() - scanner->asked_ns);
        return false;
    }
    if (scanner->worker.pid == 0 &&
        !worker_start(&scanner->worker, "dmon-scan", serve, NULL, &error)) {
        text_copy(scanner->scan.trouble, sizeof scanner->scan.trouble, error.text);
        return false;
    }
    worker_send(&scanner->worker, &request, sizeof request, NULL, 0);
    scanner->asked_ns = clock_now_ns();
    return true;
}

/* The message is the scan and then its three arrays. */
static void take_scan(struct scan *scan, void *message)
{
    struct scan *sent = message;
    sent->processes = (void *)(sent + 1);
    sent->opened.files = (void *)(sent->processes + sent->count);
    sent->cached.files = sent->opened.files + sent->opened.count;
    scan_copy(scan, sent);
}

bool scanner_pump(struct scanner *scanner)
{
    if (!worker_pump(&scanner->worker)) { /* killed: the next request starts another */
        scanner_stop(scanner);
        return true;
    }
    if (!worker_receive(&scanner->worker, &scanner->message))
        return false;
    take_scan(&scanner->scan, scanner->message.bytes);
    scanner->asked_ns = 0;
    return true;
}

void scanner_stop(struct scanner *scanner)
{
    worker_cancel(&scanner->worker);
    worker_release(&scanner->worker);
    scan_free(&scanner->scan);
    buf_free(&scanner->message);
    scanner->asked_ns = 0;
}
