#include "cli/commands.h"

#include <errno.h>
#include <unistd.h>

#include "output/sink.h"
#include "output/stdout_relay.h"
#include "util/io.h"
#include "util/text.h"

const struct command *const commands[] = {&command_watch, &command_why,   &command_probe,
                                          &command_run,   &command_files, &command_replay,
                                          &command_report};
const size_t command_count = COUNT_OF(commands);

const struct command *command_for(int argc, char *const *argv)
{
    for (size_t i = 1; argc > 1 && i < command_count; i++)
        if (text_equal(argv[1], commands[i]->name))
            return commands[i];
    return &command_watch;
}

void help_word_to_option(int argc, char **argv)
{
    static char option[] = "--help";
    if (argc < 2 || !text_equal(argv[1], "help"))
        return;
    argv[1] = option;
    if (argc > 2 && command_for(argc - 1, argv + 1) != &command_watch) {
        argv[1] = argv[2];
        argv[2] = option;
    }
}

bool output_wants_screen(struct options *options, bool replays)
{
    const bool chosen = options->once || options->endless || options->gstat_csv || options->csv ||
                        options->json || options->quiet;
    const bool shapes_text =
        options->wide || options->timestamps || options->megabytes || options->kilobytes;
    if (!chosen && !shapes_text && isatty(STDOUT_FILENO))
        return true;
    if (!chosen) {
        options->quiet = !shapes_text && sinks_write_files(options);
        options->once = !sinks_write_files(options) && !replays;
    }
    if (options->once && !options->endless && options->count == 0)
        options->count = 1;
    return false;
}

const struct format *output_format(const struct options *options)
{
    if (options->json)
        return &format_json;
    return options->csv ? &format_csv : &format_text;
}

bool print_all(const struct buf *text, struct error *error)
{
    return io_write_all(STDOUT_FILENO, text->bytes, text->length) || stdout_failed(errno, error);
}
