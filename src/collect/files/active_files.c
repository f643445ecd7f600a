/* Fills the table `files`. With tracing it only adds what is cached; without, the descriptors of
 * the active processes tell which files are in use. */
#include "model/tables/active_files.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "collect/collector.h"
#include "collect/files/borrow.h"
#include "model/tables/procs.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

enum { MOST_MEASURED = 64, MOST_ROWS = 256 };
/* Counting a large file's pages takes milliseconds, so its figures stand for so many times that. */
enum { PAUSE_PER_OWN_TIME = 500 };
#define LONGEST_PAUSE_NS (30 * NS_PER_S)
/* Files are measured in rounds, and seldom while only a recording wants them. */
#define WATCHED_ROUND_NS (250 * NS_PER_MS)
#define UNWATCHED_ROUND_NS (14 * NS_PER_S)
/* A sample gets a hundredth of its interval of CPU, up to so much; what it leaves is saved up. */
#define SAMPLE_BUDGET_NS (10 * NS_PER_MS)
#define MOST_SAVED_NS (200 * NS_PER_MS)

struct known_file {
    struct file_row cache;
    int64_t measure_due_ns;
    bool cache_moved; /* between its last two measures */
    uint64_t sample;  /* the last that came by it */
    size_t row;       /* in that sample, plus one; 0 for none */
    bool wanted;      /* it was traced, and a descriptor of it is being looked for */
    int32_t last_user;
    double best_advance_kib_s;
};

struct known_descriptor {
    uint64_t inode;
    double position_bytes;
};

struct file_watch {
    struct name_map files, descriptors;
    uint64_t sample;
    int64_t budget_ns, spent_ns, round_ns;
    bool in_round;
    /* In hand: */
    struct frame *frame;
    const struct process_row *process; /* NULL while it is not known who is active */
};

static bool open_watch(void *state, const struct collect_request *request, struct error *error)
{
    (void)request, (void)error;
    *(struct file_watch *)state =
        (struct file_watch){NAME_MAP_OF(struct known_file, NULL),
                            NAME_MAP_OF(struct known_descriptor, NULL), .budget_ns = MOST_SAVED_NS};
    return true;
}

static bool has_budget(const struct file_watch *watch)
{
    return clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - watch->spent_ns < watch->budget_ns;
}

static struct known_file *file_of(struct file_watch *watch, const struct held *held)
{
    bool added = false;
    struct known_file *file = name_map_obtain(&watch->files, held_identity(held).text, &added);
    if (added)
        file->cache = file_row_unknown(NULL);
    return file;
}

static bool is_due(const struct file_watch *watch, const struct known_file *file)
{
    return watch->in_round && clock_now_ns() >= file->measure_due_ns &&
           file->sample != watch->sample;
}

static void measure(struct file_watch *watch, const struct file_finder *finder,
                    const struct held *held, struct known_file *file)
{
    const int64_t now_ns = clock_now_ns();
    watch->round_ns = now_ns;
    const struct file_row before = file->cache;
    const int64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    file->cache = file_row_unknown(NULL);
    borrow_and_measure(finder, held, &file->cache);
    const int64_t took_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
    file->measure_due_ns = now_ns + MIN(PAUSE_PER_OWN_TIME * took_ns, LONGEST_PAUSE_NS);
    file->cache_moved = file->cache.cached_bytes > before.cached_bytes;
}

static void set_cache(struct active_file_row *row, const struct known_file *file)
{
    row->size_bytes = file->cache.size_bytes;
    row->cached_bytes = file->cache.cached_bytes;
    row->dirty_bytes = file->cache.dirty_bytes;
}

/* A position that has gone further than its process has read and written was moved by a seek. */
static double advance_kib_s(struct file_watch *watch, const struct held *held,
                            double position_bytes)
{
    char key[64];
    bool added = false;
    text_format(key, sizeof key, "%d/%s", held->pid, held->descriptor);
    struct known_descriptor *before = name_map_obtain(&watch->descriptors, key, &added);
    const double kib_s =
        ratio((position_bytes - before->position_bytes) / 1024, watch->frame->interval_s);
    const bool continues = !added && before->inode == held->status.stx_ino;
    *before = (struct known_descriptor){held->status.stx_ino, position_bytes};
    const struct process_row *process = watch->process;
    /* The process's figures are those of the interval before. */
    if (process != NULL && kib_s > 4 * (process->app_read_kib_s + process->app_write_kib_s))
        return UNKNOWN;
    return continues && kib_s > 0 ? kib_s : UNKNOWN;
}

static bool was_changed(const struct file_watch *watch, const struct held *held)
{
    const struct statx_timestamp changed = held->status.stx_mtime;
    const double age_s = seconds_of(clock_wall_ns() - changed.tv_nsec) - (double)changed.tv_sec;
    return age_s > -1 && age_s < watch->frame->interval_s;
}

