#include "model/top.h"

#include <stdlib.h>

#include "util/text.h"

enum { TOP_ITEMS = 5, SEVERAL = -1 };

/* What a process moved, as it counts for one row. */
struct share {
    const struct disk_row *row;
    const char *command;
    double pid, read_kib_s, write_kib_s;
};

struct shares {
    struct share *all;
    size_t count, capacity;
    const struct process_row *process; /* in hand */
};

static bool add_share(void *context, const struct disk_row *row)
{
    struct shares *shares = context;
    const struct process_row *process = shares->process;
    const struct share share = {row, process->command, process->pid, or_zero(process->read_kib_s),
                                process_kept_kib_s(process)};
    *ARRAY_PUSH(shares->all, shares->count, shares->capacity) = share;
    return true;
}

static int by_row_and_program(const void *left, const void *right)
{
    const struct share *a = left;
    const struct share *b = right;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    if (!text_equal(a->command, b->command))
        return strcmp(a->command, b->command);
    return (a->pid > b->pid) - (a->pid < b->pid);
}

static int busier_first(const void *left, const void *right)
{
    const struct share *a = left;
    const struct share *b = right;
    const double difference = b->read_kib_s + b->write_kib_s - a->read_kib_s - a->write_kib_s;
    if (difference == 0)
        return by_row_and_program(a, b);
    return difference > 0 ? 1 : -1;
}

/* Adds up the neighbours that are one process, or one program. Returns how many are left. */
static size_t fold(struct share *shares, size_t count, bool by_program)
{
    size_t last = 0;
    for (size_t i = 1; i < count; i++) {
        struct share *sum = &shares[last];
        const bool same_pid = shares[i].pid == sum->pid;
        if (!text_equal(shares[i].command, sum->command) || !(same_pid || by_program)) {
            shares[++last] = shares[i];
            continue;
        }
        sum->read_kib_s += shares[i].read_kib_s;
        sum->write_kib_s += shares[i].write_kib_s;
        sum->pid = same_pid ? sum->pid : SEVERAL;
    }
    return last + 1;
}

static struct phrase rate_text(double kib_s)
{
    struct phrase phrase = {""};
    format_trimmed(phrase.text, kib_s, 1);
    return phrase;
}

/* If not all processes fit, a program's are added up, or a hundred short runs would be lost. */
static void write_top(struct share *shares, size_t count, struct buf *top)
{
    count = fold(shares, count, false);
    if (count > TOP_ITEMS)
        count = fold(shares, count, true);
    qsort(shares, count, sizeof *shares, busier_first);
    top->length = 0;
    for (size_t i = 0; i < MIN(count, TOP_ITEMS); i++) {
        char item[192];
        struct phrase pid = {SEVERAL_PIDS};
        if (shares[i].pid != SEVERAL)
            text_format(pid.text, sizeof pid.text, "[%.0f]", shares[i].pid);
        text_format(item, sizeof item, "%s%s r=%s w=%s", shares[i].command, pid.text,
                    rate_text(shares[i].read_kib_s).text, rate_text(shares[i].write_kib_s).text);
        list_add_item(top, NULL, item);
    }
}

void top_fill(const struct scan *processes, const struct selection *selection, bool per_device,
              struct frame *frame)
{
    /* Kept, so that a sample allocates nothing. */
    static struct shares shares;
    static struct buf top;
    const struct disk_row *total = frame_total(frame);
    shares.count = 0;
    for (size_t i = 0; i < processes->count; i++) {
        const struct process_row *process = shares.process = &processes->processes[i];
        if (!(process_storage_kib_s(process) > 0))
            break;
        const struct disk_row *used = per_device ? frame_find(frame, process->device) : NULL;
        if (used != NULL)
            frame_walk_down(frame, used, add_share, &shares);
        if (total != NULL &&
            selection_covers_user(selection, frame, process->command, process->device))
            add_share(&shares, total);
    }
    if (shares.count > 1)
        qsort(shares.all, shares.count, sizeof *shares.all, by_row_and_program);
    for (size_t first = 0, end = 0; first < shares.count; first = end) {
        struct disk_row *row = &frame->rows[shares.all[first].row - frame->rows];
        while (end < shares.count && shares.all[end].row == row)
            end++;
        write_top(shares.all + first, end - first, &top);
        row->top = arena_text(&frame->texts, top.bytes, top.length);
    }
}

size_t top_program_length(const char *name)
{
    const char *bracket = strrchr(name, '[');
    return bracket != NULL ? (size_t)(bracket - name) : strlen(name);
}

static double rate_of(const char *text)
{
    const double kib_s = strtod(text, NULL);
    return kib_s > 0 && kib_s < 1e18 ? kib_s : 0;
}

/* From the end, since a name may hold anything. What separates the parts does not matter: a copy
 * from a web page has no-break spaces there. */
static bool parse_item(char *text, struct top_item *item)
{
    char *name_end = strrchr(text, ']');
    const char *read = name_end != NULL ? strstr(name_end, "r=") : NULL;
    const char *written = read != NULL ? strstr(read, "w=") : NULL;
    if (written == NULL)
        return false;
    item->read_kib_s = rate_of(read + 2);
    item->write_kib_s = rate_of(written + 2);
    name_end[1] = '\0';
    text_copy(item->name, sizeof item->name, text_or(text_after(text, "\xc2\xa0"), text));
    return true;
}

bool top_next(const char **cursor, struct top_item *item)
{
    char text[256];
    while (text_next_word(cursor, ';', text, sizeof text))
        if (parse_item(text, item))
            return true;
    return false;
}
