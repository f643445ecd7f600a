#include "collect/block/swaps.h"

#include <libmount.h>
#include <limits.h>

#include "collect/block/stack.h"
#include "model/tables/disks.h"
#include "util/io.h"
#include "util/text.h"

/* The kernel lists a device by the node that it opened, and a file by its path. Neither is looked
 * up, which could wait for a disk. */
static const char *devices_of(struct inventory *inventory, struct libmnt_fs *area,
                              char name[DEVICE_NAME_MAX])
{
    const char *path = text_or(mnt_fs_get_source(area), "");
    if (text_equal(mnt_fs_get_swaptype(area), "file")) {
        const struct mount *mount = mounts_of_path(inventory_mounts(inventory), path);
        return mount != NULL ? mount->devices : "";
    }
    const char *node = text_or(text_after(path, "/dev/mapper/"), text_after(path, "/dev/"));
    return node != NULL && stack_find_by_name(inventory->root, node, name) ? name : "";
}

void swaps_fill(struct inventory *inventory, struct frame *frame)
{
    char path[PATH_MAX];
    char name[DEVICE_NAME_MAX];
    char first[DEVICE_NAME_MAX];
    char start[128];
    struct disk_row *total = frame_total(frame);
    if (total == NULL || !io_read_line(inventory->root->fd, "proc/swaps", start, sizeof start))
        return;
    total->swap_kib = 0;
    if (strchr(start, '\n') == NULL) /* it has only its heading */
        return;
    struct libmnt_table *table = mnt_new_table();
    struct libmnt_iter *each = mnt_new_iter(MNT_ITER_FORWARD);
    text_format(path, sizeof path, "%s/proc/swaps", inventory->root->path);
    if (table == NULL || each == NULL || mnt_table_parse_swaps(table, path) != 0) {
        total->swap_kib = UNKNOWN;
    } else {
        for (struct libmnt_fs *area = NULL; mnt_table_next_fs(table, each, &area) == 0;) {
            const double kib = (double)mnt_fs_get_size(area);
            const char *devices = devices_of(inventory, area, name);
            struct disk_row *row = text_next_word(&devices, ' ', first, sizeof first)
                                       ? frame_find(frame, first)
                                       : NULL;
            total->swap_kib += kib;
            if (row != NULL)
                row->swap_kib = or_zero(row->swap_kib) + kib;
        }
    }
    mnt_free_iter(each);
    mnt_unref_table(table);
}
