#include "store/disk_reader.h"

#include "store/cells.h"
#include "util/text.h"

#define GAP_FACTOR 3
/* An interval that has lost its decimal point is a million times too long. */
#define LEAST_MANGLED_INTERVAL_S 1e5

static bool is_listed(const void *frame, const char *device)
{
    return frame_find(frame, device) != NULL;
}

enum device_type disk_guess_type(const struct frame *frame, const char *device)
{
    char disk[DEVICE_NAME_MAX];
    if (text_equal(device, "total"))
        return TYPE_TOTAL;
    return device_guess_partition(device, is_listed, frame, disk) ? TYPE_PART
                                                                  : device_type_by_name(device);
}

/* A guess, for rows that have lost theirs. A sudden long one is more likely a gap, over which the
 * sample's rates must not be spread. */
static double guess_interval_s(struct disk_reader *disks, int64_t ns)
{
    const bool follows = disks->previous_ns > 0 && ns > disks->previous_ns;
    const double apart_s = follows ? seconds_of(ns - disks->previous_ns) : UNKNOWN;
    const double before_s = disks->previous_apart_s;
    disks->previous_ns = ns;
    disks->previous_apart_s = apart_s;
    return before_s > 0 && apart_s > GAP_FACTOR * before_s ? before_s : apart_s;
}

static bool are_alike(const struct disk_row *a, const struct disk_row *b)
{
    return or_zero(a->interval_s) == or_zero(b->interval_s) &&
           text_equal(text_or(a->id, ""), text_or(b->id, "")) &&
           text_equal(text_or(a->host, ""), text_or(b->host, "")) &&
           memcmp((const char *)a + ROW_FIGURES_AT, (const char *)b + ROW_FIGURES_AT,
                  ROW_FIGURES * sizeof(double)) == 0;
}

/* The same device again at the same millisecond, as where joined logs were sorted. */
static bool follows_itself(const struct table_reader *rows, const struct frame *frame)
{
    const char *last = disk_at(frame, disk_count(frame) - 1)->device;
    if (!text_equal(rows->csv.cells[rows->key_at], last))
        return false;
    const char *seconds = strrchr(rows->time_text, '.');
    return seconds != NULL && seconds - rows->time_text >= (int)strlen("YYYY-MM-DDThh:mm:ss");
}

/* Skips a copy of the row before it. False for a `total` that differs: it begins the next sample.
 */
static bool skip_double(struct table_reader *rows, struct frame *frame)
{
    struct disk_row *again = table_reader_take(rows, frame);
    if (again == NULL)
        return true;
    frame_open_table(frame, &disk_schema)->count--;
    if (are_alike(again, again - 1)) {
        lines_warn(rows->csv.lines, "rows are there twice, and were read once");
    } else if (text_equal(again->device, "total")) {
        rows->row = ROW_HELD;
        return false;
    } else {
        lines_set_error(rows->csv.lines, &rows->failure,
                        "%s has two different rows at one time, as if the logs of several hosts "
                        "were sorted together; name them as separate files",
                        again->device);
        table_reader_reject(rows);
    }
    return true;
}

static bool has_type(const struct table_reader *rows)
{
    for (size_t i = 0; i < rows->width; i++)
        if (rows->bound[i] != NULL && rows->bound[i]->words == device_type_words)
            return rows->csv.cells[i][0] != '\0';
    return false;
}

static void put_total_last(struct frame *frame, size_t place)
{
    const struct disk_row total = *disk_at(frame, place);
    memmove(disk_at(frame, place), disk_at(frame, place + 1),
            (disk_count(frame) - place - 1) * sizeof total);
    *disk_at(frame, disk_count(frame) - 1) = total;
    frame_reindex(frame);
}

/* A sample ends when the time or a name says so: `total` may have been removed, or sorted before
 * `vda`, and times may have been cut to whole seconds. */
static bool read_rows(const struct disk_reader *disks, struct table_reader *rows,
                      struct frame *frame, bool *lacks_types)
{
    size_t total = 0; /* that row's place plus one */
    /* Behind `total` a sample may be whole, so nothing that follows may hold it up or spoil it. */
    while ((total == 0 || lines_are_ready(rows->csv.lines)) &&
           table_reader_peek(rows) == NEXT_FOUND && rows->time.ns == frame->time.ns) {
        const char *device = rows->csv.cells[rows->key_at];
        const bool has_rows = disk_count(frame) > 0;
        if (has_rows && follows_itself(rows, frame)) {
            if (skip_double(rows, frame))
                continue;
            break;
        }
        if (has_rows && (total > 0 ? frame_find(frame, device) != NULL
                                   : text_equal(device, disk_at(frame, 0)->device)))
            break;
        struct disk_row *row = table_reader_take(rows, frame);
        if (row == NULL)
            continue;
        if (!has_type(rows)) {
            row->type = text_equal(device, "total") ? TYPE_TOTAL : TYPE_OTHER;
            *lacks_types = true;
        }
        if (row->type == TYPE_TOTAL)
            total = disk_count(frame);
        if (disks->finish_row != NULL)
            disks->finish_row(rows, frame, row);
    }
    if (total > 0 && total < disk_count(frame))
        put_total_last(frame, total - 1);
    return total > 0 || rows->row != ROW_FAILED;
}

bool disk_reader_take(struct disk_reader *disks, struct table_reader *rows, struct frame *frame)
{
    bool lacks_types = false;
    frame->time = rows->time;
    frame->interval_s = guess_interval_s(disks, rows->time.ns);
    if (!read_rows(disks, rows, frame, &lacks_types))
        return false;
    for (size_t i = 0; lacks_types && i < disk_count(frame); i++)
        if (disk_at(frame, i)->type == TYPE_OTHER)
            disk_at(frame, i)->type = disk_guess_type(frame, disk_at(frame, i)->device);
    if (disk_count(frame) > 0)
        frame->interval_s = disk_at(frame, disk_count(frame) - 1)->interval_s;
    const double apart_s = disks->previous_apart_s;
    if (apart_s > 0 && frame->interval_s >= max_known(LEAST_MANGLED_INTERVAL_S, 1000 * apart_s))
        return fail_at_line(
            rows->csv.lines, &rows->failure,
            "interval_s is far longer than the time between samples: " MANGLED_HINT);
    return true;
}
