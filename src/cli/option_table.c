#include "cli/option_table.h"

#include <getopt.h>

#include "model/trends.h"
#include "output/sink.h"
#include "ui/term/theme.h"
#include "util/text.h"
#include "views/views.h"

enum { FIRST_LONG = 256, MOST_OPTIONS = 112 };

static const char *const mode_words[] = {"direct", "cold", "warm", NULL};
static const char *const order_words[] = {"auto", "dmy", "mdy", NULL};

#define TAKER(name) \
    static bool name(const struct option_spec *spec, const char *text, void *field, \
                     struct error *error)

static bool refuse(const struct option_spec *spec, const char *text, const char *wanted,
                   struct error *error)
{
    if (spec->letter != 0)
        return fail_usage(error, "-%c (--%s) cannot take '%s'; give %s", spec->letter, spec->name,
                          text, wanted);
    return fail_usage(error, "--%s cannot take '%s'; give %s", spec->name, text, wanted);
}

TAKER(flag)
{
    (void)spec, (void)text, (void)error;
    *(bool *)field = true;
    return true;
}

/* For an option of another tool that asks for what dmon always does. */
TAKER(nothing)
{
    (void)spec, (void)text, (void)field, (void)error;
    return true;
}

TAKER(string)
{
    *(const char **)field = text;
    return (text[0] != '\0' && strlen(text) < PATH_MAX) || refuse(spec, text, "a name", error);
}

TAKER(number)
{
    return parse_u64(text, field) || refuse(spec, text, "a whole number", error);
}

TAKER(count)
{
    return (parse_u64(text, field) && *(uint64_t *)field > 0) ||
           refuse(spec, text, "a whole number from 1 up", error);
}

TAKER(size)
{
    return (parse_size(text, field) && *(uint64_t *)field > 0) ||
           refuse(spec, text, "a size such as 512, 4k or 1.5G", error);
}

TAKER(duration)
{
    return (parse_duration(text, NS_PER_S, field) && *(int64_t *)field >= NS_PER_MS &&
            *(int64_t *)field <= 86400 * NS_PER_S) ||
           refuse(spec, text, "a time such as 500ms, 2s or 5m, from 1ms to 24h", error);
}

TAKER(interval)
{
    int64_t *ns = field;
    const bool parsed = parse_duration(text, NS_PER_US, ns);
    if (parsed && *ns > 0 && *ns < NS_PER_MS && is_digit(text[strlen(text) - 1]))
        return fail_usage(
            error, "-I %s is %s microseconds, as in gstat, and the least is 1ms; write -I %ss",
            text, text, text);
    return (parsed && *ns >= NS_PER_MS) ||
           refuse(spec, text, "a time such as 500ms or 2s, of at least 1ms", error);
}

TAKER(rate)
{
    int64_t millionths = 0;
    const bool parsed = parse_duration(text, 1000000, &millionths) && millionths >= 1000 &&
                        is_digit(text[strlen(text) - 1]);
    *(double *)field = (double)millionths / 1e6;
    return parsed || refuse(spec, text, "a number of requests per second, above 0", error);
}

TAKER(choice)
{
    char wanted[128] = "one of";
    for (uint32_t i = 0; spec->choices[i] != NULL; i++) {
        if (text_equal(text, spec->choices[i])) {
            memcpy(field, &i, sizeof i);
            return true;
        }
        text_append(wanted, sizeof wanted, "%s %s", i > 0 ? "," : "", spec->choices[i]);
    }
    return refuse(spec, text, wanted, error);
}

/* For a field whose 0 says that the option was not given. */
TAKER(choice_from_1)
{
    const bool chosen = choice(spec, text, field, error);
    *(uint32_t *)field += chosen;
    return chosen;
}

TAKER(filter)
{
    (void)spec;
    return selection_set_filter(field, text, error);
}

TAKER(moment)
{
    return moment_parse(text, field) ||
           refuse(spec, text, "a time such as 03:00, 'yesterday 03:00', '2026-01-02 03:00' or -2h",
                  error);
}

