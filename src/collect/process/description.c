#include "collect/process/description.h"

#include <fcntl.h>
#include <unistd.h>

#include "collect/process/stuck_call.h"
#include "collect/process/task_files.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

#define OLDEST_DEVICES_NS (30 * NS_PER_S)
#define OLDEST_SURROUNDINGS_NS (5 * NS_PER_S)

void description_spell_command_line(const char *bytes, size_t length, bool cut,
                                    char out[COMMAND_LINE_MAX])
{
    char text[2 * COMMAND_LINE_MAX];
    length = MIN(length, sizeof text - 1);
    /* A program that renames itself pads with terminators, so nothing is cut after two of them. */
    cut = cut && (length < 2 || bytes[length - 1] != '\0' || bytes[length - 2] != '\0');
    size_t used = 0;
    for (size_t at = 0; at < length && used + 1 < sizeof text;) {
        const size_t size = strnlen(bytes + at, length - at);
        /* Without quotes, a word of a password could pass for an option's name, and be kept. */
        const char *quote = at > 0 && memmem(bytes + at, size, " -", 2) != NULL ? "'" : "";
        text_format(text + used, sizeof text - used, "%s%.*s%s ", quote, (int)size, bytes + at,
                    quote);
        used += strlen(text + used);
        at += size + 1;
    }
    text[used] = '\0';
    const char *line = text_trim(text);
    const bool fits = !cut && strlen(line) < COMMAND_LINE_MAX;
    text_copy(out, fits ? COMMAND_LINE_MAX : COMMAND_LINE_MAX - strlen("..."), line);
    if (!fits)
        text_append(out, COMMAND_LINE_MAX, "...");
}

void description_read_command_line(int proc, int32_t pid, char out[COMMAND_LINE_MAX])
{
    char text[2 * COMMAND_LINE_MAX];
    text_format(text, sizeof text, "%d/cmdline", pid);
    int fd = openat(proc, text, O_RDONLY | O_CLOEXEC);
    const ssize_t got = fd >= 0 ? read(fd, text, sizeof text) : -1;
    io_close(&fd);
    if (got > 0)
        description_spell_command_line(text, (size_t)got, false, out);
}

/* A server may have ten thousand descriptors. Looking at them gets a thousandth of a CPU. */
static void refresh_devices(struct description *about, const struct file_finder *finder,
                            int32_t pid)
{
    const int64_t now_ns = clock_now_ns();
    if (now_ns < about->devices_due_ns)
        return;
    const int64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    held_devices(finder, pid, &about->devices);
    const int64_t took_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
    about->devices_due_ns = now_ns + MIN(1000 * took_ns, OLDEST_DEVICES_NS);
}

/* A line is "ID:CONTROLLERS:PATH". Under cgroup v1 the unified line is missing or says only "/". */
void description_parse_cgroup(const char *text, struct buf *path)
{
    static const char *const hierarchies[] = {"::/", ":name=systemd:/", ":blkio:/"};
    path->length = 0;
    for (size_t i = 0; i < COUNT_OF(hierarchies) && path->length <= 1; i++) {
        const char *found = strstr(text, hierarchies[i]);
        if (found == NULL)
            continue;
        const char *start = strchr(found, '/');
        path->length = 0;
        buf_add(path, start, strcspn(start, "\n"));
    }
}

/* What seldom changes. */
static void refresh_surroundings(struct description *about, int proc, int32_t pid)
{
    char text[4096];
    about->surroundings_due_ns = clock_now_ns() + OLDEST_SURROUNDINGS_NS;
    if (io_read_line(proc, task_path(pid, pid, "cgroup").text, text, sizeof text))
        description_parse_cgroup(text, &about->cgroup);
    /* The line has the real id, and then the effective one. */
    uint64_t uid = 0;
    io_read_line(proc, task_path(pid, pid, "status").text, text, sizeof text);
    const char *at = text_after(text_or(strstr(text, "\nUid:"), ""), "\nUid:");
    if (at != NULL && scan_u64(&at, &uid) && scan_u64(&at, &uid))
        about->uid = (double)uid;
}

void description_refresh(struct description *about, const struct file_finder *finder,
                         const struct process_row *counted, uint64_t needs)
{
    const int32_t pid = (int32_t)counted->pid;
    struct task_stat stat;
    const bool lives = task_stat_read(finder->proc, task_path(pid, pid, "stat").text, &stat);
    if (about->command[0] == '\0' || (lives && stat.born_ns != about->born_ns)) {
        description_free(about);
        *about = (struct description){.uid = UNKNOWN, .born_ns = lives ? stat.born_ns : 0};
    }
    if (!lives)
        return;
    if (clock_now_ns() >= about->surroundings_due_ns || !text_equal(about->command, stat.name))
        refresh_surroundings(about, finder->proc, pid);
    text_copy(about->command, sizeof about->command, stat.name);
    if (stat.kernel_thread)
        return;
    if ((needs & NEED_PROCESS_DEVICES) != 0)
        refresh_devices(about, finder, pid);
    if ((needs & NEED_COMMAND_LINES) != 0)
        description_read_command_line(finder->proc, pid, about->cmdline);
}

static const char *keep_buf(struct arena *texts, const struct buf *buf)
{
    return buf->length > 0 ? arena_text(texts, buf->bytes, buf->length) : NULL;
}

/* The census knows no device for a call on a path that began before dmon did. */
static void find_waiting_device(struct description *about, const struct file_finder *finder,
                                struct process_row *row, struct arena *texts)
{
    if (known(row->stuck_tid) && !row->kernel_thread) {
        if (row->stuck_tid != about->stuck_tid)
            stuck_call_device(finder, (int32_t)row->pid, (int32_t)row->stuck_tid,
                              about->waiting_device);
        row->waiting_device = arena_keep(texts, about->waiting_device);
    }
    about->stuck_tid = row->stuck_tid;
    /* The call may be the one that opens its first file there. */
    text_add_new_words(&about->devices, text_or(row->waiting_device, ""));
}

void description_fill(struct description *about, const struct file_finder *finder, uint64_t needs,
                      struct process_row *row, struct arena *texts)
{
    if ((needs & NEED_PROCESS_DEVICES) != 0)
        find_waiting_device(about, finder, row, texts);
    if (row->kernel_thread && about->command[0] != '\0')
        row->command = arena_keep(texts, about->command);
    row->uid = about->uid;
    row->device = keep_buf(texts, &about->devices);
    row->cmdline = arena_keep(texts, about->cmdline);
    row->cgroup = (needs & NEED_CGROUPS) != 0 ? keep_buf(texts, &about->cgroup) : NULL;
}

void description_free(struct description *about)
{
    buf_free(&about->devices);
    buf_free(&about->cgroup);
}
