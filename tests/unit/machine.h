/* The real sampler on a sysroot in memory, which a test changes between samples. */
#pragma once

#include "collect/sampler.h"

struct machine {
    char path[64];
    int directory;
    struct sampler sampler;
};

/* cmocka's set-up and tear-down; the state is a machine with no devices. */
int machine_open(void **state);
int machine_close(void **state);
#define ON_MACHINE(test) cmocka_unit_test_setup_teardown(test, machine_open, machine_close)

/* Makes the directories too. */
void machine_write(const struct machine *machine, const char *path, const char *text);
void machine_write_sysfs(const struct machine *machine, const char *device, const char *file,
                         const char *text);
/* Replaces diskstats with these devices, separated by spaces. */
void machine_set_reads(const struct machine *machine, const char *devices, uint64_t reads);
/* The sysfs files of sda, sda1, md0 and dm-0, each on the one before. */
void machine_make_stack(const struct machine *machine);
/* With labels, settings and memory, as for a log. */
const struct frame *machine_sample(struct machine *machine);
/* Makes every device's turn to be read again come at the next sample. */
void machine_skip_a_minute(struct machine *machine);
