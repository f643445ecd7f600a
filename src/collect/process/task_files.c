#include "collect/process/task_files.h"

#include <stdlib.h>
#include <unistd.h>

#include "util/io.h"
#include "util/text.h"

struct phrase task_path(int32_t pid, int32_t tid, const char *file)
{
    struct phrase path = {""};
    text_format(path.text, sizeof path.text, "%d/task/%d/%s", pid, tid, file);
    return path;
}

bool task_ids_are_own(int proc)
{
    char self[32];
    return io_read_link(proc, "self", self, sizeof self) && text_equal(self, say_id(getpid()).text);
}

static double field(const char *text, const char *name)
{
    uint64_t value = 0;
    for (const char *line = text; line != NULL; line = strchr(line, '\n')) {
        line += strspn(line, "\n");
        const char *rest = text_after(line, name);
        if (rest != NULL && scan_u64(&rest, &value))
            return (double)value;
    }
    return UNKNOWN;
}

struct task_io task_io_parse(const char *text)
{
    return (struct task_io){field(text, "rchar:"), field(text, "wchar:"),
                            field(text, "read_bytes:"), field(text, "write_bytes:"),
                            field(text, "cancelled_write_bytes:")};
}

struct task_io task_io_read(int directory, const char *path)
{
    char text[320];
    io_read_line(directory, path, text, sizeof text);
    return task_io_parse(text);
}

static double growth(double after, double before)
{
    return after >= before ? after - before : UNKNOWN;
}

struct task_io task_io_minus(struct task_io after, struct task_io before)
{
    return (struct task_io){growth(after.app_read, before.app_read),
                            growth(after.app_write, before.app_write),
                            growth(after.read, before.read), growth(after.write, before.write),
                            growth(after.cancelled, before.cancelled)};
}

struct task_io task_io_plus(struct task_io a, struct task_io b)
{
    return (struct task_io){add_known(a.app_read, b.app_read), add_known(a.app_write, b.app_write),
                            add_known(a.read, b.read), add_known(a.write, b.write),
                            add_known(a.cancelled, b.cancelled)};
}

bool task_stat_parse(const char *text, struct task_stat *stat)
{
    /* As proc(5) numbers them. */
    enum { PPID = 4, FLAGS = 9, CHILD_FAULTS = 11, USER = 14, SYSTEM, CHILD_USER, CHILD_SYSTEM };
    enum { START = 22, KERNEL_THREAD_FLAG = 0x00200000 };
    const char *name = strchr(text, '(');
    const char *name_end = strrchr(text, ')'); /* the name may hold anything, a bracket too */
    uint64_t fields[START + 1] = {0};
    if (name == NULL || name_end == NULL || name_end < name || strnlen(name_end, 4) < 4)
        return false;
    const char *at = name_end + 3;
    for (size_t i = PPID; i <= START; i++) {
        char *end = NULL;
        fields[i] = strtoull(at, &end, 10);
        if (end == at)
            return false;
        at = end;
    }
    const double tick_s = 1 / (double)sysconf(_SC_CLK_TCK);
    *stat = (struct task_stat){
        .state = name_end[2],
        .ppid = (int32_t)fields[PPID],
        .kernel_thread = (fields[FLAGS] & KERNEL_THREAD_FLAG) != 0,
        .child_faults = fields[CHILD_FAULTS],
        .cpu_s = (double)(fields[USER] + fields[SYSTEM]) * tick_s,
        .child_cpu_s = (double)(fields[CHILD_USER] + fields[CHILD_SYSTEM]) * tick_s,
        .born_ns = (int64_t)(fields[START] * (uint64_t)(NS_PER_S / sysconf(_SC_CLK_TCK)))};
    memcpy(stat->name, name + 1, MIN((size_t)(name_end - name - 1), sizeof stat->name - 1));
    return true;
}

bool task_stat_read(int directory, const char *path, struct task_stat *stat)
{
    char text[512];
    io_read_line(directory, path, text, sizeof text);
    return task_stat_parse(text, stat);
}

bool task_call_read(int proc, int32_t pid, int32_t tid, struct task_call *call)
{
    char text[256];
    char *at = text;
    io_read_line(proc, task_path(pid, tid, "syscall").text, text, sizeof text);
    *call = (struct task_call){.is_running = text_equal(text, "running")};
    call->number = strtoll(text, &at, 10);
    if (at == text)
        return false;
    for (size_t i = 0; i < COUNT_OF(call->arguments); i++)
        call->arguments[i] = strtoull(at, &at, 16);
    return true;
}
