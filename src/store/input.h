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
    bool is_packed_otherwise; /* which is why it could not be read */
};

/* "-" is stdin. The name must outlive the input. */
bool input_open(struct input *input, const char *path, struct error *error);
/* Takes over the descriptor. */
void input_adopt(struct input *input, int fd, const char *name);
/* Adds some bytes to `out`, or none at the end of the file. */
bool input_read(struct input *input, struct buf *out, struct error *error);
/* A descriptor on the file if it can seek and needs no decoding; otherwise -1. */
int input_open_plain(const char *path);
/* False if a read could have to wait, as on a pipe whose writer has paused. */
bool input_is_ready(const struct input *input);
void input_close(struct input *input);
