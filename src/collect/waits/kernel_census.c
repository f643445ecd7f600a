/* The census from the task iterator, and from what the hooks have left in the maps. */
#include <bpf/bpf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "collect/files/held_files.h"
#include "collect/trace/map_delta.h"
#include "collect/trace/paths.h"
#include "collect/waits/kernel_programs.h"
#include "util/io.h"
#include "util/text.h"

struct counted_site {
    struct site site;
    struct site_time time;
};

struct frame_clues {
    uint64_t innermost, outer;
};

struct device_seen {
    char name[DEVICE_NAME_MAX];
    bool is_remote;
};

struct kernel_census {
    struct wait_programs programs;
    bool timed;
    struct buf records; /* struct task_record, by tid once all are in */
    struct counted_site *sites;
    size_t site_count, site_capacity;
    struct name_map frames; /* bounded by the kernel's calls that lead to a sleep */
    /* Of this sample and the last, since a site can come just after its stack has been taken. */
    struct name_map stacks[2], files[2];
    struct name_map devices, holders; /* of this sample */
    struct all_device_stats mounts;
    uint64_t losses[WAIT_LOSSES];
};

static struct phrase key_of(uint64_t number)
{
    struct phrase key = {""};
    text_format(key.text, sizeof key.text, "%" PRIx64, number);
    return key;
}

static const void *find_recent(const struct name_map maps[2], uint64_t number)
{
    const struct phrase key = key_of(number);
    const void *found = name_map_find(&maps[0], key.text);
    return found != NULL ? found : name_map_find(&maps[1], key.text);
}

static void begin_generation(struct name_map maps[2], size_t record_size)
{
    name_map_clear(&maps[1]);
    maps[1] = maps[0];
    maps[0] = (struct name_map){.record_size = record_size};
}

static void take_ended(void *context, const void *key, const void *record)
{
    (void)key;
    buf_add(&((struct kernel_census *)context)->records, record, sizeof(struct task_record));
}

static void take_site(void *context, const void *site, const void *time)
{
    struct kernel_census *source = context;
    struct counted_site *it = ARRAY_PUSH(source->sites, source->site_count, source->site_capacity);
    memcpy(&it->site, site, sizeof it->site);
    memcpy(&it->time, time, sizeof it->time);
}

static void take_stack(void *context, const void *key, const void *value)
{
    struct kernel_census *source = context;
    const struct wait_stack *stack = value;
    uint64_t *clues =
        name_map_obtain(&source->stacks[0], key_of(*(const uint64_t *)key).text, NULL);
    for (size_t i = 0; i < STACK_FRAMES && stack->frames[i] != 0; i++) {
        bool added = false;
        char function[SYMBOL_BYTES];
        struct frame_clues *frame =
            name_map_obtain(&source->frames, key_of(stack->frames[i]).text, &added);
        if (added) {
            wait_programs_name_frame(&source->programs, stack->frames[i], function);
            *frame = (struct frame_clues){classify_frame(function, true),
                                          classify_frame(function, false)};
        }
        *clues |= i == 0 ? frame->innermost : frame->outer;
    }
}

static void take_file(void *context, const void *key, const void *name)
{
    struct kernel_census *source = context;
    memcpy(name_map_obtain(&source->files[0], key_of(*(const uint64_t *)key).text, NULL), name,
           sizeof(struct file_name));
}

static struct task_io io_of(struct io_counters io)
{
    return (struct task_io){(double)io.app_read, (double)io.app_write, (double)io.read,
                            (double)io.write, (double)io.cancelled};
}

static void add_task(struct census *census, const struct task_record *record)
{
    struct task_seen *task = ARRAY_PUSH(census->tasks, census->task_count, census->task_capacity);
    *task = (struct task_seen){.pid = (int32_t)record->pid,
                               .tid = (int32_t)record->tid,
                               .ppid = (int32_t)record->ppid,
                               .first_ppid = (int32_t)record->first_ppid,
                               .born_ns = (int64_t)record->born_ns,
                               .ended_ns = (int64_t)record->ended_ns,
                               .run_ns = record->run_ns,
                               .queue_ns = record->queue_ns,
                               .unplaced_ns = record->unplaced_ns,
                               .child_faults = record->child_faults,
                               .io = io_of(record->io),
                               .gone_io = io_of(record->gone_io),
                               .kernel_thread = record->kernel_thread,
                               .ended = record->ended,
                               .runs = record->runs};
    memcpy(task->name, record->name, sizeof task->name - 1);
    memcpy(task->process_name, record->process_name, sizeof task->process_name - 1);
}