/* The unit says which it is, so one is required: 90m is minutes, and 90M megabytes. */
TAKER(bounds)
{
    return keep_parse(text, field) ||
           refuse(spec, text,
                  "an age from 1s to 9999d, such as 12h or 30d, a size from 16k up, such as 500M, "
                  "both as in 30d,2G, or 'all'",
                  error);
}

TAKER(blocks)
{
    return probe_parse_blocks(text, field) || refuse(spec, text, PROBE_BLOCKS_WANTED, error);
}

TAKER(depths)
{
    return probe_parse_depths(text, field) || refuse(spec, text, PROBE_DEPTHS_WANTED, error);
}

TAKER(jobs)
{
    return probe_parse_jobs(text, field) || refuse(spec, text, PROBE_JOBS_WANTED, error);
}

TAKER(mix)
{
    return probe_parse_mix(text, field) || refuse(spec, text, PROBE_MIX_WANTED, error);
}

TAKER(requirement)
{
    struct requirements *all = field;
    if (all->count == MOST_REQUIREMENTS)
        return fail_usage(error, "--%s can be given at most %d times", spec->name,
                          MOST_REQUIREMENTS);
    return requirement_parse(text, &all->at[all->count++]) ||
           refuse(spec, text, "KEY<N or KEY>N in quotes, with a plain number, as in 'p99_us<10000'",
                  error);
}

#define AT(field) offsetof(struct options, field)
#define SHOWS (FOR_WATCH | FOR_REPLAY)
#define READS (FOR_REPLAY | FOR_REPORT | FOR_WHY)
#define EVERY UINT32_MAX

