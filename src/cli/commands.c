#include "cli/commands.h"

#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/io.h"
#include "util/text.h"

const struct command *const commands[] = {&command_watch, &command_probe,  &command_run,
                                          &command_files, &command_replay, &command_report};
const size_t command_count = COUNT_OF(commands);

const struct command *command_for(int argc, char *const *argv)
{
    for (size_t i = 1; argc > 1 && i < command_count; i++)
        if (text_equal(argv[1], commands[i]->name))
            return commands[i];
    return &command_watch;
}

bool print_all(const struct buf *text, struct error *error)
{
    return io_write_all(STDOUT_FILENO, text->bytes, text->length) ||
           (errno != EPIPE && fail_errno(error, errno, "cannot write to stdout"));
}

bool output_is_unicode(void)
{
    return setlocale(LC_CTYPE, "") != NULL && text_equal(nl_langinfo(CODESET), "UTF-8");
}

bool check_distinct(const char *path, const char *other, struct error *error)
{
    struct stat a;
    struct stat b;
    if (path == NULL || other == NULL)
        return true;
    const bool same = text_equal(path, other) || (stat(path, &a) == 0 && stat(other, &b) == 0 &&
                                                  a.st_dev == b.st_dev && a.st_ino == b.st_ino);
    return !same ||
           fail_usage(error,
                      "%s is named twice, and writing it would destroy it; choose another file",
                      other);
}
