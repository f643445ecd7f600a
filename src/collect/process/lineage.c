#include "collect/process/lineage.h"

#include "collect/process/task_files.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

#define OLDEST_NS (5 * NS_PER_S)
enum { MOST_ANCESTORS = 12, MOST_NAMES = 2 };

#define SHELLS "sh bash dash ash ksh zsh fish"
#define INTERPRETERS SHELLS " python python3 perl ruby node php"
/* These only pass a command on. */
#define WRAPPERS \
    SHELLS " sudo su doas runuser env nice ionice chrt timeout time flock nohup setsid xargs " \
           "run-parts unshare"
#define MANAGERS "systemd init kthreadd"

struct lineage {
    int64_t due_ns;
    char parent[64], parent_cmdline[COMMAND_LINE_MAX];
    char names[MOST_NAMES][64];
    size_t name_count;
    bool reaches_manager;
};

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

/* An interpreter's first argument is its script, unless it is an option. No other is ever taken,
 * since it may be a secret. */
static void name_script(int proc, int32_t pid, char *name, size_t size)
{
    struct buf words = {0};
    io_read_file(proc, task_path(pid, pid, "cmdline").text, &words);
    const char *program = buf_text(&words);
    const char *script = program + MIN(strlen(program) + 1, words.length);
    if (text_has_word(INTERPRETERS, ' ', last_part(program)) && script[0] != '\0' &&
        script[0] != '-' && script[0] != '+')
        text_copy(name, size, last_part(script));
    buf_free(&words);
}

static void read_lineage(struct lineage *lineage, int proc, const struct collect_request *request,
                         int32_t pid)
{
    struct task_stat stat;
    for (int depth = 0; depth < MOST_ANCESTORS && lineage->name_count < MOST_NAMES; depth++) {
        if (!task_stat_read(proc, task_path(pid, pid, "stat").text, &stat))
            return;
        if (depth == 0)
            text_copy(lineage->parent, sizeof lineage->parent, stat.name);
        lineage->reaches_manager = text_has_word(MANAGERS, ' ', stat.name);
        if (lineage->reaches_manager)
            return;
        if (!request->hides_command_lines)
            name_script(proc, pid, stat.name, sizeof stat.name);
        const bool repeats = lineage->name_count > 0 &&
                             text_equal(lineage->names[lineage->name_count - 1], stat.name);
        if (!repeats && !text_has_word(WRAPPERS, ' ', stat.name))
            text_copy(lineage->names[lineage->name_count++], sizeof *lineage->names, stat.name);
        pid = stat.ppid;
    }
}

void lineage_fill(struct lineages *lineages, int proc, const struct collect_request *request,
                  const char *cgroup, struct process_row *row, struct arena *texts)
{
    lineages->by_parent.record_size = sizeof(struct lineage);
    struct lineage *lineage = name_map_obtain(&lineages->by_parent, say_id(row->ppid).text, NULL);
    if (clock_now_ns() >= lineage->due_ns) {
        *lineage = (struct lineage){.due_ns = clock_now_ns() + OLDEST_NS};
        read_lineage(lineage, proc, request, (int32_t)row->ppid);
        if ((request->needs & NEED_COMMAND_LINES) != 0)
            description_read_command_line(proc, (int32_t)row->ppid, lineage->parent_cmdline);
    }
    char text[256] = "";
    const char *unit = last_part(cgroup);
    const char *suffix = strrchr(unit, '.');
    for (size_t i = 0; i < lineage->name_count; i++)
        text_append(text, sizeof text, "%s%s", i > 0 ? " from " : "", lineage->names[i]);
    if (lineage->reaches_manager && suffix != NULL && text_equal(suffix, ".service"))
        text_append(text, sizeof text, "%s%s", lineage->name_count > 0 ? " from " : "", unit);
    row->parent = arena_keep(texts, lineage->parent);
    row->parent_cmdline = arena_keep(texts, lineage->parent_cmdline);
    row->started_by = arena_keep(texts, text);
}
