#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "fuzz.h"
#include "model/history.h"
#include "model/tables/active_files.h"
#include "model/tables/curve.h"
#include "model/tables/events.h"
#include "model/tables/files.h"
#include "model/tables/latencies.h"
#include "report/report.h"
#include "report/sections.h"
#include "store/source.h"
#include "util/io.h"
#include "util/text.h"

/* That of the fixture's first segment, whose files are the seed. */
#define START_NS (INT64_C(1798214638) * NS_PER_S)

static const struct recorded_tables tables = {{&disk_schema, &event_schema, &cached_file_schema,
                                               &latency_schema, &process_schema,
                                               &active_file_schema, &curve_schema},
                                              7};

/* Each header begins the next table's file. */
static void write_files(int directory, const char *text, size_t size)
{
    const char *const end = text + size;
    for (size_t i = 0; i < tables.count; i++) {
        const char *next = memmem(text, (size_t)(end - text), "\ntime,", strlen("\ntime,"));
        next = next != NULL ? next + 1 : end;
        int fd = openat(directory, segment_file_name(tables.at[i], START_NS, FORM_OPEN).text,
                        O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        REQUIRE(io_write_all(fd, text, (size_t)(next - text)));
        io_close(&fd);
        text = next;
    }
}

static void read_all(const char *path)
{
    static struct history history;
    struct source source;
    struct summary summary;
    struct listing rows = {0};
    struct histogram times = {0};
    struct error error;
    struct buf out = {0};
    static const struct selection everything;
    summary_init(&summary, &everything, true);
    REQUIRE(source_open(&source, path,
                        (struct source_options){.needs = UINT32_MAX, .tables = &tables}, &error));
    while (source_next(&source, &error) == NEXT_FOUND) {
        const struct table *latencies = frame_table(&source.frame, &latency_schema);
        for (size_t i = 0; i < latencies->count; i++)
            latency_row_add_to(table_row(latencies, i), &times);
        const struct table *curves = frame_table(&source.frame, &curve_schema);
        for (size_t i = 0; i < curves->count; i++) {
            double hits[CURVE_POINTS];
            curve_explain(table_row(curves, i), &out);
            const size_t count = curve_points(table_row(curves, i), hits);
            REQUIRE(count == 0 || hits[count - 1] <= 100);
        }
        history_add(&history, &source.frame);
        selection_fill(&(struct selection){0}, (struct arrangement){0}, &source.frame, &rows);
        REQUIRE(summary_take(&summary, &source.frame, &rows, &error));
    }
    summary_finish(&summary);
    sections_fill(&summary, NULL, false, false);
    const struct summary *const hosts[] = {&summary};
    report_add_text(&out, hosts, 1);
    report_add_json(&out, &summary);
    report_add_html(&out, hosts, 1);
    REQUIRE(memchr(out.bytes, '\033', out.length) == NULL);
    buf_free(&out);
    listing_free(&rows);
    history_clear(&history);
    summary_free(&summary);
    source_close(&source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/dmon-fuzz.XXXXXX",
                access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    REQUIRE(mkdtemp(path) != NULL);
    int directory = open(path, O_PATH | O_CLOEXEC);
    write_files(directory, (const char *)data, size);
    read_all(path);
    for (size_t i = 0; i < tables.count; i++)
        REQUIRE(unlinkat(directory, segment_file_name(tables.at[i], START_NS, FORM_OPEN).text, 0) ==
                0);
    io_close(&directory);
    REQUIRE(rmdir(path) == 0);
    return 0;
}
