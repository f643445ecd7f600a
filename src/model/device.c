#include "model/device.h"

#include <inttypes.h>
#include <stdlib.h>

#include "util/memory.h"
#include "util/number.h"
#include "util/text.h"

const char *const device_type_words[] = {"disk", "part",  "path", "md",    "dm", "loop",
                                         "ram",  "other", "nfs",  "total", NULL};

void device_info_release(struct device_info *info)
{
    free(info->label);
    free(info->id);
    free(info->parents);
    free(info->mount);
    info->label = info->id = info->parents = info->mount = NULL;
}

void device_info_set(char **slot, const char *text)
{
    if (text_empty(text)) {
        free(*slot);
        *slot = NULL;
    } else if (*slot == NULL || !text_equal(*slot, text)) {
        memory_replace_text(slot, text);
    }
}

bool device_has_request_queue(const struct device_info *info)
{
    if (info->queue != QUEUE_UNSEEN)
        return info->queue == QUEUE_PRESENT;
    if (info->type == TYPE_DISK)
        return info->parents == NULL;
    return info->type == TYPE_PATH || info->type == TYPE_LOOP;
}

bool device_head_of_path(const char *name, char head[DEVICE_NAME_MAX])
{
    const char *at = text_after(name, "nvme");
    uint64_t subsystem = 0;
    uint64_t controller = 0;
    uint64_t space = 0;
    if (at == NULL || !scan_u64(&at, &subsystem) || *at++ != 'c' || !scan_u64(&at, &controller) ||
        *at++ != 'n' || !parse_u64(at, &space))
        return false;
    text_format(head, DEVICE_NAME_MAX, "nvme%" PRIu64 "n%" PRIu64, subsystem, space);
    return true;
}

enum device_type device_type_by_name(const char *name)
{
    static const struct {
        const char *prefix;
        enum device_type type;
    } numbered[] = {{"dm-", TYPE_DM},     {"md", TYPE_MD},        {"loop", TYPE_LOOP},
                    {"ram", TYPE_RAM},    {"zram", TYPE_RAM},     {"zd", TYPE_OTHER},
                    {"drbd", TYPE_OTHER}, {"bcache", TYPE_OTHER}, {"VxVM", TYPE_OTHER},
                    {"nfs-", TYPE_NFS}};
    for (size_t i = 0; i < COUNT_OF(numbered); i++) {
        const char *rest = text_after(name, numbered[i].prefix);
        if (rest != NULL && is_digit(*rest))
            return numbered[i].type;
    }
    char head[DEVICE_NAME_MAX];
    if (device_head_of_path(name, head))
        return TYPE_PATH;
    if (text_after(name, "emcpower") != NULL)
        return TYPE_OTHER;
    return text_after(name, "md_") != NULL ? TYPE_MD : TYPE_DISK;
}

bool device_disk_of_partition(const char *name, char disk[DEVICE_NAME_MAX], bool *sure)
{
    static const char *const lettered[] = {"sd", "vd", "hd", "xvd", "dasd"};
    size_t length = strlen(name);
    while (length > 0 && is_digit(name[length - 1]))
        length--;
    if (length < 2 || name[length] == '\0')
        return false;
    /* After a name that ends in a digit, the kernel puts a 'p' before the number. */
    *sure = name[length - 1] == 'p' && is_digit(name[length - 2]);
    text_format(disk, DEVICE_NAME_MAX, "%.*s", (int)(*sure ? length - 1 : length), name);
    for (size_t i = 0; i < COUNT_OF(lettered); i++)
        *sure |= !text_empty(text_after(disk, lettered[i]));
    return true;
}

bool device_guess_partition(const char *name, name_lister *is_listed, const void *context,
                            char disk[DEVICE_NAME_MAX])
{
    bool sure = false;
    if (!device_disk_of_partition(name, disk, &sure))
        return false;
    return is_listed(context, disk) || is_digit(disk[strlen(disk) - 1]);
}
