#include "store/series.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "output/formats/format.h"
#include "util/io.h"
#include "util/text.h"

enum { WRITE_AT_BYTES = 65536 };

static void order_parts(struct series *series)
{
    for (size_t i = 1; i < series->count; i++) {
        const struct part part = series->parts[i];
        size_t place = i;
        for (; place > 0 &&
               series->parts[place - 1].source->frame.time.ns > part.source->frame.time.ns;
             place--)
            series->parts[place] = series->parts[place - 1];
        series->parts[place] = part;
    }
}

/* Unknown columns can be carried along only for one file, whose reader owns them. */
static void choose_columns(struct series *series)
{
    const struct column_list *first = &series->parts[0].source->columns;
    for (size_t i = 1; i < series->count; i++) {
        const struct column_list *other = &series->parts[i].source->columns;
        if (other->count != first->count ||
            memcmp(other->at, first->at, first->count * sizeof(void *)) != 0)
            return;
    }
    series->columns = *first;
}

bool series_open(struct series *series, const struct series_request *request, bool drops_repeats,
                 struct error *error)
{
    *series = (struct series){.parts = memory_new(request->count, sizeof *series->parts),
                              .request = request,
                              .drops_repeats = drops_repeats || request->count > 1};
    for (size_t i = 0; i < request->count; i++) {
        struct part *part = &series->parts[series->count++];
        part->source = memory_new(1, sizeof *part->source);
        if (!source_open(part->source, request->paths[i], request->options, error))
            return false;
        if (request->count == 1)
            break; /* it has no order to find, and its heading need not wait for a sample */
        const enum next first = source_next(part->source, error);
        if (first == NEXT_FAILED)
            return false;
        part->has_frame = first == NEXT_FOUND;
    }
    order_parts(series);
    choose_columns(series);
    return true;
}

static enum next next_of_any_time(struct series *series, struct error *error)
{
    while (series->at < series->count) {
        struct part *part = &series->parts[series->at];
        const enum next next = part->has_frame ? NEXT_FOUND : source_next(part->source, error);
        part->has_frame = false;
        if (next == NEXT_FAILED)
            return next;
        if (next == NEXT_END) {
            series->at++;
            window_rewind(&series->window);
            continue;
        }
        series->frame = &part->source->frame;
        /* A capture that is only shown starts afresh where its time goes back. */
        if (part->source->kind == &source_kind_capture && !series->drops_repeats)
            return NEXT_FOUND;
        const bool repeated = join_check_take(&series->joins, series->frame);
        if (!repeated || !series->drops_repeats)
            return NEXT_FOUND;
    }
    return NEXT_END;
}

static bool is_recording(const struct series *series)
{
    return series->parts[0].source->kind == &source_kind_recording;
}

/* For a caller that cannot take back what it has printed: reads the files once to see where --from
 * is. */
static void look_ahead(const struct series_request *request, struct window *window)
{
    struct series scout;
    struct stat status;
    struct error ignored;
    for (size_t i = 0; i < request->count; i++)
        if (text_equal(request->paths[i], "-") || stat(request->paths[i], &status) != 0 ||
            !S_ISREG(status.st_mode))
            return;
    bool going = series_open(&scout, request, false, &ignored);
    while (going && next_of_any_time(&scout, &ignored) == NEXT_FOUND)
        going = !window_restarts_at(window, scout.frame->time);
    series_close(&scout);
}

static bool place_window(struct series *series, struct error *error)
{
    const struct series_request *request = series->request;
    if (!window_place(&series->window, request->options.from, request->options.to,
                      series->frame->time, error))
        return false;
    series->window.lead_in_ns = request->options.lead_in_s * NS_PER_S;
    if (series->window.restart_ns != INT64_MAX && !request->can_restart)
        look_ahead(request, &series->window);
    return true;
}

