#include "collect/cgroup/cgroup_files.h"

#include <string.h>

#include "util/io.h"
#include "util/number.h"
#include "util/text.h"

/* Version 1 writes "no limit" as a number near 2^63. */
#define NO_MEMORY_LIMIT 1e18

static const char *read_file(const struct cgroup_place *place, const char *file)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%s", place->name, file);
    return io_read_file(place->parent, path, place->text) ? buf_text(place->text) : NULL;
}

static double read_number(const struct cgroup_place *place, const char *file)
{
    return number_after(text_or(read_file(place, file), ""), "");
}

static bool scan_device(const char **cursor, struct device_amounts *device)
{
    const char *at = *cursor;
    uint64_t major = 0;
    uint64_t minor = 0;
    if (!scan_u64(&at, &major) || *at++ != ':' || !scan_u64(&at, &minor))
        return false;
    *device = (struct device_amounts){
        (uint32_t)major, (uint32_t)minor, {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN}};
    *cursor = at;
    return true;
}

static void take_pair(const char *word, struct device_amounts *device)
{
    static const char *const keys[][AMOUNTS] = {{"rios=", "rbytes=", "wios=", "wbytes="},
                                                {"riops=", "rbps=", "wiops=", "wbps="}};
    for (size_t i = 0; i < COUNT_OF(keys) * AMOUNTS; i++) {
        const char *digits = text_after(word, keys[i / AMOUNTS][i % AMOUNTS]);
        uint64_t value = 0;
        if (digits != NULL && scan_u64(&digits, &value))
            device->at[i % AMOUNTS] = (double)value;
    }
}

/* By words, since some kernels put a device that has no figures on the line of the next. */
void amounts_parse(const char *text, struct amounts_list *list)
{
    struct device_amounts *latest = NULL;
    list->count = 0;
    for (const char *at = text; *(at += strspn(at, " \n")) != '\0'; at += strcspn(at, " \n")) {
        struct device_amounts device;
        if (scan_device(&at, &device)) {
            latest = ARRAY_PUSH(list->all, list->count, list->capacity);
            *latest = device;
        } else if (at[strcspn(at, "= \n")] != '=') {
            latest = NULL; /* "(unknown)", for a hidden path of an NVMe drive */
        } else if (latest != NULL) {
            take_pair(at, latest);
        }
    }
}

struct device_amounts *amounts_find(const struct amounts_list *list, uint32_t major, uint32_t minor)
{
    for (size_t i = list->count; i-- > 0;)
        if (list->all[i].major == major && list->all[i].minor == minor)
            return &list->all[i];
    return NULL;
}

/* Version 1 has a file for each amount, with lines such as "8:0 Read 4096" or "8:0 4096". */
static void take_old_lines(const char *text, const char *word, enum amount amount,
                           struct amounts_list *list)
{
    for (const char *at = text; *(at += strspn(at, "\n")) != '\0'; at += strcspn(at, "\n")) {
        struct device_amounts device;
        uint64_t value = 0;
        const char *digits = scan_device(&at, &device) ? text_after(at, word) : NULL;
        if (digits == NULL || !scan_u64(&digits, &value))
            continue;
        struct device_amounts *listed = amounts_find(list, device.major, device.minor);
        if (listed == NULL) {
            listed = ARRAY_PUSH(list->all, list->count, list->capacity);
            *listed = device;
        }
        listed->at[amount] = (double)value;
    }
}

bool cgroup_has_old_counts(const struct cgroup_place *place)
{
    const char *text = text_or(read_file(place, "blkio.throttle.io_serviced"), "");
    const char *total = strstr(text, "\nTotal ");
    return total != NULL && text_after(total, "\nTotal 0") == NULL;
}

static bool read_old_io(const struct cgroup_place *place, struct amounts_list *io)
{
    const char *text = read_file(place, "blkio.throttle.io_serviced_recursive");
    if (text == NULL)
        return false;
    io->count = 0;
    take_old_lines(text, " Read", READS, io);
    take_old_lines(text, " Write", WRITES, io);
    text = text_or(read_file(place, "blkio.throttle.io_service_bytes_recursive"), "");
    take_old_lines(text, " Read", READ_BYTES, io);
    take_old_lines(text, " Write", WRITE_BYTES, io);
    return true;
}

static bool read_old_limits(const struct cgroup_place *place, struct amounts_list *limits)
{
    static const char *const files[AMOUNTS] = {
        "blkio.throttle.read_iops_device", "blkio.throttle.read_bps_device",
        "blkio.throttle.write_iops_device", "blkio.throttle.write_bps_device"};
    limits->count = 0;
    for (enum amount amount = 0; amount < AMOUNTS; amount++)
        take_old_lines(text_or(read_file(place, files[amount]), ""), " ", amount, limits);
    return true;
}

static bool read_amounts(const struct cgroup_place *place, const char *file,
                         struct amounts_list *list)
{
    const char *text = place->kind == HIERARCHY_UNIFIED ? read_file(place, file) : NULL;
    if (text != NULL)
        amounts_parse(text, list);
    return text != NULL;
}

bool cgroup_read_io(const struct cgroup_place *place, struct amounts_list *io)
{
    return place->kind == HIERARCHY_BLKIO ? read_old_io(place, io)
                                          : read_amounts(place, "io.stat", io);
}

bool cgroup_read_limits(const struct cgroup_place *place, struct amounts_list *limits)
{
    return place->kind == HIERARCHY_BLKIO ? read_old_limits(place, limits)
                                          : read_amounts(place, "io.max", limits);
}

static double either(const char *text, const char *key, const char *older_key)
{
    const double figure = number_after(text, key);
    return known(figure) ? figure : number_after(text, older_key);
}

bool cgroup_read_memory(const struct cgroup_place *place, struct cgroup_memory *memory)
{
    const bool is_old = place->kind == HIERARCHY_MEMORY;
    const char *text =
        is_old || place->kind == HIERARCHY_UNIFIED ? read_file(place, "memory.stat") : NULL;
    if (text == NULL)
        return false;
    /* Both count tmpfs as cache. */
    const double cached = number_after(text, is_old ? "total_cache " : "file ");
    const double shared = or_zero(number_after(text, is_old ? "total_shmem " : "shmem "));
    memory->cached_bytes = known(cached) ? max_known(0, cached - shared) : UNKNOWN;
    memory->dirty_bytes = number_after(text, is_old ? "total_dirty " : "file_dirty ");
    if (is_old) {
        const double limit = number_after(text, "hierarchical_memory_limit ");
        memory->refault_pages = number_after(text, "total_workingset_refault_file ");
        memory->limit_bytes = limit < NO_MEMORY_LIMIT ? limit : UNKNOWN;
        return true;
    }
    memory->refault_pages = either(text, "workingset_refault_file ", "workingset_refault ");
    memory->limit_bytes = read_number(place, "memory.max");
    memory->limit_bytes = min_known(memory->limit_bytes, read_number(place, "memory.high"));
    return true;
}

double cgroup_read_pressure_us(const struct cgroup_place *place)
{
    const char *text = place->kind == HIERARCHY_UNIFIED ? read_file(place, "io.pressure") : NULL;
    return number_after(text_or(text, ""), "total=");
}
