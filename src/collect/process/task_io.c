#include "collect/process/task_io.h"

#include "util/io.h"
#include "util/number.h"
#include "util/text.h"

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
