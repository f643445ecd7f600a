/* The bytes of a file as UTF-8, whether it is gzipped, UTF-16, both or neither. */
#pragma once

#include "util/buf.h"
#include "util/error.h"

struct input {
    int fd;
    const char *name;
    struct z_stream_s *inflater; /* NULL unless gzipped */
    struct buf packed, wide;     /* what each of the two decodings has yet to take */
    enum { ENCODING_UNSEEN, ENCODING_UTF8, ENCODING_UTF16_LE, ENCODING_UTF16_BE } encoding;
    bool started, mid_member;
};

/* "-" is stdin. The name must outlive the input. */
bool input_open(struct input *input, const char *path, struct error *error);
/* Takes over the descriptor. */
void input_adopt(struct input *input, int fd, const char *name);
/* Adds some bytes to `out`, or none at the end of the file. */
bool input_read(struct input *input, struct buf *out, struct error *error);
/* Opens the file in a form that can seek: itself if it is plain, else an unnamed decoded copy.
 * Returns a descriptor, or -1. */
int input_open_seekable(const char *path, struct error *error);
void input_close(struct input *input);
