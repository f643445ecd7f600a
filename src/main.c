#include <errno.h>
#include <fcntl.h>

#include "cli/commands.h"
#include "cli/help.h"
#include "output/stdout_relay.h"
#include "util/bundle.h"
#include "util/signals.h"

/* A closed stdout would otherwise become the first file that dmon opens. */
static bool hold_standard_descriptors(struct error *error)
{
    for (int fd = 0; fd <= 2; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
            return fail_errno(error, errno, "cannot open /dev/null");
    return true;
}

static bool run(const struct command *command, struct options *options, int argc, char **argv,
                int *status, struct error *error)
{
    if (!hold_standard_descriptors(error) || !signals_survive_output_errors(error))
        return false;
    if (!options_parse(options, command, argc, argv, error))
        return false;
    return options->informs ? options_inform(options, error) : command->run(options, status, error);
}

int main(int argc, char **argv)
{
    static struct options options;
    struct error error = {.text = ""};
    help_word_to_option(argc, argv);
    const struct command *command = command_for(argc, argv);
    int status = EXIT_DONE;
    bundle_begin();
    const bool done = run(command, &options, argc, argv, &status, &error) || error.silent;
    options_free(&options);
    if (!done)
        warn_user("%s", error.text);
    const bool printed = relay_end();
    if ((done && printed) || status != EXIT_DONE)
        return status;
    return !done && error.usage ? command->usage_status : command->failure_status;
}
