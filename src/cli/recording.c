#include "cli/recording.h"

#include "cli/commands.h"
#include "cli/outputs.h"
#include "formats/overwrite.h"
#include "util/text.h"

bool recording_arguments(struct options *options, struct source_options *source,
                         struct error *error)
{
    if (options->argument_count == 0)
        return fail_usage(error, "name a log or a capture, or - for stdin; see 'dmon %s --help'",
                          options->command->name);
    /* The file may be another machine's, so a path can only be matched with its labels. */
    for (size_t i = 1; i < options->argument_count; i++) {
        const char *name = options->arguments[i];
        name = text_or(text_after(name, "/dev/mapper/"), text_or(text_after(name, "/dev/"), name));
        selection_add_name(&options->selection, name);
    }
    *source = (struct source_options){options->all, &options->selection,
                                      (enum date_order)options->date_order};
    const char *const input = options->arguments[0];
    if (!outputs_check(options, &input, 1, error))
        return false;
    const char *replaced = text_or(options->html, options->prometheus);
    return replaced == NULL || overwrite_check(replaced, error);
}
