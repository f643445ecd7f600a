/* The frames of one or more files, which are taken in the order of their first samples. */
#pragma once

#include "model/wanted_names.h"
#include "store/join_check.h"
#include "store/source.h"
#include "store/window.h"

struct series_request {
    const char *const *paths; /* "-" is stdin */
    size_t count;
    struct source_options options;
    struct wanted_names *wanted; /* sees every frame that is read; may be NULL */
    bool can_restart;            /* the caller heeds `restarted` */
};

struct series {
    struct part {
        struct source *source; /* it has read its first frame, if it has one */
        bool has_frame;
    } * parts;
    size_t count, at;
    const struct series_request *request;
    bool drops_repeats;
    const struct frame *frame;
    struct window window;
    uint64_t read, given;         /* frames, and those of them between --from and --to */
    struct timestamp first, last; /* of all that were read */
    struct timestamp begins;      /* of the first between --from and --to */
    bool restarted;               /* those given before this one were not meant after all */
    struct column_list columns;   /* those of the files, if all are logs with the same */
    struct join_check joins;
};

/* Samples that come twice are dropped if that is asked for, or the files are several. Close the
 * series whether or not this succeeds. */
bool series_open(struct series *series, const struct series_request *request, bool drops_repeats,
                 struct error *error);
/* Sets series->frame to the next between --from and --to, or of the lead-in. */
enum next series_next(struct series *series, struct error *error);
/* False if the next frame could keep the reader waiting, as behind `tail -f`. */
bool series_is_ready(const struct series *series);
/* When all has been read: fails if no frame lay between --from and --to, and says whether the input
 * is damaged, has no sample, or has other times, and which. */
bool series_check_samples(const struct series *series, struct error *error);
/* Adds a line for each. */
void series_add_warnings(const struct series *series, struct buf *out);
/* Writes the frames as a log into an unnamed file, which can seek, and returns its descriptor; or
 * -1. If a file is damaged after its first frames, the copy ends there, and `error` is set too. */
int series_copy(struct series *series, struct error *error);
void series_close(struct series *series);
