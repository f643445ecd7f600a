#include "unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "machine.h"
#include "util/io.h"
#include "util/text.h"

int machine_open(void **state)
{
    struct machine *machine = *state = memory_new(1, sizeof *machine);
    struct error error;
    text_format(machine->path, sizeof machine->path, "%s/dmon-test.XXXXXX",
                access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    assert_non_null(mkdtemp(machine->path));
    machine->directory = open(machine->path, O_PATH | O_CLOEXEC);
    machine_write(machine, "proc/diskstats", "");
    machine_write(machine, "proc/vmstat", "nr_dirty 5\nnr_dirtied 9\n");
    machine_write(machine, "proc/1/mountinfo", "1 1 0:9 / /srv rw - ext4 /dev/md0 rw\n");
    assert_true(sampler_open(&machine->sampler, machine->path, &error));
    return 0;
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
                        int kind __attribute__((unused)), struct FTW *at __attribute__((unused)))
{
    return remove(path);
}

int machine_close(void **state)
{
    struct machine *machine = *state;
    sampler_close(&machine->sampler);
    io_close(&machine->directory);
    const int result = nftw(machine->path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(machine);
    return result;
}

void machine_write(const struct machine *machine, const char *path, const char *text)
{
    char parent[256];
    for (const char *slash = path; (slash = strchr(slash + 1, '/')) != NULL;) {
        text_format(parent, sizeof parent, "%.*s", (int)(slash - path), path);
        mkdirat(machine->directory, parent, 0700);
    }
    int fd = openat(machine->directory, path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    assert_true(io_write_all(fd, text, strlen(text)));
    io_close(&fd);
}

void machine_write_sysfs(const struct machine *machine, const char *device, const char *file,
                         const char *text)
{
    machine_write(machine, sysfs_path_of(device, file).text, text);
}

static void add_line(struct buf *text, const char *device, uint64_t reads)
{
    buf_printf(text, "8 0 %s %" PRIu64 " 0 %" PRIu64 " 1 0 0 0 0 0 0 0\n", device, reads,
               8 * reads);
}

void machine_set_reads(const struct machine *machine, const char *devices, uint64_t reads)
{
    struct buf text = {0};
    for (char name[DEVICE_NAME_MAX]; text_next_word(&devices, ' ', name, sizeof name);)
        add_line(&text, name, reads);
    machine_write(machine, "proc/diskstats", buf_text(&text));
    buf_free(&text);
}

void machine_make_stack(const struct machine *machine)
{
    machine_write_sysfs(machine, "sda", "device/model", "Model");
    machine_write_sysfs(machine, "sda", "bdi/read_ahead_kb", "128");
    machine_write_sysfs(machine, "sda1", "partition", "1");
    machine_write_sysfs(machine, "md0", "slaves/sda1", "");
    machine_write_sysfs(machine, "md0", "stat", "1 0 8 1 0 0 0 0 0 0 0");
    machine_write_sysfs(machine, "dm-0", "slaves/md0", "");
    machine_write_sysfs(machine, "dm-0", "dm/name", "vg-data");
}

const struct frame *machine_sample(struct machine *machine)
{
    const struct interest interest = {.needs = NEED_LABELS | NEED_READ_AHEAD | NEED_MEMORY};
    struct error error;
    assert_true(sampler_sample(&machine->sampler, &interest, &error));
    return &machine->sampler.frame;
}

void machine_skip_a_minute(struct machine *machine)
{
    machine->sampler.inventory.last_ns -= 61 * NS_PER_S;
}
