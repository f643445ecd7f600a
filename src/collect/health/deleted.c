#include "collect/health/deleted.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "util/io.h"
#include "util/name_map.h"
#include "util/number.h"
#include "util/text.h"

struct search {
    const struct subject_row *subject;
    struct name_map counted; /* by inode, since many descriptors may have one file */
    double bytes, largest_bytes;
    char largest[200], pid[16];
};

static void take_descriptor(struct search *search, int descriptors, const char *name,
                            const char *pid)
{
    static const char mark[] = " (deleted)";
    char path[PATH_MAX];
    struct statx file;
    io_read_link(descriptors, name, path, sizeof path);
    if (strlen(path) < sizeof mark || !text_equal(path + strlen(path) - strlen(mark), mark))
        return;
    /* DONT_SYNC keeps it from asking a server, or flushing anything. */
    if (statx(descriptors, name, AT_STATX_DONT_SYNC,
              STATX_NLINK | STATX_BLOCKS | STATX_INO | STATX_MNT_ID, &file) != 0 ||
        file.stx_nlink > 0)
        return;
    /* btrfs gives each subvolume a number that the mount table lacks. */
    if ((double)makedev(file.stx_dev_major, file.stx_dev_minor) != search->subject->mount_number &&
        (double)file.stx_mnt_id != search->subject->mount_id)
        return;
    char inode[48];
    bool is_new = false;
    text_format(inode, sizeof inode, "%u %llu", file.stx_dev_minor, file.stx_ino);
    name_map_obtain(&search->counted, inode, &is_new);
    const double bytes = is_new ? 512 * (double)file.stx_blocks : 0;
    search->bytes += bytes;
    if (bytes <= search->largest_bytes)
        return;
    search->largest_bytes = bytes;
    path[strlen(path) - strlen(mark)] = '\0';
    text_copy_elided(search->largest, sizeof search->largest, path);
    text_copy(search->pid, sizeof search->pid, pid);
}

void deleted_files_find(const struct sysroot *root, const struct subject_row *subject,
                        double least_bytes, struct condition_row *answer)
{
    struct search search = {.subject = subject};
    search.counted = NAME_MAP_OF(char, NULL);
    char path[NAME_MAX + 16];
    DIR *processes = io_open_directory(root->fd, "proc");
    for (const struct dirent *process; (process = io_next_entry(processes)) != NULL;) {
        if (!is_digit(process->d_name[0]))
            continue;
        text_format(path, sizeof path, "%s/fd", process->d_name);
        DIR *descriptors = io_open_directory(dirfd(processes), path);
        for (const struct dirent *each; (each = io_next_entry(descriptors)) != NULL;)
            take_descriptor(&search, dirfd(descriptors), each->d_name, process->d_name);
        io_close_directory(descriptors);
    }
    io_close_directory(processes);
    const size_t count = search.counted.count;
    name_map_clear(&search.counted);
    if (search.bytes == 0 || search.bytes < least_bytes)
        return;
    char command[32];
    text_format(path, sizeof path, "proc/%s/comm", search.pid);
    io_read_line(root->fd, path, command, sizeof command);
    text_format(answer->deleted_files, sizeof answer->deleted_files,
                "%s is deleted, but holds %s while %s[%s] has it open", search.largest,
                say_bytes(search.largest_bytes).text, command, search.pid);
    if (count > 1)
        text_append(answer->deleted_files, sizeof answer->deleted_files, "; %zu such files hold %s",
                    count, say_bytes(search.bytes).text);
}
