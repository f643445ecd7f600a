/* The commands. Each returns its exit status; if it sets the error, main prints it. */
#pragma once

#include "cli/options.h"

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_UNTRUSTED = 3 };

struct command {
    const char *name;
    enum command_bit bit;
    const char *examples, *usage;
    int (*run)(struct options *options, struct error *error);
    int failure_status, usage_status;
};

extern const struct command command_watch, command_probe, command_run, command_files,
    command_replay, command_report;
extern const struct command *const commands[];
extern const size_t command_count;

/* The one that the first argument names, or else watch. */
const struct command *command_for(int argc, char *const *argv);
/* Writes all of it. A reader that has gone, as `head` does, is no error. */
bool print_all(const struct buf *text, struct error *error);
/* Whether stdout takes more than ASCII. */
bool output_is_unicode(void);