// clang-format off
const struct option_spec option_specs[] = {
    {'a', "active", NULL, SHOWS, "only active rows", flag, .offset = AT(selection.active_only)},
    {'b', "batch", NULL, SHOWS, "print one sample", flag, .offset = AT(once)},
    {'B', "endless", NULL, SHOWS, "print without end", flag, .offset = AT(endless)},
    {'c', "tree", NULL, SHOWS, "the stack as a tree", flag, .offset = AT(tree)},
    {'C', "gstat-csv", NULL, SHOWS, "gstat's CSV", flag, .offset = AT(gstat_csv)},
    {'d', "discards", NULL, SHOWS, "add discards", flag, .offset = AT(extras.discards)},
    {'o', "flushes", NULL, SHOWS, "add flushes", flag, .offset = AT(extras.flushes)},
    {'s', "sizes", NULL, SHOWS, "add request sizes", flag, .offset = AT(extras.sizes)},
    {'f', "filter", "RE", SHOWS | FOR_REPORT, "only matching names", filter, .offset = AT(selection)},
    {'I', "interval", "T", SHOWS | FOR_PROBE | FOR_RUN, "sample every T (1s)", interval, .offset = AT(interval_ns)},
    {'p', "physical", NULL, SHOWS | FOR_REPORT, "only physical disks", flag, .offset = AT(selection.physical_only)},
    {'n', "count", "N", SHOWS, "stop after N samples", count, .offset = AT(count)},
    {'x', "wide", NULL, SHOWS, NULL, flag, .offset = AT(wide)},
    {'t', "timestamps", NULL, SHOWS, NULL, flag, .offset = AT(timestamps)},
    {'m', "megabytes", NULL, SHOWS, NULL, flag, .offset = AT(megabytes)},
    {'k', "kilobytes", NULL, SHOWS, NULL, flag, .offset = AT(kilobytes)},
    {'z', "omit-idle", NULL, SHOWS, NULL, flag, .offset = AT(selection.active_only)},
    {'y', "omit-boot", NULL, SHOWS, NULL, nothing, .offset = AT(once)},
    {0, "all", NULL, SHOWS | FOR_REPORT, "also unused devices", flag, .offset = AT(all)},
    {0, "time", "T", FOR_WHY, "how long to watch (10s)", duration, .offset = AT(watch_ns)},
    {0, "pid", "PID", FOR_WHY, "explain this process, and those that it starts", count, .offset = AT(pid)},
    {0, "program", "NAME", FOR_WHY | FOR_REPORT, "only the processes of this name", string, .offset = AT(program)},
    {0, "cgroup", "NAME", FOR_WHY, "explain this service, container or cgroup", string, .offset = AT(cgroup)},
    {0, "probe", NULL, FOR_WHY, "then add reads for 2 s, to test for headroom", flag, .offset = AT(probes_headroom)},
    {0, "record", "DIR", FOR_WHY, "save what was watched, for --input", string, .offset = AT(record)},
    {0, "input", "FILE", FOR_WHY, "explain a recording, a log or a paste", string, .offset = AT(input)},
    {0, "list", NULL, FOR_PROBE, "describe the probes", flag, .offset = AT(list_probes)},
    {0, "size", "SIZE", FOR_PROBE, "the working set", size, .offset = AT(probe.size_bytes)},
    {0, "time", "T", FOR_PROBE, "length of each step", duration, .offset = AT(probe.time_ns)},
    {0, "block", "SIZE,...", FOR_PROBE, "sizes of requests", blocks, .offset = AT(probe.blocks), .probe_option = TAKES_BLOCK},
    {0, "depth", "N,...", FOR_PROBE, "in flight, each job", depths, .offset = AT(probe.depths), .probe_option = TAKES_DEPTH},
    {0, "jobs", "N", FOR_PROBE, "threads at once", jobs, .offset = AT(probe.jobs), .probe_option = TAKES_JOBS},
    {0, "mix", "PCT", FOR_PROBE, "percentage of reads", mix, .offset = AT(probe.mix), .probe_option = TAKES_MIX},
    {0, "mode", "MODE", FOR_PROBE, "direct, cold or warm", choice, AT(probe.mode), mode_words, TAKES_MODE},
    {0, "write", NULL, FOR_PROBE, "write, and not read", flag, .offset = AT(probe.write), .probe_option = TAKES_WRITE},
    {0, "rate", "N", FOR_PROBE, "requests per second", rate, .offset = AT(probe.rate), .probe_option = TAKES_RATE},
    {0, "input", "FILE", FOR_PROBE, "for like: a recording", string, .offset = AT(input), .probe_option = TAKES_INPUT},
    {0, "device", "NAME", FOR_PROBE, "and whose load", string, .offset = AT(device), .probe_option = TAKES_INPUT},
    {0, "from", "TIME", FOR_PROBE, NULL, moment, .offset = AT(from), .probe_option = TAKES_INPUT},
    {0, "to", "TIME", FOR_PROBE, NULL, moment, .offset = AT(to), .probe_option = TAKES_INPUT},
    {0, "date-order", "ORD", FOR_PROBE, NULL, choice, AT(date_order), order_words, TAKES_INPUT},
    {0, "seed", "N", FOR_PROBE, "for places and data", number, .offset = AT(probe.seed)},
    {0, "compare", "FILE", FOR_PROBE, "with an older --csv", string, .offset = AT(compare)},
    {0, "require", "'KEY<N'", FOR_PROBE, "or exit with 4", requirement, .offset = AT(requirements)},
    {0, "sync", NULL, FOR_RUN, "wait for the command's dirty data, and count it", flag, .offset = AT(sync)},
    {0, "output", "FILE", FOR_RUN, "report into FILE, not on stderr", string, .offset = AT(output)},
    {0, "evict", NULL, FOR_FILES, "drop the files from the cache, and say what went", flag, .offset = AT(evict)},
    {0, "summarize", NULL, FOR_FILES, "a total for each directory, in place of its files", flag, .offset = AT(summarize)},
    {0, "one-file-system", NULL, FOR_FILES, "leave out what is mounted below the paths", flag, .offset = AT(one_file_system)},
    {0, "from", "TIME", READS, "such as 03:00 or -2h", moment, .offset = AT(from)},
    {0, "to", "TIME", READS, "end there", moment, .offset = AT(to)},
    {0, "versus", "TIME", FOR_REPORT, "compare with a period that begins there", string, .offset = AT(versus)},
    {0, "sizing", NULL, FOR_REPORT, "what the load needs of a volume", flag, .offset = AT(sizing)},
    {0, "html", "FILE", FOR_REPORT, "write one page with charts", string, .offset = AT(html)},
    {0, "csv", NULL, SHOWS | FOR_PROBE | FOR_FILES, "print CSV", flag, .offset = AT(csv)},
    {0, "json", NULL, EVERY, "print JSON", flag, .offset = AT(json)},
    {0, "log", "FILE", SHOWS | FOR_PROBE | FOR_RUN, "append the log", string, .offset = AT(log)},
    {0, "log-size", "SIZE", SHOWS, NULL, size, .offset = AT(log_size)},
    {0, "record", "DIR", FOR_WATCH, "record every table", string, .offset = AT(record)},
    {0, "keep", "AGE|SIZE", FOR_WATCH, "of it (30d,2G)", bounds, .offset = AT(keep)},
    {0, "cmdline", NULL, EVERY, "keep command lines", flag, .offset = AT(cmdline)},
    {0, "no-cmdline", NULL, EVERY, NULL, flag, .offset = AT(no_cmdline)},
    {0, "input", "DIR", FOR_WATCH, "the screen's past", string, .offset = AT(input)},
    {0, "quiet", NULL, SHOWS, "only write files", flag, .offset = AT(quiet)},
    {0, "view", "VIEW", SHOWS, "waits, procs, ...", choice, .offset = AT(view), .choices = view_names},
    {0, "theme", "NAME", SHOWS, NULL, choice_from_1, .offset = AT(theme), .choices = theme_words},
    {0, "zoom", "SPAN", SHOWS, NULL, choice_from_1, .offset = AT(zoom), .choices = span_words},
    {0, "no-panes", NULL, SHOWS, NULL, flag, .offset = AT(no_panes)},
    {0, "human", NULL, SHOWS, NULL, flag, .offset = AT(human)},
    {0, "group", "BY", SHOWS, "name, user, cgroup", choice_from_1, .offset = AT(grouping), .choices = grouping_words},
    {0, "threads", NULL, FOR_WATCH, "a row for each", flag, .offset = AT(threads)},
    {0, "columns", "KEYS", SHOWS, "see --list-columns", string, .offset = AT(columns)},
    {0, "list-columns", NULL, SHOWS, NULL, flag, .offset = AT(list_columns)},
    {0, "sort", "KEY", SHOWS | FOR_FILES, "-KEY reverses", string, .offset = AT(sort)},
    {0, "top", NULL, FOR_WATCH | FOR_RUN, "log busy processes", flag, .offset = AT(top)},
    {0, "waits", NULL, FOR_WATCH | FOR_RUN, "time each wait", flag, .offset = AT(waits)},
    {0, "trace", NULL, FOR_WATCH | FOR_RUN, "trace with eBPF", flag, .offset = AT(trace)},
    {0, "prometheus", "FILE", SHOWS | FOR_PROBE, "keep metrics there", string, .offset = AT(prometheus)},
    {0, "sysroot", "DIR", FOR_WATCH, NULL, string, .offset = AT(sysroot)},
    {0, "date-order", "ORD", READS, "dmy or mdy in dates", choice, .offset = AT(date_order), .choices = order_words},
    {'h', "help", NULL, EVERY, NULL, flag, .offset = AT(help)},
    {'V', "version", NULL, EVERY, NULL, flag, .offset = AT(version)},
    {0, "list-options", NULL, EVERY, NULL, flag, .offset = AT(list_options)},
};
// clang-format on
const size_t option_count = COUNT_OF(option_specs);