enum next series_next(struct series *series, struct error *error)
{
    for (enum place place = PLACE_OUTSIDE; place == PLACE_OUTSIDE;) {
        const enum next next = next_of_any_time(series, error);
        if (next != NEXT_FOUND)
            return next;
        struct frame *frame = &series->parts[series->at].source->frame;
        if (series->request->wanted != NULL)
            wanted_names_take(series->request->wanted, frame);
        if (is_recording(series))
            break; /* it opens only what lies in the window */
        if (series->read++ == 0 && !place_window(series, error))
            return NEXT_FAILED;
        if (series->read == 1 || frame->time.ns < series->first.ns)
            series->first = frame->time;
        if (frame->time.ns >= series->last.ns)
            series->last = frame->time;
        series->restarted = window_restarts_at(&series->window, frame->time);
        place = window_take(&series->window, frame->time);
        frame->before_period = place == PLACE_LEAD_IN;
    }
    if (!series->frame->before_period && series->given++ == 0)
        series->begins = series->frame->time;
    return NEXT_FOUND;
}

bool series_is_ready(const struct series *series)
{
    if (series->at == series->count)
        return false;
    return is_recording(series) || lines_are_ready(&series->parts[series->at].source->lines);
}

bool series_check_samples(const struct series *series, struct error *error)
{
    if (series->given > 0)
        return true;
    struct source *source = series->parts[0].source;
    const char *name = source->lines.input.name;
    struct timestamp first = series->first;
    struct timestamp last = series->last;
    struct buf damage = {0};
    source_add_warnings(source, &damage);
    const bool has_samples =
        is_recording(series) ? recording_source_span(source, &first, &last) : series->read > 0;
    const char *reason = buf_text(&damage);
    if (damage.length > 0 && (is_recording(series) || !has_samples))
        error_set(error, 0, false, "no sample can be read: %.*s", (int)strcspn(reason, "\n"),
                  reason);
    else if (!has_samples)
        error_set(error, 0, false, "%s has no sample", name);
    else
        error_set(error, 0, false, "no sample lies between --from and --to; %s from %s to %s",
                  is_recording(series) ? "the recording runs" : "the samples run",
                  timestamp_plain(first).text, timestamp_plain(last).text);
    buf_free(&damage);
    return false;
}

void series_add_warnings(const struct series *series, struct buf *out)
{
    for (size_t i = 0; i < series->count; i++)
        source_add_warnings(series->parts[i].source, out);
    join_check_add_warnings(&series->joins, series->drops_repeats, out);
}

static int open_unnamed(void)
{
    const int fd =
        open(text_or(getenv("TMPDIR"), "/tmp"), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    return fd >= 0 ? fd : memfd_create("dmon", MFD_CLOEXEC);
}

/* On failure, errno says why. */
static bool write_frames(struct series *series, int fd, struct error *damage)
{
    struct listing rows = {0};
    struct buf text = {0};
    bool written = true;
    for (size_t i = 0; i < disk_schema.count; i++)
        if (disk_schema.columns[i].storage != STORE_DERIVED)
            columns_add(&rows.columns, &disk_schema.columns[i]);
    csv_add_header(&text, &rows.columns);
    for (bool more = true; more && written;) {
        rows.count = 0;
        listing_add_array(&rows, disk_at(series->frame, 0), disk_count(series->frame),
                          sizeof(struct disk_row));
        format_csv.page(&text, &(struct page){.listing = &rows});
        more = series_next(series, damage) == NEXT_FOUND;
        if (more && text.length < WRITE_AT_BYTES)
            continue;
        written = io_write_all(fd, text.bytes, text.length);
        text.length = 0;
    }
    const int reason = errno;
    listing_free(&rows);
    buf_free(&text);
    errno = reason;
    return written;
}

int series_copy(struct series *series, struct error *error)
{
    const char *name = series->parts[0].source->lines.input.name;
    const enum next first = series_next(series, error);
    if (first == NEXT_END)
        series_check_samples(series, error);
    if (first != NEXT_FOUND)
        return -1;
    if (!timestamp_has_date(series->frame->time)) {
        error_set(error, 0, false,
                  "%s has no dates, so it can be shown only from one plain file, "
                  "and without --from or --to",
                  name);
        return -1;
    }
    int fd = open_unnamed();
    if (fd >= 0 && write_frames(series, fd, error))
        return fd;
    error_set(error, errno, false, "cannot keep a decoded copy of %s in TMPDIR", name);
    io_close(&fd);
    return -1;
}

void series_close(struct series *series)
{
    for (size_t i = 0; i < series->count; i++) {
        source_close(series->parts[i].source);
        free(series->parts[i].source);
    }
    free(series->parts);
    join_check_free(&series->joins);
    *series = (struct series){0};
}
