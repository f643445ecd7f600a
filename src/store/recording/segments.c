#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "model/tables/disks.h"
#include "store/recording/segments.h"
#include "util/io.h"
#include "util/text.h"

#define STAMP_FORMAT "%Y%m%dT%H%M%S"

static const char *const endings[FILE_FORMS] = {".open.csv", ".csv.gz", ".csv", ".deleting"};

struct file_name segment_file_name(const struct schema *table, int64_t start_ns,
                                   enum file_form form)
{
    const time_t seconds = start_ns / NS_PER_S;
    struct file_name name;
    struct tm utc;
    char stamp[32] = "";
    if (gmtime_r(&seconds, &utc) != NULL)
        (void)strftime(stamp, sizeof stamp, STAMP_FORMAT, &utc); /* it fits */
    text_format(name.text, sizeof name.text, "%s-%s.%03dZ%s", table->name, stamp,
                (int)(start_ns % NS_PER_S / NS_PER_MS), endings[form]);
    return name;
}

/* False unless it is spelled exactly as dmon would spell it. */
static bool parse_name(const char *name, const struct schema *table, int64_t *start_ns,
                       enum file_form *form)
{
    enum { LAST_YEAR = 2190 }; /* nanoseconds since 1970 still fit */
    struct tm utc = {0};
    uint64_t ms = 0;
    const char *at = text_after(name, table->name);
    at = at != NULL ? strptime(at, "-" STAMP_FORMAT ".", &utc) : NULL;
    if (at == NULL || !scan_u64(&at, &ms) || ms > 999)
        return false;
    if (utc.tm_year + 1900 < 1970 || utc.tm_year + 1900 > LAST_YEAR)
        return false;
    *start_ns = timegm(&utc) * NS_PER_S + (int64_t)ms * NS_PER_MS;
    for (*form = 0; *form < FILE_FORMS; (*form)++)
        if (text_equal(name, segment_file_name(table, *start_ns, *form).text))
            return true;
    return false;
}

static int earlier_first(const void *left, const void *right)
{
    const struct segment *a = left;
    const struct segment *b = right;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

/* There is an entry for each file; those of one segment become one. */
static void join_files(struct segments *segments)
{
    size_t last = 0;
    qsort(segments->all, segments->count, sizeof *segments->all, earlier_first);
    for (size_t i = 1; i < segments->count; i++) {
        const struct segment *file = &segments->all[i];
        if (file->start_ns != segments->all[last].start_ns)
            segments->all[++last] = *file;
        for (size_t table = 0; table < MOST_TABLES; table++)
            for (size_t form = 0; form < FILE_FORMS; form++)
                segments->all[last].has[table][form] |= file->has[table][form];
    }
    segments->count = last + 1;
}

bool segments_list(struct segments *segments, int directory, const struct recorded_tables *tables)
{
    DIR *listing = io_open_directory(directory, ".");
    segments->count = 0;
    if (listing == NULL)
        return false;
    for (const struct dirent *entry; (entry = io_next_entry(listing)) != NULL;)
        for (size_t table = 0; table < tables->count; table++) {
            struct segment file = {0};
            enum file_form form = FORM_OPEN;
            if (!parse_name(entry->d_name, tables->at[table], &file.start_ns, &form))
                continue;
            file.has[table][form] = true;
            *ARRAY_PUSH(segments->all, segments->count, segments->capacity) = file;
        }
    io_close_directory(listing);
    if (segments->count > 1)
        join_files(segments);
    return true;
}

size_t segment_at(const struct segments *segments, int64_t ns)
{
    size_t index = 0;
    while (index + 1 < segments->count && segments->all[index + 1].start_ns <= ns)
        index++;
    return index;
}

int64_t segment_end_ns(const struct segments *segments, size_t index)
{
    const int64_t hour_end_ns = (segments->all[index].start_ns / NS_PER_HOUR + 1) * NS_PER_HOUR;
    return index + 1 < segments->count ? MIN(segments->all[index + 1].start_ns, hour_end_ns)
                                       : hour_end_ns;
}

int64_t segment_likely_end_ns(const struct segments *segments, size_t index, int directory)
{
    const int64_t start_ns = segments->all[index].start_ns;
    const int64_t end_ns = segment_end_ns(segments, index) - 1;
    for (enum file_form form = FORM_OPEN; form <= FORM_UNZIPPED; form++) {
        struct stat status;
        if (fstatat(directory, segment_file_name(&disk_schema, start_ns, form).text, &status, 0) !=
            0)
            continue;
        if (status.st_mtime >= start_ns / NS_PER_S && status.st_mtime < end_ns / NS_PER_S)
            return (status.st_mtime + 1) * NS_PER_S;
    }
    return end_ns;
}
