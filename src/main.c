#include <errno.h>
#include <fcntl.h>

#include "cli/commands.h"
#include "sinks/stdout_relay.h"
#include "util/signals.h"

/* A closed stdout would otherwise become the first file that dmon opens. */
static bool hold_standard_descriptors(struct error *error)
{
    for (int fd = 0; fd <= 2; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
            return fail_errno(error, errno, "cannot open /dev/null");
    return true;
}

int main(int argc, char **argv)
{
    static struct options options;
    struct error error = {.text = ""};
    const struct command *command = command_for(argc, argv);
    int status = command->failure_status;
    if (hold_standard_descriptors(&error) && signals_survive_output_errors(&error) &&
        options_parse(&options, command, argc, argv, &error))
        status =
            options.informs ? options_inform(&options, &error) : command->run(&options, &error);
    options_free(&options);
    if (error.text[0] != '\0')
        warn_user("%s", error.text);
    const bool printed = relay_end();
    if (error.usage)
        return command->usage_status;
    const bool failed = error.text[0] != '\0' || !printed;
    return failed && status == EXIT_DONE ? command->failure_status : status;
}