_Static_assert(COUNT_OF(option_specs) < MOST_OPTIONS, "getopt's tables have room for all");

struct getopt_tables {
    char letters[2 * MOST_OPTIONS + 3];
    struct option names[MOST_OPTIONS];
};

static void fill_tables(struct getopt_tables *tables, const struct command *command)
{
    /* For `run`, the first word that is no option begins the command. */
    *tables = (struct getopt_tables){0};
    text_copy(tables->letters, sizeof tables->letters, command->bit == FOR_RUN ? "+:" : ":");
    for (size_t i = 0, used = 0; i < option_count; i++) {
        const struct option_spec *spec = &option_specs[i];
        if ((spec->commands & command->bit) == 0)
            continue;
        tables->names[used++] =
            (struct option){spec->name, spec->argument != NULL, NULL, FIRST_LONG + (int)i};
        if (spec->letter != 0)
            text_append(tables->letters, sizeof tables->letters, "%c%s", spec->letter,
                        spec->argument != NULL ? ":" : "");
    }
}

static bool complain(const struct command *command, int found, const char *word,
                     struct error *error)
{
    const char letter[] = {'-', (char)optopt, '\0'};
    const char *shown = optopt > 0 && optopt < FIRST_LONG ? letter : word;
    const char *problem = optopt >= FIRST_LONG ? "takes no value" : "is unknown here";
    if (found == ':')
        problem = "needs a value";
    return fail_usage(error, "the option %s %s; see 'dmon %s%s--help'", shown, problem,
                      command->name, command->name[0] != '\0' ? " " : "");
}

