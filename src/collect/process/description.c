#include "collect/process/description.h"

#include <fcntl.h>
#include <unistd.h>

#include "collect/process/stuck_call.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

#define OLDEST_DEVICES_NS (30 * NS_PER_S)
#define OLDEST_SURROUNDINGS_NS (5 * NS_PER_S)
enum { KERNEL_THREAD_FLAG = 0x00200000 };

bool description_begin(struct description *about, struct process_reader *reader, int32_t pid)
{
    struct process_identity found;
    if (!process_reader_read(reader, pid, &found))
        return false;
    /* procps makes a question mark of each byte outside ASCII, so that names would merge. */
    char path[32];
    char name[sizeof about->command];
    text_format(path, sizeof path, "/proc/%d/comm", pid);
    if (strchr(found.command, '?') != NULL && io_read_line(AT_FDCWD, path, name, sizeof name))
        found.command = name;
    if (about->ppid != found.ppid || !text_equal(about->command, found.command))
        about->surroundings_due_ns = 0;
    text_copy_elided(about->user, sizeof about->user, found.user);
    text_copy_elided(about->command, sizeof about->command, found.command);
    about->ppid = found.ppid;
    about->kernel_thread = (found.flags & KERNEL_THREAD_FLAG) != 0;
    return true;
}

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

/* procps would give a kernel thread's name in its stead, and cut a long one without a mark. */
static void read_command_line(int proc, int32_t pid, char out[COMMAND_LINE_MAX])
{
    char text[2 * COMMAND_LINE_MAX];
    text_format(text, sizeof text, "%d/cmdline", pid);
    int fd = openat(proc, text, O_RDONLY | O_CLOEXEC);
    const ssize_t got = fd >= 0 ? read(fd, text, sizeof text) : -1;
    io_close(&fd);
    if (got > 0) /* else it has none, or has just ended: the last one stays */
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
static void refresh_surroundings(struct description *about, int proc, int32_t pid, uint64_t needs)
{
    const int64_t now_ns = clock_now_ns();
    char path[32];
    char text[4096];
    const bool lacks_cgroup = (needs & NEED_CGROUPS) != 0 && about->cgroup.length == 0;
    if (now_ns < about->surroundings_due_ns && !lacks_cgroup)
        return;
    about->surroundings_due_ns = now_ns + OLDEST_SURROUNDINGS_NS;
    about->parent_cmdline[0] = '\0';
    if ((needs & NEED_PARENTS) != 0 && (needs & NEED_COMMAND_LINES) != 0)
        read_command_line(proc, about->ppid, about->parent_cmdline);
    text_format(path, sizeof path, "%d/cgroup", pid);
    if ((needs & NEED_CGROUPS) != 0 && io_read_line(proc, path, text, sizeof text))
        description_parse_cgroup(text, &about->cgroup);
}

void description_complete(struct description *about, const struct file_finder *finder, int32_t pid,
                          uint64_t needs)
{
    char path[32];
    if ((needs & NEED_PROCESS_DEVICES) != 0)
        refresh_devices(about, finder, pid);
    if ((needs & NEED_COMMAND_LINES) != 0 && !about->kernel_thread)
        read_command_line(finder->proc, pid, about->cmdline);
    if ((needs & NEED_PARENTS) != 0) {
        text_format(path, sizeof path, "%d/comm", about->ppid);
        io_read_line(finder->proc, path, about->parent, sizeof about->parent);
    }
    refresh_surroundings(about, finder->proc, pid, needs);
}

void description_note_stuck(struct description *about, const struct file_finder *finder,
                            int32_t pid, int32_t tid)
{
    if (tid == 0 || about->kernel_thread)
        about->waiting_device[0] = '\0';
    else if (tid != about->stuck_tid)
        stuck_call_device(finder, pid, tid, about->waiting_device);
    about->stuck_tid = tid;
    /* The call may be the one that opens its first file there. */
    if (about->waiting_device[0] == '\0' ||
        text_has_word(buf_text(&about->devices), ' ', about->waiting_device))
        return;
    buf_separate(&about->devices, " ");
    buf_add_text(&about->devices, about->waiting_device);
}

static const char *keep_buf(struct arena *texts, const struct buf *buf)
{
    return buf->length > 0 ? arena_text(texts, buf->bytes, buf->length) : NULL;
}

void description_fill(const struct description *about, struct process_row *row, struct arena *texts)
{
    row->user = arena_keep(texts, about->user);
    row->command = arena_keep(texts, about->command);
    row->device = keep_buf(texts, &about->devices);
    row->waiting_device = arena_keep(texts, about->waiting_device);
    row->ppid = about->ppid;
    row->kernel_thread = about->kernel_thread;
    row->parent = arena_keep(texts, about->parent);
    row->cmdline = arena_keep(texts, about->cmdline);
    row->parent_cmdline = arena_keep(texts, about->parent_cmdline);
    row->cgroup = keep_buf(texts, &about->cgroup);
}

void description_free(struct description *about)
{
    buf_free(&about->devices);
    buf_free(&about->cgroup);
}
