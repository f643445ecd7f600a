/* Whole reads and writes on descriptors. On failure, errno says why. */
#pragma once

#include <dirent.h>

#include "util/buf.h"

/* Reads from offset 0 to the end. A file in /proc gives about a page per call, and fresh contents
 * each time it is read from the start. */
bool io_read_all(int fd, struct buf *out);
bool io_read_file(int directory, const char *path, struct buf *out);
/* The contents of a small file without surrounding blanks; "" on failure. */
bool io_read_line(int directory, const char *path, char *out, size_t size);
/* The number that a small file holds, or unknown. */
double io_read_number(int directory, const char *path);
bool io_read_link(int directory, const char *path, char *out, size_t size);
bool io_exists(int directory, const char *path);
DIR *io_open_directory(int directory, const char *path);
/* The next entry other than "." and "..". Takes a NULL listing as an empty one. */
const struct dirent *io_next_entry(DIR *listing);
void io_close_directory(DIR *listing);
bool io_write_all(int fd, const void *bytes, size_t length);
/* For descriptors whose close cannot lose data. Takes -1, sets -1, and keeps errno. */
void io_close(int *fd);
