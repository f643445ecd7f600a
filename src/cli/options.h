/* The command line. One table makes the parser, --help and the shells' completions. */
#pragma once

#include "formats/read/dates.h"
#include "formats/write/format.h"
#include "model/selection.h"
#include "probes/probe.h"

enum command_bit {
    FOR_WATCH = 1,
    FOR_PROBE = 2,
    FOR_RUN = 4,
    FOR_FILES = 8,
    FOR_REPLAY = 16,
    FOR_REPORT = 32
};

struct options {
    const struct command *command;
    char **arguments; /* what is not an option */
    size_t argument_count;
    bool informs, help, version, list_columns, list_options;

    struct selection selection;
    struct gstat_extras extras;
    bool all, tree, once, endless, gstat_csv, csv, json, quiet, top, trace;
    int64_t interval_ns; /* 0 if not given */
    uint64_t count, log_size;
    const char *log, *prometheus, *sysroot, *columns, *sort;
    uint32_t view;

    struct probe_request probe;
    uint32_t probe_options; /* which of enum probe_option were given */
    bool list_probes;
    const char *compare;

    const char *output, *html;
    bool sync, evict;
    struct moment from, to;
    uint32_t date_order;
};

enum view_choice { VIEW_DISKS, VIEW_CACHE, VIEW_PROCS, VIEW_PROBES };

extern const char *const view_words[];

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

/* help.c: answers --help, --version and the --list options. Returns the exit status. */
int options_inform(const struct options *options, struct error *error);
