/* What the command line asked for. cli/option_table.c fills it, and the loops and sinks read it. */
#pragma once

#include "model/command_line.h"
#include "model/probe_requirement.h"
#include "model/selection.h"
#include "output/formats/format.h"
#include "probes/probe.h"
#include "store/dates.h"
#include "store/recording/keep.h"

struct options {
    const struct command *command;
    char **arguments; /* what is not an option */
    size_t argument_count;
    bool informs, help, version, list_columns, list_options;

    struct selection selection;
    struct gstat_extras extras;
    bool all, tree, once, endless, gstat_csv, csv, json, quiet, top, trace, waits;
    int64_t interval_ns; /* 0 if not given */
    uint64_t count, log_size;
    struct keep keep;   /* zeroed if not given */
    bool records_whole; /* as `why` does: no row is left out, and none comes late */
    bool cmdline, no_cmdline;
    bool lists_processes; /* the command has a view of them, which shows what ps shows */
    const char *input, *log, *record, *prometheus, *sysroot, *columns, *sort;
    uint32_t view;     /* among `views` */
    uint32_t grouping; /* an enum grouping */
    bool names_view, threads, human, no_panes;
    bool wide, timestamps, megabytes, kilobytes; /* as with iostat */
    uint32_t theme, zoom; /* 0 if not given; else 1 more than an enum theme, and an enum span */

    struct probe_request probe;
    uint32_t probe_options; /* which of enum probe_option were given */
    struct requirements requirements;
    bool list_probes;
    const char *compare, *device;

    int64_t watch_ns; /* 0 if not given */
    uint64_t pid;
    const char *cgroup, *program;
    bool probes_headroom;

    const char *output, *html, *versus;
    bool sizing, sync, evict, summarize, one_file_system;
    struct moment from, to;
    uint32_t date_order;
};

/* How much of a command line may be stored or explained. */
static inline enum command_lines options_kept_lines(const struct options *options)
{
    if (options->no_cmdline)
        return COMMAND_LINES_NONE;
    return options->cmdline ? COMMAND_LINES_WHOLE : COMMAND_LINES_HARMLESS;
}

/* How much of it the command's frames hold. */
static inline enum command_lines options_frame_lines(const struct options *options)
{
    const bool lists_them = options->lists_processes && !options->no_cmdline;
    return lists_them ? COMMAND_LINES_WHOLE : options_kept_lines(options);
}
