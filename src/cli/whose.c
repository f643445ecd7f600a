#include "cli/whose.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "model/tables/cgroups.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"
#include "util/worker.h"

enum { DEEPEST_FAMILY = 32, MOST_REMEMBERED = 65536, FIELD_UTIME = 14, FIELD_CSTIME = 17 };

/* This file takes none of a process's locks, so it answers while that waits for a disk. */
static bool read_status(double pid, char *text, size_t size)
{
    char path[48];
    text_format(path, sizeof path, "/proc/%.0f/status", pid);
    return io_read_line(AT_FDCWD, path, text, size);
}

static double status_number(const char *status, const char *key)
{
    const char *at = strstr(status, key);
    uint64_t number = 0;
    if (at == NULL)
        return UNKNOWN;
    at += strlen(key);
    return scan_u64(&at, &number) ? (double)number : UNKNOWN;
}

static bool descends(double pid, double ancestor)
{
    char status[1024];
    for (int depth = 0; depth < DEEPEST_FAMILY && pid > 0 && pid != ancestor; depth++)
        pid = read_status(pid, status, sizeof status) ? status_number(status, "\nPPid:") : UNKNOWN;
    return pid == ancestor;
}

/* Its own, and those of the children that it has collected; 0 if it has gone. */
static uint64_t cpu_ticks(uint64_t pid)
{
    char path[48];
    char stat[1024];
    char word[32];
    uint64_t sum = 0;
    text_format(path, sizeof path, "/proc/%" PRIu64 "/stat", pid);
    const char *at = io_read_line(AT_FDCWD, path, stat, sizeof stat) ? strrchr(stat, ')') : NULL;
    for (int field = 2; at != NULL && text_next_word(&at, ' ', word, sizeof word); field++) {
        uint64_t ticks = 0;
        if (field >= FIELD_UTIME && field <= FIELD_CSTIME && parse_u64(word, &ticks))
            sum += ticks;
    }
    return sum;
}

struct family_time {
    double ancestor, cpu_s;
};

static void add_up_family(void *argument)
{
    struct family_time *family = argument;
    DIR *listing = io_open_directory(AT_FDCWD, "/proc");
    uint64_t ticks = 0;
    uint64_t pid = 0;
    if (listing == NULL)
        return;
    for (const struct dirent *entry; (entry = io_next_entry(listing)) != NULL;)
        if (parse_u64(entry->d_name, &pid) && descends((double)pid, family->ancestor))
            ticks += cpu_ticks(pid);
    io_close_directory(listing);
    family->cpu_s = (double)ticks / (double)sysconf(_SC_CLK_TCK);
}

/* In a worker, since a process's `stat` waits while that loads a program from a hung disk. */
static double family_cpu_seconds(uint64_t pid)
{
    struct family_time family = {(double)pid, UNKNOWN};
    return worker_call(add_up_family, &family, sizeof family, NS_PER_S) ? family.cpu_s : UNKNOWN;
}

static bool open_process(struct whose *whose, uint64_t pid, struct error *error)
{
    char status[1024];
    if (pid > INT32_MAX || !read_status((double)pid, status, sizeof status))
        return fail(error, "there is no process %" PRIu64 "; 'pgrep NAME' finds one", pid);
    const double leader = status_number(status, "\nTgid:");
    if (leader != (double)pid)
        return fail(error, "%" PRIu64 " is a thread; give its process, %.0f", pid, leader);
    status[strcspn(status, "\n")] = '\0';
    const char *command = text_or(text_after(status, "Name:\t"), "");
    text_copy(whose->name, sizeof whose->name, process_name_of(command, (double)pid).text);
    whose->cpu_s = family_cpu_seconds(pid);
    return true;
}

bool whose_open(struct whose *whose, const struct options *options, struct error *error)
{
    *whose = (struct whose){options, .descends = NAME_MAP_OF(bool, NULL), .cpu_s = UNKNOWN,
                            .began_ns = clock_now_ns()};
    if (options->pid > 0 && options->cgroup != NULL)
        return fail_usage(error, "choose --pid or --cgroup, not both");
    if (options->cgroup != NULL)
        text_copy_elided(whose->name, sizeof whose->name, options->cgroup);
    return options->pid == 0 || open_process(whose, options->pid, error);
}

/* By its parent, since a traced process may have ended. */
static bool is_of_family(void *context, const struct process_row *process)
{
    struct whose *whose = context;
    const double ancestor = (double)whose->options->pid;
    bool added = false;
    if (process->pid == ancestor)
        return true;
    if (whose->descends.count >= MOST_REMEMBERED)
        name_map_clear(&whose->descends);
    bool *answer = name_map_obtain(&whose->descends, say_id(process->ppid).text, &added);
    if (added)
        *answer = descends(process->ppid, ancestor);
    return *answer;
}

static bool is_in_cgroup(void *context, const struct process_row *process)
{
    const struct whose *whose = context;
    for (size_t i = 0; process->cgroup != NULL && i < whose->cgroups.count; i++)
        if (cgroup_contains(name_map_name(name_map_at(&whose->cgroups, i)), process->cgroup))
            return true;
    return false;
}

struct focus whose_focus(struct whose *whose)
{
    if (whose->options->pid > 0)
        return (struct focus){is_of_family, whose};
    return (struct focus){whose->options->cgroup != NULL ? is_in_cgroup : NULL, whose};
}

/* By its path or the end of that, with or without ".service"; or as the Cgroups view names it. */
static bool is_called(const char *path, const char *shown, const char *wanted)
{
    char ending[PATH_MAX];
    wanted = text_or(text_after(wanted, "/sys/fs/cgroup/"), wanted);
    if (text_equal(path, wanted) || text_equal(text_or(shown, ""), wanted))
        return true;
    for (size_t with_type = 0; with_type <= 1; with_type++) {
        text_format(ending, sizeof ending, "/%s%s", wanted, with_type ? ".service" : "");
        if (strlen(ending) <= strlen(path) &&
            text_equal(path + strlen(path) - strlen(ending), ending))
            return true;
    }
    return false;
}

void whose_take(struct whose *whose, const struct frame *frame)
{
    const struct table *cgroups = frame_table(frame, &cgroup_schema);
    for (size_t i = 0; whose->options->cgroup != NULL && i < cgroups->count; i++) {
        const struct cgroup_row *row = table_row(cgroups, i);
        if (row->cgroup != NULL && is_called(row->cgroup, row->name, whose->options->cgroup))
            name_map_obtain(&whose->cgroups, row->cgroup, NULL);
    }
}

bool whose_check(const struct whose *whose, struct error *error)
{
    return whose->options->cgroup == NULL || whose->cgroups.count > 0 ||
           fail(error, "there is no cgroup '%s'; 'dmon -b --view cgroups --all' lists them",
                whose->options->cgroup);
}

double whose_cpu_pct(const struct whose *whose)
{
    if (whose->options->pid == 0)
        return UNKNOWN;
    /* The sum falls when the process ends, or a child leaves the family. */
    const double used_s = family_cpu_seconds(whose->options->pid) - whose->cpu_s;
    return used_s >= 0 ? 100 * used_s / seconds_of(clock_now_ns() - whose->began_ns) : UNKNOWN;
}

void whose_close(struct whose *whose)
{
    name_map_clear(&whose->descends);
    name_map_clear(&whose->cgroups);
}
