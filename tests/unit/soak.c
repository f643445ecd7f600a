#include "unit.h"

#include <fcntl.h>

#include "heap.h"
#include "machine.h"
#include "model/history.h"
#include "util/io.h"
#include "util/random.h"
#include "util/text.h"

static size_t count_descriptors(void)
{
    size_t count = 0;
    DIR *listing = io_open_directory(AT_FDCWD, "/proc/self/fd");
    while (io_next_entry(listing) != NULL)
        count++;
    io_close_directory(listing);
    return count;
}

/* Members of the stack come and go, and one device never has the same name twice. */
static void churn(struct machine *machine, struct history *history, uint64_t from, uint64_t to)
{
    for (uint64_t sample = from; sample < to; sample++) {
        if (sample % 50 == 0) {
            uint64_t seed = sample;
            const uint64_t dice = random_next(&seed);
            char devices[64];
            text_format(devices, sizeof devices, "sda loop%u %s %s", (unsigned int)sample,
                        dice & 1 ? "sda1 md0" : "", dice & 2 ? "dm-0" : "");
            machine_set_reads(machine, devices, 1 + (dice >> 40));
        }
        if (sample % 10000 == 0) {
            machine_skip_a_minute(machine);
            inventory_take_mount_change(&machine->sampler.inventory);
        }
        history_add(history, machine_sample(machine));
    }
    /* Its size follows the devices of the last frames, and what it has leaked stays. */
    history_clear(history);
}

TEST(a_million_samples_leave_memory_and_descriptors_flat)
{
    static struct history history;
    machine_make_stack(*state);
    churn(*state, &history, 0, 50000);
    const size_t descriptors = count_descriptors();
    const size_t bytes = heap_bytes();
    churn(*state, &history, 50000, 1000000);
    assert_int_equal(count_descriptors(), descriptors);
    /* The smallest leak, once for each device that went, would be 19,000 times 16 bytes. */
    assert_near(heap_bytes(), bytes, 16 * 1024);
}

int main(void)
{
    const struct CMUnitTest soak[] = {
        ON_MACHINE(a_million_samples_leave_memory_and_descriptors_flat),
    };
    return cmocka_run_group_tests(soak, NULL, NULL);
}
