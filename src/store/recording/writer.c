#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/formats/format.h"
#include "store/recording/trim.h"
#include "store/recording/writer.h"
#include "util/clock.h"
#include "util/io.h"

#define UNNAMED_YET ".dmon-opening"
/* Half a year of hours. Older ones are aged as another writer's are. */
enum { MOST_OWN_SEGMENTS = 4096 };

static bool reopen_folder(struct folder *folder, struct error *error)
{
    folder_close(folder);
    if (folder_open(folder, ROLE_WRITER, error))
        return true;
    folder_close(folder);
    return false;
}

bool recording_open(struct recording_writer *writer, struct error *error)
{
    for (size_t i = 0; i < MOST_TABLES; i++)
        writer->files[i].fd = -1;
    writer->wants_upkeep = reopen_folder(&writer->folder, error);
    /* A disk that is full from the start costs samples, as one that fills later does. */
    return writer->wants_upkeep || error->number == ENOSPC || error->number == EDQUOT;
}

static struct file_name name_of(const struct recording_writer *writer, size_t table)
{
    return segment_file_name(writer->folder.tables->at[table], writer->start_ns, FORM_OPEN);
}

static void note_closed(struct folder *folder, int64_t start_ns)
{
    if (folder->own_count == MOST_OWN_SEGMENTS)
        memmove(folder->own, folder->own + 1, --folder->own_count * sizeof *folder->own);
    *ARRAY_PUSH(folder->own, folder->own_count, folder->own_capacity) =
        (struct own_segment){start_ns, clock_read_ns(CLOCK_BOOTTIME)};
}

/* One that never got a sample leaves no file. */
void recording_end_segment(struct recording_writer *writer)
{
    for (size_t i = MOST_TABLES; i-- > 0;) {
        if (writer->files[i].fd >= 0 && writer->files[0].size == 0)
            (void)unlinkat(writer->folder.directory, name_of(writer, i).text,
                           0); /* else upkeep does */
        io_close(&writer->files[i].fd);
    }
    if (writer->start_ns != 0 && writer->files[0].size > 0) {
        note_closed(&writer->folder, writer->start_ns);
        writer->wants_upkeep = true;
    }
    writer->start_ns = 0;
}

static int create(const struct folder *folder, const char *name)
{
    return openat(folder->directory, name, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC,
                  RECORDING_FILE_MODE);
}

/* The lock on the disks' file keeps upkeep away from the segment, so it comes before the name. */
static int create_locked(const struct folder *folder, const char *name)
{
    const int directory = folder->directory;
    (void)unlinkat(directory, UNNAMED_YET,
                   0); /* only a crash leaves one, and `create` fails if it stays */
    int fd = create(folder, UNNAMED_YET);
    if (fd >= 0 &&
        (flock(fd, LOCK_EX) != 0 || renameat(directory, UNNAMED_YET, directory, name) != 0))
        io_close(&fd);
    return fd;
}

/* A clock that was set back can come to a segment's time again. */
static bool is_taken(const struct folder *folder, int64_t start_ns)
{
    for (enum file_form form = FORM_OPEN; form < FILE_FORMS; form++)
        if (io_exists(folder->directory, segment_file_name(&disk_schema, start_ns, form).text))
            return true;
    return false;
}

static bool open_segment(struct recording_writer *writer, int64_t ns, struct error *error)
{
    const struct folder *folder = &writer->folder;
    writer->start_ns = ns / NS_PER_MS * NS_PER_MS;
    while (is_taken(folder, writer->start_ns))
        writer->start_ns -= NS_PER_MS;
    writer->bytes = 0;
    if (writer->flusher != NULL)
        flusher_note(writer->flusher, ".");
    for (size_t i = 0; i < folder->tables->count; i++) {
        const struct file_name name = name_of(writer, i);
        struct series_file *file = &writer->files[i];
        file->size = 0;
        file->fd = i == 0 ? create_locked(folder, name.text) : create(folder, name.text);
        if (file->fd < 0)
            return fail_errno(error, errno, "cannot write %s/%s", folder->path, name.text);
    }
    return true;
}

static bool is_unlinked(int fd)
{
    struct stat status;
    return fstat(fd, &status) != 0 || status.st_nlink == 0;
}

