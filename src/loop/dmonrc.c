#include "loop/dmonrc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "util/io.h"
#include "util/safe_path.h"
#include "util/text.h"
#include "util/worker.h"

#define PATIENCE_NS (500 * NS_PER_MS)
enum { MOST_BYTES = 16384 };

struct errand {
    char path[PATH_MAX];
    char text[MOST_BYTES];
    bool is_done;
    struct error error;
};

static bool find_path(char path[PATH_MAX])
{
    const char *config = text_or(getenv("XDG_CONFIG_HOME"), "");
    const char *home = text_or(getenv("HOME"), "");
    if (config[0] == '/')
        text_format(path, PATH_MAX, "%s/dmon/dmonrc", config);
    else
        text_format(path, PATH_MAX, "%s/.config/dmon/dmonrc", home);
    return config[0] == '/' || home[0] == '/';
}

static bool read_text(int fd, struct errand *errand)
{
    struct stat status;
    struct buf text = {0};
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size >= MOST_BYTES)
        return fail(&errand->error, "%s is no plain file of under 16 kB", errand->path);
    bool ok =
        io_read_all(fd, &text) || fail_errno(&errand->error, errno, "cannot read %s", errand->path);
    if (ok && strlen(buf_text(&text)) != text.length)
        ok = fail(&errand->error, "%s is not text in UTF-8", errand->path);
    text_copy(errand->text, sizeof errand->text, buf_text(&text));
    buf_free(&text);
    return ok;
}

/* Opened as an output is, so that another user's symlink cannot have root show a secret's lines. */
static void read_file(void *argument)
{
    struct errand *errand = argument;
    errand->is_done = !io_exists(AT_FDCWD, errand->path);
    if (errand->is_done)
        return;
    int fd = output_open(errand->path, O_RDONLY | O_NONBLOCK, 0, &errand->error);
    errand->is_done = fd >= 0 && read_text(fd, errand);
    io_close(&fd);
}

static bool make_parent(const char *path, int levels_up, struct error *error)
{
    char parent[PATH_MAX];
    struct safe_path where;
    text_copy(parent, sizeof parent, path);
    for (char *slash; levels_up-- > 0 && (slash = strrchr(parent, '/')) != NULL;)
        *slash = '\0';
    if (parent[0] == '\0' || io_exists(AT_FDCWD, parent))
        return true;
    const bool made = safe_path_find(&where, parent, error) &&
                      (mkdirat(where.directory, where.name, 0700) == 0 ||
                       fail_errno(error, errno, "cannot make %s", parent));
    safe_path_close(&where);
    return made;
}

static void write_file(void *argument)
{
    struct errand *errand = argument;
    const struct buf text = {errand->text, strlen(errand->text), sizeof errand->text};
    errand->is_done = make_parent(errand->path, 2, &errand->error) &&
                      make_parent(errand->path, 1, &errand->error) &&
                      output_replace(errand->path, &text, MODE_PUBLIC, &errand->error);
}

static bool run(worker_main *work, struct errand *errand, struct error *error)
{
    if (!worker_call(work, errand, sizeof *errand, PATIENCE_NS))
        return fail(error, "%s did not answer in time; its disk may be slow or hung", errand->path);
    return errand->is_done || fail(error, "%s", errand->error.text);
}

void dmonrc_load(struct dmonrc *settings)
{
    struct errand errand = {.is_done = false};
    struct error error;
    if (!find_path(errand.path))
        return;
    if (run(read_file, &errand, &error))
        dmonrc_parse(settings, errand.text, errand.path, NULL);
    else
        text_format(settings->trouble, sizeof settings->trouble, "No saved choices: %s.",
                    error.text);
}

bool dmonrc_save(const struct dmonrc *settings, char path[PATH_MAX], struct error *error)
{
    struct errand errand = {.is_done = false};
    struct buf text = {0};
    if (!find_path(errand.path))
        return fail(error, "neither XDG_CONFIG_HOME nor HOME names a directory");
    if (!run(read_file, &errand, error))
        return false;
    struct dmonrc old = {.choices = memory_new(1, sizeof *old.choices)};
    dmonrc_parse(&old, errand.text, errand.path, &text);
    selection_free(&old.choices->selection);
    free(old.choices);
    dmonrc_spell(settings, &text);
    const bool fits = text.length < sizeof errand.text;
    text_copy(errand.text, sizeof errand.text, buf_text(&text));
    text_copy(path, PATH_MAX, errand.path);
    buf_free(&text);
    return fits ? run(write_file, &errand, error) : fail(error, "%s would pass 16 kB", path);
}
