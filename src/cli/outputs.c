#include "cli/outputs.h"

#include <sys/stat.h>
#include <unistd.h>

#include "util/safe_path.h"
#include "util/text.h"
#include "util/worker.h"

/* If a disk hangs, the writers' own checks must do. */
#define PATIENCE_NS (300 * NS_PER_MS)

enum { LOG, OLDER_LOG, PROMETHEUS, HTML, OUTPUT, OUTPUTS };

/* A file that exists; or its directory, and the name that it will have there. */
struct file_id {
    bool found;
    dev_t device;
    ino_t inode;
    char name[NAME_MAX + 1];
};

struct question {
    const char *outputs[OUTPUTS];
    const char *const *inputs;
    size_t input_count;
    struct error refusal;
};

static struct file_id id_of_descriptor(int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return (struct file_id){.found = false};
    return (struct file_id){true, status.st_dev, status.st_ino, ""};
}

static struct file_id id_of_path(const char *path)
{
    struct file_id id = {.found = false};
    struct stat status;
    struct safe_path where;
    struct error ignored;
    if (path == NULL)
        return id;
    if (stat(path, &status) == 0)
        return (struct file_id){S_ISREG(status.st_mode), status.st_dev, status.st_ino, ""};
    if (safe_path_find(&where, path, &ignored) && fstat(where.directory, &status) == 0) {
        id = (struct file_id){true, status.st_dev, status.st_ino, ""};
        text_copy(id.name, sizeof id.name, where.name);
    }
    safe_path_close(&where);
    return id;
}

static bool is_same(const struct file_id *a, const struct file_id *b)
{
    return a->found && b->found && a->device == b->device && a->inode == b->inode &&
           text_equal(a->name, b->name);
}

/* A worker has neither stdin nor stdout, so the parent looks at these for it. */
static struct file_id standard[STDERR_FILENO + 1];

static void refuse(struct question *question, const char *path, const char *other)
{
    error_set(&question->refusal, 0, true,
              "%s and %s are the same file, and writing it would destroy it; choose another file",
              path, other);
}

static struct file_id id_of_argument(const char *path)
{
    static const char *const names[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    for (size_t fd = 0; path != NULL && fd < COUNT_OF(names); fd++)
        if (text_equal(path, names[fd]))
            return standard[fd];
    return id_of_path(path);
}

static void compare_all(void *data)
{
    struct question *question = data;
    struct file_id outputs[OUTPUTS];
    for (size_t i = 0; i < OUTPUTS; i++) {
        outputs[i] = id_of_argument(question->outputs[i]);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (is_same(&outputs[earlier], &outputs[i]))
                refuse(question, question->outputs[earlier], question->outputs[i]);
    }
    if (is_same(&outputs[LOG], &standard[STDOUT_FILENO]))
        refuse(question, question->outputs[LOG], "stdout");
    if (is_same(&outputs[LOG], &standard[STDERR_FILENO]))
        refuse(question, question->outputs[LOG], "stderr");
    for (size_t i = 0; i < question->input_count; i++) {
        const char *path = question->inputs[i];
        const bool is_stdin = path != NULL && text_equal(path, "-");
        const struct file_id input = id_of_argument(is_stdin ? "/dev/stdin" : path);
        if (is_same(&input, &standard[STDOUT_FILENO]))
            refuse(question, path, "stdout");
        for (size_t output = 0; output < OUTPUTS; output++)
            if (is_same(&input, &outputs[output]))
                refuse(question, path, question->outputs[output]);
    }
}

bool outputs_check(const struct options *options, const char *const *inputs, size_t input_count,
                   struct error *error)
{
    char older_log[PATH_MAX + 2] = "";
    if (options->log != NULL && options->log_size > 0)
        text_format(older_log, sizeof older_log, "%s.1", options->log);
    struct question question = {.outputs = {options->log, text_or(older_log, NULL),
                                            options->prometheus, options->html, options->output},
                                .inputs = inputs,
                                .input_count = input_count};
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        standard[fd] = id_of_descriptor(fd);
    bool writes_a_file = input_count > 0 && standard[STDOUT_FILENO].found;
    for (size_t i = 0; i < OUTPUTS; i++)
        writes_a_file |= question.outputs[i] != NULL;
    if (!writes_a_file)
        return true;
    worker_call(compare_all, &question, sizeof question, PATIENCE_NS);
    if (question.refusal.text[0] == '\0')
        return true;
    *error = question.refusal;
    return false;
}