static bool segment_takes(const struct recording_writer *writer, int64_t ns)
{
    const int64_t length_ns = folder_segment_ns(&writer->folder);
    if (writer->start_ns == 0 || is_unlinked(writer->files[0].fd))
        return false;
    if (ns / NS_PER_HOUR != writer->start_ns / NS_PER_HOUR || ns < writer->last_ns)
        return false;
    /* Samples less than a millisecond apart would give two segments one name. */
    if (ns < writer->start_ns + NS_PER_MS)
        return true;
    return ns - writer->start_ns < length_ns &&
           writer->bytes < folder_segment_bytes(&writer->folder);
}

static void spell_table(struct recording_writer *writer, const struct frame *frame, size_t index)
{
    const struct schema *schema = writer->folder.tables->at[index];
    const struct table *table = frame_table(frame, schema);
    struct series_file *file = &writer->files[index];
    struct listing *listing = &writer->listing;
    listing->count = listing->columns.count = 0;
    columns_pick(&listing->columns, schema, "time,interval_s");
    for (size_t i = 0; i < schema->count; i++)
        if (column_is_recorded(&schema->columns[i]) &&
            schema->columns[i].offset >= sizeof(struct row_stamp))
            columns_add(&listing->columns, &schema->columns[i]);
    if (file->size == 0)
        csv_add_header(&file->text, &listing->columns);
    /* A slow collector's rows are written when they are new, and at the start of each segment. */
    const bool repeats = schema->lasts && file->size == 0 && table->count > 0;
    if (!table->state.fresh && !repeats)
        return;
    if (writer->selection != NULL) {
        trim_table(table, frame, writer->selection, &writer->kept);
        table = frame_table(&writer->kept, schema);
    }
    listing_add_array(listing, table->rows, table->count, schema->row_size);
    format_csv.page(&file->text, &(struct page){.listing = listing});
}

static bool write_files(struct recording_writer *writer, struct error *error)
{
    for (size_t i = writer->folder.tables->count; i-- > 0;) {
        const struct series_file *file = &writer->files[i];
        if (!io_write_all(file->fd, file->text.bytes, file->text.length))
            return fail_errno(error, errno, "cannot write %s/%s", writer->folder.path,
                              name_of(writer, i).text);
        if (writer->flusher != NULL && file->text.length > 0)
            flusher_note(writer->flusher, name_of(writer, i).text);
    }
    return true;
}

static void take_back(struct recording_writer *writer)
{
    bool restored = writer->files[0].size > 0;
    for (size_t i = 0; restored && i < writer->folder.tables->count; i++)
        restored = ftruncate(writer->files[i].fd, writer->files[i].size) == 0;
    if (!restored)
        recording_end_segment(writer); /* upkeep cuts it back to its last whole sample */
}

static bool write_tables(struct recording_writer *writer, const struct frame *frame, size_t first,
                         struct error *error)
{
    const size_t count = writer->folder.tables->count;
    frame_reset(&writer->kept);
    writer->kept.time = frame->time;
    writer->kept.interval_s = frame->interval_s;
    for (size_t i = 0; i < count; i++) {
        writer->files[i].text.length = 0;
        if (i >= first)
            spell_table(writer, frame, i);
    }
    if (!write_files(writer, error)) {
        take_back(writer);
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        writer->files[i].size += (off_t)writer->files[i].text.length;
        writer->bytes += writer->files[i].text.length;
    }
    writer->last_ns = frame->time.ns;
    return true;
}

static bool renew_segment(struct recording_writer *writer, int64_t ns, struct error *error)
{
    struct folder *folder = &writer->folder;
    recording_end_segment(writer);
    /* There was no room for the folder, or someone has emptied or removed it. */
    const bool lacks_folder = folder->marker < 0 || is_unlinked(folder->marker);
    if (lacks_folder && !reopen_folder(folder, error))
        return false;
    if (open_segment(writer, ns, error))
        return true;
    recording_end_segment(writer);
    return false;
}

bool recording_append(struct recording_writer *writer, const struct frame *frame,
                      struct error *error)
{
    if (!segment_takes(writer, frame->time.ns) && !renew_segment(writer, frame->time.ns, error))
        return false;
    return write_tables(writer, frame, 0, error);
}

bool recording_amend(struct recording_writer *writer, const struct frame *frame,
                     struct error *error)
{
    if (writer->start_ns == 0 || frame->time.ns != writer->last_ns)
        return true; /* that sample was lost, and its loss is told */
    return write_tables(writer, frame, 1, error);
}

void recording_close(struct recording_writer *writer)
{
    recording_end_segment(writer);
    folder_close(&writer->folder);
    for (size_t i = 0; i < MOST_TABLES; i++)
        buf_free(&writer->files[i].text);
    frame_free(&writer->kept);
    listing_free(&writer->listing);
}
