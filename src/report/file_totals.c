#include "report/file_totals.h"

#include <stdlib.h>

#include "model/tables/active_files.h"
#include "model/tables/waits.h"
#include "util/text.h"

enum { MOST_FILES = 2048 };

#define FIELD(field, how, unit, title) \
    COLUMN_FIELD(struct file_sum, field, how, unit, title, 7, 0, "")

static const struct column columns[] = {{FIELD(moved_bytes, STORE_NUMBER, UNIT_BYTES, "moved")},
                                        {FIELD(read_bytes, STORE_NUMBER, UNIT_BYTES, "read")},
                                        {FIELD(write_bytes, STORE_NUMBER, UNIT_BYTES, "written")},
                                        {FIELD(waited_s, STORE_NUMBER, UNIT_MEAN, "waited s")},
                                        {FIELD(device, STORE_CHARS, UNIT_TEXT, "Device")},
                                        {FIELD(command, STORE_CHARS, UNIT_TEXT, "Program")},
                                        {FIELD(path, STORE_POINTER, UNIT_TEXT, "File")}};
const struct schema file_sum_schema = {COLUMNS_OF(columns)};

/* A second of waiting counts as much as a quick disk moves in one. */
static double weight_of(const struct file_sum *file)
{
    return or_zero(file->moved_bytes) + 100 * (double)MIB * or_zero(file->waited_s);
}

static int heavier_first(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    const double keys[][2] = {{weight_of(a->row), weight_of(b->row)}, {b->arrival, a->arrival}};
    return larger_first(keys, COUNT_OF(keys));
}

void file_totals_list(const struct name_map *files, struct listing *listing)
{
    for (size_t i = 0; i < files->count; i++)
        listing_add(listing, name_map_at(files, i), 0);
    if (listing->count > 1)
        qsort(listing->entries, listing->count, sizeof *listing->entries, heavier_first);
}

static bool is_heavier(void *least, void *record)
{
    return weight_of(record) > *(const double *)least;
}

/* Without room, the lighter half goes. */
static struct file_sum *sum_of(struct name_map *files, const char *path, const char *device,
                               const char *command)
{
    bool added = false;
    files->record_size = sizeof(struct file_sum);
    if (files->count >= MOST_FILES) {
        struct listing all = {0};
        file_totals_list(files, &all);
        double least = weight_of(all.entries[MOST_FILES / 2].row);
        name_map_keep_if(files, is_heavier, &least);
        listing_free(&all);
    }
    struct file_sum *file = name_map_obtain(files, path, &added);
    if (added) {
        *file = (struct file_sum){name_map_name(file), "", "", UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
        text_copy(file->device, sizeof file->device, text_or(device, ""));
        text_copy(file->command, sizeof file->command, text_or(command, ""));
    }
    return file;
}

void file_totals_take(struct name_map *files, const struct frame *frame,
                      const struct selection *selection)
{
    const struct table *used = frame_table(frame, &active_file_schema);
    const struct table *waits = frame_table(frame, &wait_schema);
    for (size_t i = 0; i < used->count; i++) {
        const struct active_file_row *row = table_row(used, i);
        const double kib_s =
            known(row->read_kib_s) ? row->read_kib_s + row->write_kib_s : row->advance_kib_s;
        if (!(kib_s > 0) || row->path == NULL || row->path[0] != '/' ||
            !selection_covers_user(selection, frame, row->path, row->device))
            continue;
        struct file_sum *file = sum_of(files, row->path, row->device, row->command);
        const double bytes_per_kib_s = 1024 * row->interval_s;
        file->moved_bytes = add_known(file->moved_bytes, rounded(kib_s * bytes_per_kib_s));
        file->read_bytes = add_known(file->read_bytes, rounded(row->read_kib_s * bytes_per_kib_s));
        file->write_bytes =
            add_known(file->write_bytes, rounded(row->write_kib_s * bytes_per_kib_s));
    }
    for (size_t i = 0; i < waits->count; i++) {
        const struct wait_row *wait = table_row(waits, i);
        if (wait->file == NULL || wait->own || !(wait->threads > 0) ||
            !selection_covers_user(selection, frame, wait->file, wait->device))
            continue;
        struct file_sum *file = sum_of(files, wait->file, wait->device, wait->command);
        file->waited_s = add_known(file->waited_s, wait->threads * wait->interval_s);
    }
}
