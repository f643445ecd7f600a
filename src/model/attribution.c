#include "model/attribution.h"

#include "util/text.h"

enum { TOP_PROCESSES = 5, MOST_LEVELS = 8 };

static bool is_over(const struct frame *frame, const char *upper, const char *device, int levels)
{
    if (text_equal(upper, device))
        return true;
    const struct row *row = levels > 0 ? frame_find(frame, upper) : NULL;
    char parent[DEVICE_NAME_MAX];
    for (const char *at = row != NULL ? row->parents : NULL;
         text_next_word(&at, ' ', parent, sizeof parent);)
        if (is_over(frame, parent, device, levels - 1))
            return true;
    return false;
}

bool frame_is_over(const struct frame *frame, const char *upper, const char *device)
{
    return is_over(frame, upper, device, MOST_LEVELS);
}

/* What reaches a device that another is built from is that other's I/O once more. */
static bool is_member(const struct frame *frame, const char *device)
{
    for (size_t i = 0; i < frame->count; i++)
        if (frame->rows[i].type != TYPE_PART && frame->rows[i].parents != NULL &&
            text_has_word(frame->rows[i].parents, ' ', device))
            return true;
    return false;
}

static struct process_row *find_pid(const struct scan *scan, size_t count, double pid)
{
    for (size_t i = 0; i < count; i++)
        if (scan->processes[i].pid == pid)
            return &scan->processes[i];
    return NULL;
}

static void add_traced(struct scan *merged, size_t scanned_count, const struct process_row *traced)
{
    struct process_row row = *traced;
    struct process_row *scanned = find_pid(merged, scanned_count, traced->pid);
    if (scanned != NULL) {
        text_copy(row.user, sizeof row.user, scanned->user);
        text_copy(row.waiting_on, sizeof row.waiting_on, scanned->waiting_on);
    }
    /* The first traced row takes the scanned one's place, and its figures of system calls. */
    if (scanned != NULL && !known(scanned->read_kib_s)) {
        row.app_read_kib_s = scanned->app_read_kib_s;
        row.app_write_kib_s = scanned->app_write_kib_s;
        *scanned = row;
    } else {
        *ARRAY_PUSH(merged->processes, merged->count, merged->capacity) = row;
    }
}

void attribution_merge(const struct scan *scanned, const struct scan *traced,
                       const struct frame *frame, struct scan *merged)
{
    scan_copy(merged, scanned);
    if (traced == NULL)
        return;
    for (size_t i = 0; i < merged->count; i++)
        merged->processes[i].read_kib_s = merged->processes[i].write_kib_s = UNKNOWN;
    for (size_t i = 0; i < traced->count; i++)
        if (!is_member(frame, traced->processes[i].device))
            add_traced(merged, scanned->count, &traced->processes[i]);
    for (size_t i = 0; i < merged->count; i++) {
        merged->processes[i].read_kib_s = or_zero(merged->processes[i].read_kib_s);
        merged->processes[i].write_kib_s = or_zero(merged->processes[i].write_kib_s);
    }
    merged->measured = true;
    scan_sort(merged);
}

static struct phrase rate_text(double kib_s)
{
    struct phrase phrase = {""};
    format_trimmed(phrase.text, or_zero(kib_s), 3);
    return phrase;
}

/* Adds up each process's rows that count for the device; for `total`, all of them. */
static void gather(const struct scan *merged, const struct frame *frame, const struct row *row,
                   struct scan *busiest)
{
    busiest->count = 0;
    for (size_t i = 0; i < merged->count && process_storage_kib_s(&merged->processes[i]) > 0; i++) {
        const struct process_row *process = &merged->processes[i];
        if (row->type != TYPE_TOTAL && !frame_is_over(frame, process->device, row->device))
            continue;
        struct process_row *same = find_pid(busiest, busiest->count, process->pid);
        if (same != NULL) {
            same->read_kib_s += process->read_kib_s;
            same->write_kib_s += process->write_kib_s;
        } else if (busiest->count < (size_t)4 * TOP_PROCESSES) {
            *ARRAY_PUSH(busiest->processes, busiest->count, busiest->capacity) = *process;
        }
    }
    scan_sort(busiest);
}

void attribution_fill_top(const struct scan *merged, bool per_device, struct frame *frame)
{
    struct process_row room[4 * TOP_PROCESSES];
    struct scan busiest = {.processes = room, .capacity = COUNT_OF(room)};
    char item[160];
    static struct buf top; /* kept, so that a sample allocates nothing */
    for (size_t r = 0; r < frame->count; r++) {
        struct row *row = &frame->rows[r];
        if (row->type != TYPE_TOTAL && !per_device)
            continue;
        gather(merged, frame, row, &busiest);
        top.length = 0;
        for (size_t i = 0; i < MIN(busiest.count, TOP_PROCESSES); i++) {
            text_format(item, sizeof item, "%s[%.0f] r=%s w=%s", room[i].command, room[i].pid,
                        rate_text(rounded(room[i].read_kib_s * 10) / 10).text,
                        rate_text(rounded(room[i].write_kib_s * 10) / 10).text);
            list_add_item(&top, NULL, item);
        }
        row->top = top.length > 0 ? arena_text(&frame->texts, top.bytes, top.length) : NULL;
    }
}
