#include "collect/block/lookup.h"

#include <stdlib.h>
#include <unistd.h>

#include "collect/block/diskstats.h"
#include "collect/block/identity.h"
#include "collect/block/mounts.h"
#include "collect/block/nfs.h"
#include "collect/block/path_devices.h"
#include "collect/block/stack.h"
#include "util/text.h"
#include "util/worker.h"

#define LOOKUP_PATIENCE_NS (200 * NS_PER_MS)

bool is_path_argument(const char *argument)
{
    return strchr(argument, '/') != NULL || text_equal(argument, ".") || text_equal(argument, "..");
}

static bool is_listed(const struct sysroot *root, const char *name)
{
    struct counters unused;
    if (device_type_by_name(name) == TYPE_NFS)
        return nfs_read_one(root, name, &unused, NULL);
    /* Reading all of diskstats for each of a thousand arguments would take seconds. */
    if (!is_path_argument(name) && sysfs_has(root, name, "stat"))
        return true;
    struct diskstats diskstats;
    struct snapshot snapshot = {0};
    struct error ignored;
    bool found = false;
    diskstats_open(&diskstats, root);
    if (diskstats_read(&diskstats, &snapshot, &ignored))
        for (size_t i = 0; i < snapshot.count; i++)
            found |= text_equal(snapshot.readings[i].name, name);
    snapshot_free(&snapshot);
    diskstats_close(&diskstats);
    return found;
}

/* A volume goes by its mapper name, since its number passes to another once it is removed. */
static void select_device(const struct sysroot *root, const char *device,
                          struct selection *selection)
{
    char mapper[256];
    const bool is_volume = device_type_by_name(device) == TYPE_DM &&
                           sysfs_text(root, device, "dm/name", mapper, sizeof mapper);
    selection->names_labels |= is_volume;
    selection_add_name(selection, is_volume ? mapper : device);
}

static bool select_path(const struct sysroot *root, const char *path, struct selection *selection,
                        struct error *error)
{
    struct buf devices = {0};
    struct name_map stack = {0};
    const bool found = path_devices(root, path, &devices, error);
    stack_add_with_parents(root, buf_text(&devices), &stack);
    for (size_t i = 0; i < stack.count; i++)
        select_device(root, name_map_name(name_map_at(&stack, i)), selection);
    name_map_clear(&stack);
    buf_free(&devices);
    return found;
}

bool lookup_select(const char *sysroot, const char *argument, struct selection *selection,
                   struct error *error)
{
    struct sysroot root;
    char device[DEVICE_NAME_MAX];
    if (!sysroot_open(&root, sysroot, error))
        return false;
    bool found = true;
    if (is_listed(&root, argument))
        selection_add_name(selection, argument);
    else if (is_path_argument(argument))
        found = select_path(&root, argument, selection, error);
    else if (stack_find_by_name(&root, argument, device))
        select_device(&root, device, selection);
    else
        found = fail_usage(
            error,
            "no command or device is called '%s'; see 'dmon --help'. 'dmon -b --all' lists the "
            "devices, and a path needs a '/'",
            argument);
    sysroot_close(&root);
    return found;
}

bool lookup_device(const char *name, char device[DEVICE_NAME_MAX])
{
    struct sysroot root;
    struct error ignored;
    const bool found =
        sysroot_open(&root, NULL, &ignored) && stack_find_by_name(&root, name, device);
    sysroot_close(&root);
    return found;
}

static void add_line(struct device_details *details, const char *name, const char *text)
{
    if (details->count == DETAIL_LINES)
        return;
    text_copy(details->lines[details->count].name, sizeof details->lines[0].name, name);
    text_copy(details->lines[details->count++].text, sizeof details->lines[0].text,
              text_or(text, "-"));
}

static void add_queue_lines(const struct sysroot *root, const char *disk,
                            struct device_details *details)
{
    char text[240];
    char cache[32];
    sysfs_text(root, disk, "queue/scheduler", text, sizeof text);
    add_line(details, "scheduler", text);
    add_line(details, "read-ahead",
             say_bytes(1024 * sysfs_number(root, disk, "queue/read_ahead_kb")).text);
    sysfs_text(root, disk, "queue/write_cache", cache, sizeof cache);
    text_format(text, sizeof text, "%s requests of up to %s, sectors of %s, %s",
                say_number(sysfs_number(root, disk, "queue/nr_requests")).text,
                say_bytes(1024 * sysfs_number(root, disk, "queue/max_sectors_kb")).text,
                say_bytes(sysfs_number(root, disk, "queue/logical_block_size")).text,
                text_or(cache, "write cache unknown"));
    add_line(details, "queue limits", text);
    if (stack_counters_are_off(root, disk))
        add_line(details, "counters", "off: queue/iostats is 0");
}