/* btrfs, overlays and file servers have numbers that only a mount table explains. */
static const struct device_seen *device_of(struct kernel_census *source, uint32_t number,
                                           int32_t user)
{
    const struct file_finder *finder = file_finder_get();
    const dev_t id = makedev(number >> KERNEL_MINOR_BITS, number % (1U << KERNEL_MINOR_BITS));
    struct device_seen *device = name_map_obtain(&source->devices, key_of(number).text, NULL);
    if (number == 0 || device->name[0] != '\0' || device->is_remote)
        return device;
    if (major(id) != 0) {
        char path[48];
        char target[512];
        text_format(path, sizeof path, "sys/dev/block/%u:%u", major(id), minor(id));
        const char *last = io_read_link(finder->root->fd, path, target, sizeof target)
                               ? strrchr(target, '/')
                               : NULL;
        text_copy(device->name, sizeof device->name, last != NULL ? last + 1 : "");
        return device;
    }
    const struct mount *mount = mounts_of_number(finder->mounts, id);
    const struct mounts *foreign =
        mount == NULL ? foreign_mounts_of(finder->foreign, finder->root, user) : NULL;
    if (foreign != NULL)
        mount = mounts_of_number(foreign, id);
    if (mount == NULL)
        return device;
    const char *names = mounts_devices_under(finder->mounts, mount);
    text_next_word(&names, ' ', device->name, sizeof device->name);
    device->is_remote = text_has_word("nfs nfs4 cifs smb3 ceph 9p fuse", ' ', mount->type) ||
                        text_after(mount->type, "fuse.") != NULL;
    return device;
}

/* A fault in the midst of a call is not about that call's file. Where the call names no file, the
 * last request gives the device, and its file too if the wait is for that request. */
static struct place place_of(const struct site *site, enum wait_class kind)
{
    const bool is_of_request = kind == WAIT_PAGE_FAULT || kind == WAIT_ASYNC ||
                               (kind == WAIT_READ && site->call != CALL_READ);
    if (is_of_request)
        return site->request;
    if (kind == WAIT_SWAP)
        return (struct place){.device = site->request.device};
    if (site->subject.device != 0 || kind == WAIT_LOCK || kind == WAIT_REMOTE ||
        kind == WAIT_FROZEN || kind == WAIT_UNKNOWN)
        return site->subject;
    return (struct place){.device = site->request.device};
}

static void name_place(struct kernel_census *source, struct place place, struct wait_seen *wait,
                       struct census *census)
{
    static struct buf path; /* kept, so that a site allocates nothing */
    const struct device_seen *device = device_of(source, place.device, wait->pid);
    const struct file_name *file = find_recent(source->files, place.file);
    wait->device = arena_keep(&census->texts, device->name);
    if (device->is_remote && wait->what.kind != WAIT_REMOTE && wait->what.kind != WAIT_LOCK &&
        wait->what.kind != WAIT_DIRTY_LIMIT)
        wait->what = (struct classified){WAIT_REMOTE, wait_class_phrases[WAIT_REMOTE]};
    if (file == NULL)
        return;
    path.length = 0;
    paths_name_file(&source->mounts, file, wait->pid, wait->device, &path);
    wait->file = arena_keep(&census->texts, buf_text(&path));
}

static int by_tid(const void *left, const void *right)
{
    const uint32_t a = ((const struct task_record *)left)->tid;
    const uint32_t b = ((const struct task_record *)right)->tid;
    return (a > b) - (a < b);
}

static size_t record_count(const struct kernel_census *source)
{
    return source->records.length / sizeof(struct task_record);
}

/* NULL for one that has gone, or is outside dmon's PID namespace. */
static const struct task_record *holder_of(struct kernel_census *source, uint32_t global_pid)
{
    const struct task_record *records = (const void *)source->records.bytes;
    bool added = false;
    const struct task_record **holder =
        name_map_obtain(&source->holders, key_of(global_pid).text, &added);
    for (size_t i = 0; added && *holder == NULL && i < record_count(source); i++)
        if (records[i].global_pid == global_pid)
            *holder = &records[i];
    return *holder;
}

static void push_wait(struct census *census, struct wait_seen wait)
{
    *ARRAY_PUSH(census->waits, census->wait_count, census->wait_capacity) = wait;
}

