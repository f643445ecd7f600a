/* The bytes of a file as UTF-8, whether it is gzipped, UTF-16, both or neither. */
#pragma once

#include <iconv.h>

#include "util/buf.h"
#include "util/error.h"

struct input {
    int fd;
    const char *name;
    struct gzFile_s *gzip; /* NULL unless it is gzipped */
    iconv_t decoder;       /* NULL unless it is UTF-16 */
    struct buf wide;       /* what the decoder has yet to take */
    bool started;
    bool cut_off;   /* it is gzipped, and has ended too soon */
    bool is_binary; /* which is why it could not be read */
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
