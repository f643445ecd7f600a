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

struct command {
    const char *name;
    enum command_bit bit;
    const char *examples, *usage;
    /* `status` begins as EXIT_DONE. If it is left so, a failure gets one of the next two. */
    bool (*run)(struct options *options, int *status, struct error *error);
    int failure_status, usage_status;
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
