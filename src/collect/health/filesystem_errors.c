/* The errors that ext4 and btrfs count. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "collect/health/source.h"
#include "util/io.h"
#include "util/number.h"
#include "util/text.h"

static double ext4_number(const struct sysroot *root, const char *device, const char *file)
{
    char path[DEVICE_NAME_MAX + 48];
    text_format(path, sizeof path, "sys/fs/ext4/%s/%s", device, file);
    return io_read_number(root->fd, path);
}

/* In seconds of the wall clock. Nothing gives that but the start of its journal's thread. */
static double ext4_mount_time(const struct sysroot *root, const char *device)
{
    enum { FIELDS_TO_START = 20 }; /* after the name */
    char path[32];
    char status[512];
    struct buf machine = {0};
    uint64_t ticks = 0;
    text_format(path, sizeof path, "proc/%.0f/stat",
                or_zero(ext4_number(root, device, "journal_task")));
    io_read_line(root->fd, path, status, sizeof status);
    const char *at = strstr(status, "(jbd2/") != NULL ? strrchr(status, ')') : NULL;
    for (int i = 0; i < FIELDS_TO_START && at != NULL; i++)
        at = strchr(at + 1, ' ');
    if (at == NULL || !scan_u64(&at, &ticks))
        return UNKNOWN;
    io_read_file(root->fd, "proc/stat", &machine);
    const double boot_s = number_after(buf_text(&machine), "btime ");
    buf_free(&machine);
    return boot_s + floor((double)ticks / (double)sysconf(_SC_CLK_TCK));
}

/* Most kernels go on calling it "rw" everywhere. Its count of errors outlives a mount, so the last
 * error must be of this mount, and one that stops all writing: "ro" alone may be by choice. */
static bool ext4_refuses_writes(const struct sysroot *root, const char *device, bool has_grown)
{
    char path[DEVICE_NAME_MAX + 48];
    char options[2048];
    char function[64];
    text_format(path, sizeof path, "proc/fs/ext4/%s/options", device);
    io_read_line(root->fd, path, options, sizeof options);
    if (text_has_word(options, '\n', "emergency_ro"))
        return true;
    text_format(path, sizeof path, "sys/fs/ext4/%s/last_error_func", device);
    io_read_line(root->fd, path, function, sizeof function);
    const bool lost_its_journal = text_equal(function, "ext4_journal_check_start");
    if (!lost_its_journal && !text_has_word(options, '\n', "errors=remount-ro"))
        return false;
    return has_grown ||
           ext4_number(root, device, "last_error_time") >= ext4_mount_time(root, device);
}

/* ext4 does not count a failed read or write of a file's data. */
static bool ask_ext4(const struct sysroot *root, const struct subject_row *subject,
                     const struct condition_row *before, struct condition_row *answer)
{
    answer->error_count = ext4_number(root, subject->device, "errors_count");
    condition_add_health(answer, HEALTH_CHECKED);
    if (!(answer->error_count > 0))
        return known(answer->error_count);
    const bool was_read_only = (condition_health(before) & HEALTH_READ_ONLY) != 0;
    if (ext4_refuses_writes(root, subject->device,
                            was_read_only || answer->error_count > before->error_count))
        condition_say(answer, HEALTH_READ_ONLY,
                      "ext4 is read-only after an error: unmount it and run fsck");
    else
        condition_say(answer, HEALTH_WARNING, "ext4 has noted %.0f error%s since its last fsck",
                      answer->error_count, answer->error_count == 1 ? "" : "s");
    return true;
}

static bool is_ext4(const struct subject_row *subject)
{
    return text_has_word("ext2 ext3 ext4", ' ', subject->filesystem);
}

const struct condition_source source_ext4 = {"ext4", NEED_FAULTS | NEED_HEALTH, .of_mount = true,
                                             .applies = is_ext4, .ask = ask_ext4};

struct btrfs_members {
    double errors;
    uint32_t count, missing;
};

static struct btrfs_members read_btrfs_members(int filesystems, const char *uuid)
{
    static const char *const keys[] = {"write_errs ", "read_errs ", "flush_errs ",
                                       "corruption_errs ", "generation_errs "};
    struct btrfs_members members = {UNKNOWN, 0, 0};
    char path[NAME_MAX + 16];
    char text[256];
    text_format(path, sizeof path, "%s/devinfo", uuid);
    DIR *listing = io_open_directory(filesystems, path);
    for (const struct dirent *entry; (entry = io_next_entry(listing)) != NULL; members.count++) {
        text_format(path, sizeof path, "%s/missing", entry->d_name);
        members.missing += io_read_number(dirfd(listing), path) == 1;
        text_format(path, sizeof path, "%s/error_stats", entry->d_name);
        io_read_line(dirfd(listing), path, text, sizeof text);
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            members.errors = add_known(members.errors, number_after(text, keys[i]));
    }
    io_close_directory(listing);
    return members;
}

/* sysfs numbers the members and does not say which device each is, so among several the errors
 * are the filesystem's and no one device's. */
static void judge_btrfs(struct btrfs_members members, struct condition_row *answer)
{
    if (members.count == 1)
        answer->error_count = members.errors;
    answer->sees_all_failures = known(answer->error_count);
    if (known(members.errors))
        condition_add_health(answer, HEALTH_CHECKED);
    if (members.missing > 0)
        condition_say(answer, HEALTH_DEGRADED, "btrfs lacks %u of its %u devices", members.missing,
                      members.count);
    if (members.errors > 0)
        condition_say(answer, HEALTH_WARNING,
                      "btrfs has noted %.0f errors%s: see 'btrfs device stats'", members.errors,
                      members.count > 1 ? ", on this device or another" : "");
}

static bool ask_btrfs(const struct sysroot *root, const struct subject_row *subject,
                      const struct condition_row *before, struct condition_row *answer)
{
    (void)before;
    bool found = false;
    DIR *filesystems = io_open_directory(root->fd, "sys/fs/btrfs");
    for (const struct dirent *each; !found && (each = io_next_entry(filesystems)) != NULL;) {
        char path[NAME_MAX + DEVICE_NAME_MAX + 16];
        text_format(path, sizeof path, "%s/devices/%s", each->d_name, subject->device);
        found = io_exists(dirfd(filesystems), path);
        if (!found)
            continue;
        text_copy(answer->filesystem_id, sizeof answer->filesystem_id, each->d_name);
        judge_btrfs(read_btrfs_members(dirfd(filesystems), each->d_name), answer);
    }
    io_close_directory(filesystems);
    return found;
}

static bool is_btrfs(const struct subject_row *subject)
{
    return text_equal(subject->filesystem, "btrfs");
}

const struct condition_source source_btrfs = {"btrfs", NEED_FAULTS | NEED_HEALTH, .of_mount = true,
                                              .applies = is_btrfs, .ask = ask_btrfs};
