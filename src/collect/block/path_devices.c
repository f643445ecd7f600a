#include "collect/block/path_devices.h"

#include <errno.h>
#include <fcntl.h>

#include "collect/block/mounts.h"
#include "collect/block/stack.h"
#include "util/io.h"
#include "util/safe_path.h"
#include "util/text.h"
#include "util/worker.h"

#define PATIENCE_NS NS_PER_S
#define RETRACE_PATIENCE_NS (300 * NS_PER_MS)
#define WANTED (STATX_TYPE | STATX_MNT_ID)

struct progress {
    struct statx directory;
    char next[PATH_MAX]; /* the path of the name that is being looked up in it */
};

struct question {
    const char *path;
    struct statx file;
    int failure;
    char hangs_at[PATH_MAX];
    struct progress *reached; /* shared, since a worker that hangs sends no answer */
};

static void ask(void *data)
{
    struct question *question = data;
    if (statx(AT_FDCWD, question->path, AT_STATX_DONT_SYNC, WANTED, &question->file) != 0)
        question->failure = errno;
}

static void note_directory(void *reached, int directory, const char *name)
{
    struct progress *progress = reached;
    struct statx status;
    char link[32];
    char path[PATH_MAX];
    if (statx(directory, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, WANTED, &status) == 0)
        progress->directory = status;
    text_format(link, sizeof link, "/proc/self/fd/%d", directory);
    io_read_link(AT_FDCWD, link, path, sizeof path);
    text_format(progress->next, sizeof progress->next, "%s/%s", text_equal(path, "/") ? "" : path,
                name);
}

static void retrace(void *data)
{
    struct question *question = data;
    safe_path_retrace(question->path, note_directory, question->reached);
    ask(question); /* it got through this time */
}

/* Leaves in `file` the file, or else the directory in which the way to it hangs. */
static bool ask_where_it_hangs(struct question *question, struct error *error)
{
    question->reached = worker_shared_new(sizeof *question->reached);
    if (question->reached == NULL)
        return fail_errno(error, errno, "cannot examine %s", question->path);
    const bool answered = worker_call(retrace, question, sizeof *question, RETRACE_PATIENCE_NS);
    if (!answered) {
        question->file = question->reached->directory;
        text_copy(question->hangs_at, sizeof question->hangs_at, question->reached->next);
    }
    worker_shared_free(question->reached, sizeof *question->reached);
    if (answered)
        return true;
    if (question->file.stx_mask == 0)
        return fail(error, "%s does not answer; name its device instead", question->path);
    warn_user("%s does not answer; taking the filesystem on which it hangs", question->path);
    return true;
}

static void add_devices(struct buf *devices, const char *names)
{
    if (names[0] == '\0')
        return;
    buf_separate(devices, " ");
    buf_add_text(devices, names);
}

static void add_of_mount(const struct mounts *mounts, const struct mount *mount,
                         struct buf *devices)
{
    char layer[PATH_MAX];
    if (mount == NULL)
        return;
    add_devices(devices, mounts_devices_under(mounts, mount));
    for (const char *at = mount->lower; text_next_word(&at, ':', layer, sizeof layer);) {
        const struct mount *under = mounts_of_path(mounts, layer);
        /* A container sees its layers' paths, which mean nothing there, as part of the overlay. */
        if (under != NULL)
            add_devices(devices, under->devices);
    }
}

static void add_of_file(const struct sysroot *root, const struct mounts *mounts,
                        const struct statx *file, struct buf *devices)
{
    const struct mount *mount = S_ISBLK(file->stx_mode) ? NULL : mounts_of_file(mounts, file);
    char device[DEVICE_NAME_MAX] = "";
    if (mount == NULL)
        mounts_devices_of_file(mounts, root, file, device, sizeof device);
    add_devices(devices, device);
    add_of_mount(mounts, mount, devices);
}

/* For a node that /dev lacks, as in a container or under a sysroot. */
static bool add_by_name(const struct sysroot *root, const char *path, struct buf *devices)
{
    const char *node = text_after(path, "/dev/");
    char device[DEVICE_NAME_MAX];
    const char *name = node == NULL ? path : text_or(text_after(node, "mapper/"), node);
    if (!stack_find_by_name(root, name, device))
        return false;
    add_devices(devices, device);
    return true;
}

bool path_devices(const struct sysroot *root, const char *path, struct buf *devices,
                  struct error *error)
{
    struct question question = {.path = path};
    struct mounts mounts = {0};
    const bool hangs = root->own && !worker_call(ask, &question, sizeof question, PATIENCE_NS);
    if (hangs && !ask_where_it_hangs(&question, error))
        return false;
    mounts_load(&mounts, root);
    /* NFS 4 asks its server even on the way into the mount. */
    const struct mount *entered = mounts_of_path(&mounts, question.hangs_at);
    if (entered != NULL && text_equal(entered->target, question.hangs_at))
        add_of_mount(&mounts, entered, devices);
    else if (root->own && question.failure == 0)
        add_of_file(root, &mounts, &question.file, devices);
    else if (!add_by_name(root, path, devices) && !root->own) /* only its text can be matched */
        add_of_mount(&mounts, mounts_of_path(&mounts, path), devices);
    mounts_free(&mounts);
    if (devices->length > 0)
        return true;
    if (question.failure != 0)
        return fail_errno(error, question.failure, "cannot find %s", path);
    return fail(error,
                "%s is on no block device that dmon can see (tmpfs, FUSE?); name a device instead",
                path);
}
