#include "fuzz.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "output/formats/format.h"
#include "report/report.h"
#include "report/sections.h"
#include "store/log_writer.h"
#include "store/source.h"
#include "util/io.h"
#include "util/text.h"

void fuzz_require(bool holds, const char *what)
{
    if (!holds) {
        warn_user("not true: %s", what);
        abort();
    }
}

char *fuzz_text(const uint8_t *data, size_t size)
{
    return memcpy(memory_new(size + 1, 1), data, size);
}

const char *fuzz_file(const char *prefix, const uint8_t *data, size_t size)
{
    static int fd = -1;
    static char path[32];
    io_close(&fd);
    fd = memfd_create("input", MFD_CLOEXEC);
    REQUIRE(io_write_all(fd, prefix, strlen(prefix)) && io_write_all(fd, data, size));
    text_format(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}

static void print_frame(const struct frame *frame, struct listing *rows, struct buf *out)
{
    const struct page page = {
        .listing = rows, .interval_s = frame->interval_s, .wanted_interval_s = 1};
    format_csv.page(out, &page);
    format_json.page(out, &page);
    rows->columns.count = 0;
    gstat_columns(&rows->columns, (struct gstat_extras){true, true, true});
    format_gstat.page(out, &page);
    format_gstat_csv.page(out, &page);
    format_text.page(out, &page);
}

static void take_frames(struct source *source, struct summary *summary, struct buf *out)
{
    struct selection everything = {0};
    struct listing rows = {0};
    struct error error = {0};
    while (source_next(source, &error) == NEXT_FOUND) {
        rows.columns = source->columns;
        if (rows.columns.count == 0)
            log_columns(&rows.columns);
        selection_fill(&everything, (struct arrangement){.tree = summary->samples % 2},
                       &source->frame, &rows);
        REQUIRE(summary_take(summary, &source->frame, &rows, &error));
        print_frame(&source->frame, &rows, out);
    }
    listing_free(&rows);
}

/* Nothing in a file may reach the terminal as an escape sequence. */
static bool is_harmless(const struct buf *out)
{
    return out->length == 0 || memchr(out->bytes, '\033', out->length) == NULL;
}

void fuzz_samples(const char *path)
{
    struct source source;
    struct summary summary;
    struct error error = {0};
    struct buf out = {0};
    static const struct selection everything;
    summary_init(&summary, &everything, true);
    if (source_open(&source, path, (struct source_options){0}, &error)) {
        take_frames(&source, &summary, &out);
        summary_finish(&summary);
        sections_fill(&summary, NULL, false, false);
        const struct summary *const hosts[] = {&summary};
        report_add_text(&out, hosts, 1);
        report_add_json(&out, &summary);
        report_add_html(&out, hosts, 1);
        REQUIRE(is_harmless(&out));
    } else {
        REQUIRE(error.text[0] != '\0');
    }
    buf_free(&out);
    summary_free(&summary);
    source_close(&source);
}