static struct active_file_row *row_of(struct file_watch *watch, const struct file_finder *finder,
                                      const struct held *held, struct known_file *file,
                                      const char *devices)
{
    char path[PATH_MAX];
    if (file->row > 0)
        return table_row(frame_table(watch->frame, &active_file_schema), file->row - 1);
    struct active_file_row *row = frame_add_row(watch->frame, &active_file_schema);
    file->row = frame_table(watch->frame, &active_file_schema)->count;
    io_read_link(finder->proc, held->link, path, sizeof path);
    row->path = arena_keep(&watch->frame->texts, path);
    row->device = arena_keep(&watch->frame->texts, devices);
    row->users = 0;
    set_cache(row, file);
    return row;
}

/* The busiest processes come first, so the first holder stays unless another's position moves. */
static void note_holder(struct file_watch *watch, const struct file_finder *finder,
                        const struct held *held, struct known_file *file,
                        struct active_file_row *row, double kib_s)
{
    row->users += file->last_user != held->pid;
    file->last_user = held->pid;
    /* No sum, since each of a server's processes may seek to the end of one growing file. */
    row->advance_kib_s = max_known(row->advance_kib_s, kib_s);
    if (row->command != NULL && !(kib_s > file->best_advance_kib_s))
        return;
    file->best_advance_kib_s = or_zero(kib_s);
    row->pid = held->pid;
    row->command = held_command(finder, held, &watch->frame->texts);
}

static void take_descriptor(const struct file_finder *finder, const struct held *held,
                            void *context)
{
    struct file_watch *watch = context;
    struct descriptor descriptor;
    char devices[PATH_MAX];
    if (!S_ISREG(held->status.stx_mode) || !has_budget(watch) ||
        !held_is_stored(finder, held, devices, sizeof devices))
        return;
    held_read_descriptor(finder, held, &descriptor);
    struct known_file *file = file_of(watch, held);
    if (is_due(watch, file))
        measure(watch, finder, held, file);
    if (file->sample != watch->sample)
        *file = (struct known_file){file->cache, file->measure_due_ns, file->cache_moved,
                                    .sample = watch->sample};
    const double kib_s = advance_kib_s(watch, held, descriptor.position_bytes);
    const bool written =
        descriptor.writes && (was_changed(watch, held) || file->cache.dirty_bytes > 0);
    /* Direct requests at given offsets leave no sign. */
    const bool maybe =
        descriptor.direct && watch->process != NULL && watch->process->read_kib_s > 0;
    if (known(watch->frame->interval_s) && (kib_s > 0 || written || maybe || file->cache_moved))
        note_holder(watch, finder, held, file, row_of(watch, finder, held, file, devices), kib_s);
}

static void look_at_all(struct file_watch *watch, const struct file_finder *finder)
{
    DIR *listing = io_open_directory(finder->proc, ".");
    watch->process = NULL;
    for (const struct dirent *entry;
         has_budget(watch) && (entry = io_next_entry(listing)) != NULL;) {
        uint64_t pid = 0;
        if (parse_u64(entry->d_name, &pid) && (pid_t)pid != getpid())
            held_visit_open(finder, (int32_t)pid, take_descriptor, watch);
    }
    io_close_directory(listing);
}

static void look_at_active(struct file_watch *watch, const struct file_finder *finder,
                           const struct table *processes)
{
    for (size_t i = 0; i < processes->count && has_budget(watch); i++) {
        watch->process = table_row(processes, i);
        if (watch->process->pid > 0 && !watch->process->idle)
            held_visit_open(finder, (int32_t)watch->process->pid, take_descriptor, watch);
    }
}

static void look_at_descriptors(struct file_watch *watch, const struct file_finder *finder)
{
    struct table *table = frame_open_table(watch->frame, &active_file_schema);
    const struct table *processes = frame_table(watch->frame, &process_schema);
    if (processes->state.fresh)
        look_at_active(watch, finder, processes);
    else
        look_at_all(watch, finder);
    active_files_sort(table);
    table->state.partial = geteuid() != 0;
    table->state.fresh = known(watch->frame->interval_s);
    if (!has_budget(watch) || table->count > MOST_ROWS)
        table->state.remark = "Only the files of the busiest processes; tracing sees them all.";
    table->count = MIN(table->count, MOST_ROWS);
}

/* NULL if its path has since come to mean another file. */
static struct known_file *find_traced(struct file_watch *watch, const struct file_finder *finder,
                                      const struct active_file_row *traced)
{
    char link[PATH_MAX + 32];
    struct held held = {.link = link};
    if (traced->foreign)
        text_format(link, sizeof link, "%.0f/root%s", traced->pid, traced->path);
    else
        text_copy(link, sizeof link, traced->path);
    if (!known(traced->inode) || !held_examine(finder, &held) ||
        (double)held.status.stx_ino != traced->inode)
        return NULL;
    struct known_file *file = file_of(watch, &held);
    file->wanted = is_due(watch, file);
    if (file->wanted) {
        watch->round_ns = clock_now_ns();
        file->cache = file_row_unknown(NULL);
    }
    file->cache.size_bytes = (double)held.status.stx_size;
    return file;
}