static void add_stack_lines(const struct sysroot *root, struct device_details *details)
{
    struct mounts mounts = {0};
    struct buf text = {0};
    struct buf holders = {0};
    mounts_load(&mounts, root);
    for (size_t i = 0; i < mounts.count; i++)
        if (text_has_word(mounts.all[i].devices, ' ', details->device))
            buf_printf(&text, "%s (%s%s)  ", mounts.all[i].target, mounts.all[i].type,
                       mounts.all[i].writable ? "" : ", read-only");
    add_line(details, "mounts", buf_text(&text));
    text.length = 0;
    const enum device_type type = stack_describe(root, details->device, &text);
    stack_list(root, details->device, "holders", &holders);
    char line[240];
    text_format(line, sizeof line, "%s%s%s%s%s", device_type_words[type],
                text.length > 0 ? " on " : "", buf_text(&text),
                holders.length > 0 ? ", used by " : "", buf_text(&holders));
    add_line(details, "stack", line);
    buf_free(&holders);
    buf_free(&text);
    mounts_free(&mounts);
}

struct details_question {
    const char *sysroot;
    struct device_details details;
};

static void ask_details(void *data)
{
    struct details_question *question = data;
    struct device_details *details = &question->details;
    struct sysroot root;
    struct error ignored;
    struct hotplug hotplug;
    struct identity identity;
    char disk[DEVICE_NAME_MAX];
    char backing[200];
    if (!sysroot_open(&root, question->sysroot, &ignored))
        return;
    if (device_type_by_name(details->device) == TYPE_NFS) {
        add_stack_lines(&root, details);
        sysroot_close(&root);
        return;
    }
    hotplug_open(&hotplug, &root);
    stack_whole_disk(&root, details->device, disk);
    identity_read(&hotplug, &root, disk, &identity);
    sysfs_text(&root, disk, "loop/backing_file", backing, sizeof backing);
    add_line(details, "model", text_or(identity.model, backing));
    add_line(details, "size", say_bytes(512 * sysfs_number(&root, details->device, "size")).text);
    add_queue_lines(&root, disk, details);
    add_stack_lines(&root, details);
    hotplug_close(&hotplug);
    sysroot_close(&root);
}

void lookup_details(const char *sysroot, const char *device, struct device_details *details)
{
    struct details_question question = {.sysroot = sysroot};
    text_copy(question.details.device, sizeof question.details.device, device);
    if (!worker_call(ask_details, &question, sizeof question, LOOKUP_PATIENCE_NS))
        add_line(&question.details, "settings", "the device's sysfs files do not answer");
    *details = question.details;
}

struct target_question {
    char device[DEVICE_NAME_MAX];
    char target[PATH_MAX];
};

/* True if the mount is on the device, or on something built from it. */
static bool is_over(const struct sysroot *root, const struct mount *mount, const char *device)
{
    struct name_map under = {0};
    stack_add_with_parents(root, mount->devices, &under);
    const bool over = name_map_find(&under, device) != NULL;
    name_map_clear(&under);
    return over;
}

static void ask_target(void *data)
{
    struct target_question *question = data;
    struct sysroot root;
    struct mounts mounts = {0};
    struct error ignored;
    char here[PATH_MAX];
    if (!sysroot_open(&root, NULL, &ignored))
        return;
    mounts_load(&mounts, &root);
    const char *usual[] = {getcwd(here, sizeof here), getenv("HOME"), "/var/tmp", "/tmp"};
    for (size_t i = 0; i < mounts.count + COUNT_OF(usual); i++) {
        const char *path = i < mounts.count ? mounts.all[i].target : usual[i - mounts.count];
        const struct mount *mount = path != NULL ? mounts_of_path(&mounts, path) : NULL;
        struct stat status;
        if (mount != NULL && mount->writable && is_over(&root, mount, question->device) &&
            access(path, W_OK | X_OK) == 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
            text_copy(question->target, sizeof question->target, path);
            break;
        }
    }
    mounts_free(&mounts);
    sysroot_close(&root);
}

void lookup_probe_target(const char *device, char target[PATH_MAX])
{
    struct target_question question = {"", ""};
    text_copy(question.device, sizeof question.device, device);
    if (worker_call(ask_target, &question, sizeof question, LOOKUP_PATIENCE_NS) &&
        question.target[0] != '\0')
        text_copy(target, PATH_MAX, question.target);
    else if (device_type_by_name(device) != TYPE_NFS)
        text_format(target, PATH_MAX, "/dev/%s", device);
    else
        target[0] = '\0';
}