/* They are about the processes, so they choose that view unless another was named. */
static bool check_process_rows(struct options *options, struct error *error)
{
    if (options->grouping != GROUP_BY_NOTHING && options->threads)
        return fail_usage(error, "choose --group or --threads, not both");
    if (options->grouping == GROUP_BY_NOTHING && !options->threads)
        return true;
    if (options->view == 0)
        options->view = (uint32_t)view_named("procs");
    return options->view == view_named("procs") ||
           fail_usage(error, "--%s is for --view procs", options->threads ? "threads" : "group");
}

bool options_parse(struct options *options, const struct command *command, int argc, char **argv,
                   struct error *error)
{
    struct getopt_tables tables;
    fill_tables(&tables, command);
    options->command = command;
    opterr = 0;
    optind = command->name[0] != '\0' ? 2 : 1;
    for (int found; (found = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1;) {
        if (found == '?' || found == ':')
            return complain(command, found, argv[optind - 1], error);
        const struct option_spec *spec = &option_specs[MAX(found - FIRST_LONG, 0)];
        while (found < FIRST_LONG && spec->letter != found)
            spec++;
        options->names_view |= spec->offset == AT(view);
        options->probe_options |= spec->probe_option;
        if (!spec->take(spec, optarg, (char *)options + spec->offset, error))
            return false;
    }
    options->arguments = argv + optind;
    options->argument_count = (size_t)MAX(argc - optind, 0);
    options->informs = options->help || options->version || options->list_columns ||
                       options->list_options || options->list_probes;
    options->lists_processes = (command->bit & SHOWS) != 0;
    if (options->csv + options->json + options->gstat_csv > 1)
        return fail_usage(error, "choose one output format, not two");
    if (options->megabytes + options->kilobytes + options->human > 1)
        return fail_usage(error, "choose one of -k, -m and --human, not two");
    if (options->gstat_csv && (options->wide || options->megabytes))
        return fail_usage(error, "gstat's CSV is fixed, so -C cannot go with -x or -m");
    if ((options->csv || options->json) && options->megabytes)
        return fail_usage(error, "-m is for tables; in CSV and JSON each key names its unit");
    if (options->log != NULL && text_equal(options->log, "-"))
        return fail_usage(error, "--log needs a file; --csv prints the log on stdout");
    if (options->quiet &&
        (options->csv || options->json || options->gstat_csv || options->once || options->endless))
        return fail_usage(error, "--quiet prints nothing, so it cannot go with an output format");
    if (options->quiet && !sinks_write_files(options))
        return fail_usage(error, "--quiet would do nothing; add --log%s or --prometheus",
                          command->bit == FOR_WATCH ? ", --record" : "");
    if (options->record == NULL && options->keep.text[0] != '\0')
        return fail_usage(error, "--keep needs --record");
    return check_process_rows(options, error);
}

void options_free(struct options *options)
{
    selection_free(&options->selection);
}