static void measure_if_wanted(const struct file_finder *finder, const struct held *held,
                              void *context)
{
    struct file_watch *watch = context;
    struct known_file *file = name_map_find(&watch->files, held_identity(held).text);
    if (file == NULL || !file->wanted || !has_budget(watch))
        return;
    measure(watch, finder, held, file);
    file->wanted = !known(file->cache.cached_bytes);
}

/* A traced file is measured through a descriptor of its busiest user, if that still has one. */
static void look_at_traced(struct file_watch *watch, const struct file_finder *finder,
                           const struct table *traced)
{
    const struct active_file_row *rows = traced->rows;
    const size_t count = MIN(traced->count, MOST_MEASURED);
    struct known_file *files[MOST_MEASURED] = {0};
    struct name_map searched = NAME_MAP_OF(char, NULL);
    for (size_t i = 0; i < count && has_budget(watch); i++)
        files[i] = find_traced(watch, finder, &rows[i]);
    for (size_t i = 0; i < count; i++) {
        bool is_new_user = false;
        if (files[i] != NULL && files[i]->wanted && rows[i].pid > 0 && has_budget(watch))
            name_map_obtain(&searched, say_id(rows[i].pid).text, &is_new_user);
        if (is_new_user)
            held_visit_open(finder, (int32_t)rows[i].pid, measure_if_wanted, watch);
    }
    for (size_t i = 0; i < count; i++) {
        if (files[i] == NULL)
            continue;
        struct active_file_row *row = frame_add_row(watch->frame, &active_file_schema);
        row->path = rows[i].path;
        set_cache(row, files[i]);
    }
    name_map_clear(&searched);
}

static void collect(void *state, const struct collect_request *request, struct frame *frame)
{
    struct file_watch *watch = state;
    const struct file_finder *finder = file_finder_get();
    const struct table *traced = frame_table(frame, &traced_file_schema);
    watch->frame = frame;
    watch->sample++;
    const bool watched = (request->watched_needs & table_need(&active_file_schema)) != 0;
    watch->in_round = watch->sample <= 2 || clock_now_ns() - watch->round_ns >
                                                (watched ? WATCHED_ROUND_NS : UNWATCHED_ROUND_NS);
    watch->spent_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    if (traced->state.collected)
        look_at_traced(watch, finder, traced);
    else
        look_at_descriptors(watch, finder);
    name_map_sweep(&watch->files);
    name_map_sweep(&watch->descriptors);
    const int64_t left_ns =
        watch->budget_ns - (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - watch->spent_ns);
    watch->budget_ns =
        MIN(MAX(left_ns, 0) + MIN(request->interval_ns / 100, SAMPLE_BUDGET_NS), MOST_SAVED_NS);
}

/* The traced rows replace the worker's, and take from them what is cached. */
static void join(void **memory, const struct collect_request *request, struct frame *frame)
{
    (void)memory, (void)request;
    const struct table *traced = frame_table(frame, &traced_file_schema);
    if (!traced->state.collected)
        return;
    struct table *table = frame_open_table(frame, &active_file_schema);
    struct name_map measured = NAME_MAP_OF(struct active_file_row, NULL);
    for (size_t i = 0; i < table->count; i++) {
        const struct active_file_row *row = table_row(table, i);
        *(struct active_file_row *)name_map_obtain(&measured, text_or(row->path, ""), NULL) = *row;
    }
    table->count = 0;
    table->state = (struct table_state){.collected = true, .fresh = true};
    for (size_t i = 0; i < traced->count; i++) {
        struct active_file_row *row = frame_add_row(frame, &active_file_schema);
        *row = *(const struct active_file_row *)table_row(traced, i);
        const struct active_file_row *cache = name_map_find(&measured, row->path);
        if (cache == NULL)
            continue;
        row->size_bytes = cache->size_bytes;
        row->cached_bytes = cache->cached_bytes;
        row->dirty_bytes = cache->dirty_bytes;
        /* A file on several devices has a row on each, and its cache counts once. */
        struct active_file_row *taken = name_map_obtain(&measured, row->path, NULL);
        taken->size_bytes = taken->cached_bytes = taken->dirty_bytes = UNKNOWN;
    }
    name_map_clear(&measured);
}

const struct collector collector_files = {"dmon-files",
                                          &active_file_schema,
                                          .reads = {&traced_file_schema, &process_schema},
                                          .state_size = sizeof(struct file_watch),
                                          .open = open_watch,
                                          .collect = collect,
                                          .join = join};