static void add_wait(struct kernel_census *source, const struct counted_site *counted,
                     struct census *census)
{
    const struct site *site = &counted->site;
    const struct site_time *time = &counted->time;
    const struct task_record *task =
        bsearch(&(struct task_record){.tid = site->tid}, source->records.bytes,
                record_count(source), sizeof *task, by_tid);
    if (task == NULL)
        return;
    const uint64_t *clues = find_recent(source->stacks, site->stack);
    const struct sleep sleep = {clues != NULL ? *clues : 0, site->call, site->signs,
                                task->kernel_thread};
    const bool is_behind = (site->signs & SIGN_BEHIND) != 0;
    struct wait_seen wait = {(int32_t)task->pid, (int32_t)task->tid, classify_sleep(&sleep),
                             .seconds = UNKNOWN, .count = UNKNOWN};
    if (wait.what.kind == WAIT_OTHER || (is_behind && wait.what.kind == WAIT_UNKNOWN))
        return;
    wait.blocked = wait.what.kind == WAIT_UNKNOWN;
    name_place(source, place_of(site, wait.what.kind), &wait, census);
    if (is_behind)
        wait.what = (struct classified){WAIT_LOCK, wait_class_phrases[WAIT_LOCK]};
    const struct task_record *holder =
        site->holder != 0 && wait.what.kind == WAIT_LOCK ? holder_of(source, site->holder) : NULL;
    if (holder != NULL) {
        wait.holder = arena_text(&census->texts, holder->process_name,
                                 strnlen(holder->process_name, TASK_NAME_BYTES));
        wait.holder_pid = (int32_t)holder->pid;
    }
    if ((site->signs & SIGN_LOOKED) != 0) {
        push_wait(census, wait);
        return;
    }
    /* A lock's holder, or too much dirty data, stays the nearer cause. */
    const bool can_be_limited = wait.what.kind != WAIT_LOCK && wait.what.kind != WAIT_DIRTY_LIMIT &&
                                wait.what.kind != WAIT_REMOTE && wait.what.kind != WAIT_FROZEN;
    const uint64_t limited_ns = can_be_limited ? MIN(time->limited_ns, time->ns) : 0;
    wait.seconds = seconds_of((int64_t)(time->ns - limited_ns));
    wait.count = wait.what.kind == WAIT_SYNC ? time->syncs : time->waits;
    if (wait.what.kind == WAIT_SYNC && time->syncs == 0)
        wait.count = UNKNOWN; /* not every filesystem has a tracepoint */
    push_wait(census, wait);
    if (limited_ns == 0)
        return;
    wait.what = (struct classified){WAIT_IO_LIMIT, wait_class_phrases[WAIT_IO_LIMIT]};
    wait.seconds = seconds_of((int64_t)limited_ns);
    wait.count = UNKNOWN;
    wait.blocked = false;
    push_wait(census, wait);
}

static uint64_t take_loss(struct kernel_census *source, uint32_t kind)
{
    const uint64_t before = source->losses[kind];
    if (bpf_map_lookup_elem(wait_programs_map(&source->programs, "wait_losses"), &kind,
                            &source->losses[kind]) != 0)
        return 0;
    return source->losses[kind] - before;
}

static bool drain(struct kernel_census *source, const char *map, size_t key_size, size_t value_size,
                  map_drain_visitor *visit)
{
    return map_drain(wait_programs_map(&source->programs, map), key_size, value_size, visit,
                     source);
}

/* What a site refers to is there before the site, so it is taken after it. */
static bool read_kernel(struct kernel_census *source)
{
    source->site_count = 0;
    begin_generation(source->stacks, sizeof(uint64_t));
    begin_generation(source->files, sizeof(struct file_name));
    return wait_programs_list_tasks(&source->programs, &source->records) &&
           drain(source, "wait_ended", sizeof(uint64_t), sizeof(struct task_record), take_ended) &&
           drain(source, "wait_sites", sizeof(struct site), sizeof(struct site_time), take_site) &&
           drain(source, "wait_stacks", sizeof(uint64_t), sizeof(struct wait_stack), take_stack) &&
           drain(source, "wait_files", sizeof(uint64_t), sizeof(struct file_name), take_file);
}

bool kernel_census_take(struct kernel_census *source, struct census *census)
{
    if (!read_kernel(source) || record_count(source) == 0)
        return false;
    const struct file_finder *finder = file_finder_get();
    struct task_record *records = (void *)source->records.bytes;
    source->mounts.mounts = finder->mounts;
    source->mounts.root = finder->root;
    qsort(records, record_count(source), sizeof *records, by_tid);
    for (size_t i = 0; i < record_count(source); i++)
        if (records[i].pid != 0 && records[i].tid != 0)
            add_task(census, &records[i]);
    for (size_t i = 0; i < source->site_count; i++)
        add_wait(source, &source->sites[i], census);
    name_map_clear(&source->devices);
    name_map_clear(&source->holders);
    census->timed = source->timed;
    census->lost_waits = take_loss(source, WAIT_LOSS_SITE);
    census->lost_tasks = take_loss(source, WAIT_LOSS_TASK);
    census->lost_files = take_loss(source, WAIT_LOSS_FILE);
    return true;
}

struct kernel_census *kernel_census_open(enum census_level level, struct error *error)
{
    struct kernel_census *source = memory_new(1, sizeof *source);
    source->timed = level >= CENSUS_TIMES;
    source->frames = NAME_MAP_OF(struct frame_clues, NULL);
    source->devices = NAME_MAP_OF(struct device_seen, NULL);
    source->holders = NAME_MAP_OF(void *, NULL);
    if (wait_programs_start(&source->programs, level, error))
        return source;
    kernel_census_close(source);
    return NULL;
}

void kernel_census_close(struct kernel_census *source)
{
    if (source == NULL)
        return;
    wait_programs_stop(&source->programs);
    buf_free(&source->records);
    free(source->sites);
    name_map_clear(&source->frames);
    for (size_t i = 0; i < 2; i++) {
        name_map_clear(&source->stacks[i]);
        name_map_clear(&source->files[i]);
    }
    foreign_mounts_free(&source->mounts.foreign);
    free(source);
}
