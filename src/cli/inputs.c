#include "cli/inputs.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/outputs.h"
#include "formats/read/overwrite.h"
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

bool inputs_from_arguments(struct options *options, struct inputs *inputs, struct error *error)
{
    *inputs = (struct inputs){.paths = memory_new(options->argument_count, sizeof(char *)),
                              .wanted.selection = &options->selection};
    struct series_request *files = &inputs->files;
    files->paths = inputs->paths;
    files->options = (struct source_options){options->all, &options->selection,
                                             (enum date_order)options->date_order, 0};
    if (options->argument_count == 0)
        return fail_usage(error, "name a log or a capture, or - for stdin; see 'dmon %s --help'",
                          options->command->name);
    for (size_t i = 0; i < options->argument_count; i++) {
        if (i == 0 || is_file(options->arguments[i]))
            inputs->paths[files->count++] = options->arguments[i];
        else
            want_device(inputs, options->arguments[i]);
    }
    if (!outputs_check(options, files->paths, files->count, error))
        return false;
    const char *replaced = text_or(options->html, options->prometheus);
    return replaced == NULL || overwrite_check(replaced, error);
}

bool inputs_conclude(const struct inputs *inputs, const struct series *series, struct error *error)
{
    struct buf warnings = {0};
    series_add_warnings(series, &warnings);
    for (char *line = buf_text(&warnings), *end; (end = strchr(line, '\n')) != NULL; line = end + 1)
        warn_user("%.*s", (int)(end - line), line);
    buf_free(&warnings);
    return wanted_names_check(&inputs->wanted, error);
}

void inputs_free(struct inputs *inputs)
{
    free(inputs->paths);
    wanted_names_free(&inputs->wanted);
}
