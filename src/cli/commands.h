/* The commands. */
#pragma once

#include "cli/option_table.h"

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_UNTRUSTED = 3, EXIT_UNMET = 4 };

extern const struct command command_watch, command_why, command_probe, command_run, command_files,
    command_replay, command_report;
extern const struct command *const commands[];
extern const size_t command_count;

/* Turns `dmon help [COMMAND]` into `dmon [COMMAND] --help`. */
void help_word_to_option(int argc, char **argv);
/* The one that the first argument names, or else watch. */
const struct command *command_for(int argc, char *const *argv);
/* Decides between the screen, printing and silence, and settles `count` and `quiet` to match. */
bool output_wants_screen(struct options *options, bool replays);
const struct format *output_format(const struct options *options);
bool print_all(const struct buf *text, struct error *error);
