#include "cli/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/outputs.h"
#include "output/recording.h"
#include "store/overwrite.h"
#include "util/io.h"
#include "util/text.h"

static bool holds_samples(const char *path)
{
    struct source *source = memory_new(1, sizeof *source);
    struct error ignored;
    const bool recognised = source_open(source, path, (struct source_options){0}, &ignored);
    source_close(source);
    free(source);
    return recognised;
}

/* A plain word such as "sda" stays a name although some other file happens to be called so. */
static bool is_file(const char *argument)
{
    struct stat status;
    if (text_equal(argument, "-"))
        return true;
    if (stat(argument, &status) != 0 || S_ISDIR(status.st_mode) || S_ISBLK(status.st_mode))
        return false;
    return strpbrk(argument, "/.") != NULL || !S_ISREG(status.st_mode) || holds_samples(argument);
}

/* The file may be another machine's, so a path can only be matched with its labels. */
static void want_device(struct inputs *inputs, const char *argument)
{
    char name[PATH_MAX];
    const char *node = text_or(text_after(argument, "/dev/mapper/"), text_after(argument, "/dev/"));
    text_copy(name, sizeof name, text_or(node, argument));
    for (size_t length = strlen(name); length > 1 && name[length - 1] == '/';)
        name[--length] = '\0';
    wanted_names_add(&inputs->wanted, name);
}

static bool is_recording(const char *path)
{
    char marker[PATH_MAX];
    text_format(marker, sizeof marker, "%s/" RECORDING_MARKER, path);
    return io_exists(AT_FDCWD, marker);
}

static bool take_services_recording(const struct options *options, struct inputs *inputs,
                                    struct error *error)
{
    struct stat status;
    const bool found = stat(SERVICE_RECORDING, &status) == 0;
    if (!found && errno == EACCES)
        return fail(error, "cannot open the service's recording, " SERVICE_RECORDING
                           ": it is private; try sudo");
    if (!found)
        return fail_usage(error,
                          "there is no recording in " SERVICE_RECORDING
                          "; start one with 'sudo systemctl enable --now dmon' or 'dmon --record "
                          "DIR', or name a log, a capture or a folder; see 'dmon %s --help'",
                          options->command->name);
    inputs->paths[inputs->files.count++] = SERVICE_RECORDING;
    return true;
}

/* As in `dmon report sda`. Anything that could be a mistyped file is taken for one. */
static bool names_only_devices(const struct options *options)
{
    for (size_t i = 0; i < options->argument_count; i++) {
        const char *argument = options->arguments[i];
        if (strpbrk(argument, "/.") != NULL || text_equal(argument, "-") ||
            io_exists(AT_FDCWD, argument))
            return false;
    }
    return options->argument_count == 0 || io_exists(AT_FDCWD, SERVICE_RECORDING);
}

static bool sort_arguments(const struct options *options, struct inputs *inputs,
                           struct error *error)
{
    if (names_only_devices(options) && !take_services_recording(options, inputs, error))
        return false;
    for (size_t i = 0; i < options->argument_count; i++) {
        const char *argument = options->arguments[i];
        if (inputs->files.count == 0 || is_file(argument) || is_recording(argument))
            inputs->paths[inputs->files.count++] = argument;
        else
            want_device(inputs, argument);
    }
    for (size_t i = 0; inputs->files.count > 1 && i < inputs->files.count; i++)
        if (source_is_folder(inputs->paths[i]))
            return fail_usage(
                error,
                "%s is a folder, and a recording is read alone; name nothing else but devices",
                inputs->paths[i]);
    return true;
}

static void begin(struct options *options, struct inputs *inputs)
{
    *inputs = (struct inputs){.paths = memory_new(options->argument_count + 1, sizeof(char *)),
                              .wanted.selection = &options->selection};
    inputs->files.paths = inputs->paths;
    inputs->files.wanted = &inputs->wanted;
    inputs->files.options =
        (struct source_options){.all = options->all,
                                .selection = &options->selection,
                                .date_order = (enum date_order)options->date_order,
                                .tables = recorded_tables(),
                                .from = options->from,
                                .to = options->to,
                                .command_lines = options_frame_lines(options)};
}

static bool check_files(const struct options *options, struct inputs *inputs, struct error *error)
{
    if (!outputs_check(options, inputs->paths, inputs->files.count, error))
        return false;
    inputs->is_recording = source_is_folder(inputs->paths[0]);
    const char *replaced = text_or(options->html, options->prometheus);
    return replaced == NULL || overwrite_check(replaced, error);
}

bool inputs_from_arguments(struct options *options, struct inputs *inputs, struct error *error)
{
    begin(options, inputs);
    return sort_arguments(options, inputs, error) && check_files(options, inputs, error);
}

bool inputs_from_path(struct options *options, const char *path, struct inputs *inputs,
                      struct error *error)
{
    begin(options, inputs);
    if (path != NULL)
        inputs->paths[inputs->files.count++] = path;
    else if (!take_services_recording(options, inputs, error))
        return false;
    for (size_t i = 0; i < options->argument_count; i++)
        want_device(inputs, options->arguments[i]);
    return check_files(options, inputs, error);
}

bool inputs_conclude(const struct inputs *inputs, const struct series *series, struct error *error)
{
    struct buf warnings = {0};
    series_add_warnings(series, &warnings);
    for (char *line = buf_text(&warnings), *end; (end = strchr(line, '\n')) != NULL; line = end + 1)
        warn_user("%.*s", (int)(end - line), line);
    const struct source_options *asked = &inputs->files.options;
    const bool has_period = asked->from.kind != MOMENT_NONE || asked->to.kind != MOMENT_NONE;
    struct error empty;
    if (has_period && !series_check_samples(series, &empty))
        warn_user("%s", empty.text);
    buf_free(&warnings);
    return wanted_names_check(&inputs->wanted, error);
}

void inputs_free(struct inputs *inputs)
{
    free(inputs->paths);
    wanted_names_free(&inputs->wanted);
}
