/* The command line. One table makes the parser, --help and the shells' completions. */
#pragma once

#include "options.h"

enum command_bit {
    FOR_WATCH = 1,
    FOR_PROBE = 2,
    FOR_RUN = 4,
    FOR_FILES = 8,
    FOR_REPLAY = 16,
    FOR_REPORT = 32,
    FOR_WHY = 64
};

struct option_spec {
    char letter; /* 0 for none */
    const char *name;
    const char *argument; /* NULL for a flag */
    uint32_t commands;
    const char *help; /* NULL to leave it to the man page */
    bool (*take)(const struct option_spec *spec, const char *text, void *field,
                 struct error *error);
    size_t offset;
    const char *const *choices;
    uint32_t probe_option;
};

extern const struct option_spec option_specs[];
extern const size_t option_count;

bool options_parse(struct options *options, const struct command *command, int argc, char **argv,
                   struct error *error);
void options_free(struct options *options);

/* help.c: answers --help, --version and the --list options. */
bool options_inform(const struct options *options, struct error *error);
