/* A recording's files. A segment is a stretch of samples within one hour, with one CSV file for
 * each table, all named by its first sample: TABLE-20260102T030405.678Z and an ending. */
#pragma once

#include "model/frame.h"

#define NS_PER_HOUR (3600 * NS_PER_S)
/* Says the format, and bears the locks. */
#define RECORDING_MARKER ".dmon-recording"

/* The tables that this release records; the disks come first. */
struct recorded_tables {
    const struct schema *at[MOST_TABLES];
    size_t count;
};

/* In the order in which a reader tries them. */
enum file_form {
    FORM_OPEN,     /* being written, or left by a crash */
    FORM_GZIPPED,  /* closed */
    FORM_UNZIPPED, /* by a user, so it is read and never changed */
    FORM_DOOMED,   /* the disks' file of a segment that is being deleted */
    FILE_FORMS
};

struct segment {
    int64_t start_ns;
    bool has[MOST_TABLES][FILE_FORMS];
};

struct segments {
    struct segment *all; /* the earliest first */
    size_t count, capacity;
};

struct file_name {
    char text[96];
};

struct file_name segment_file_name(const struct schema *table, int64_t start_ns,
                                   enum file_form form);
/* Opens no file. On failure, errno says why. */
bool segments_list(struct segments *segments, int directory, const struct recorded_tables *tables);
/* The last one that begins by then, or else the first. */
size_t segment_at(const struct segments *segments, int64_t ns);
/* All its samples come before this. */
int64_t segment_end_ns(const struct segments *segments, size_t index);
/* Nearer, by when its disks were last written, unless a copy has changed that. */
int64_t segment_likely_end_ns(const struct segments *segments, size_t index, int directory);
