#include "collect/files/leases.h"

#include <fcntl.h>
#include <sys/sysmacros.h>

#include "util/clock.h"
#include "util/io.h"
#include "util/memory.h"
#include "util/text.h"

/* A line is "1: LEASE  ACTIVE    WRITE 412 07:00:12 0 EOF", with the device in hex. */
static void take_line(struct leases *leases, const char *line)
{
    enum { KIND = 1, STATE, ACCESS, FILE_ID = 5, WORDS };
    char words[WORDS][48];
    for (size_t i = 0; i < WORDS; i++)
        if (!text_next_word(&line, ' ', words[i], sizeof words[i]))
            return;
    if (!text_has_word("LEASE DELEG", ' ', words[KIND]))
        return;
    if (text_equal(words[STATE], "ACTIVE") && text_equal(words[ACCESS], "READ"))
        return;
    char *at = words[FILE_ID];
    const uint32_t major_number = (uint32_t)strtoul(at, &at, 16);
    const uint32_t minor_number = (uint32_t)strtoul(at + (*at == ':'), &at, 16);
    const struct lease lease = {makedev(major_number, minor_number),
                                strtoull(at + (*at == ':'), NULL, 10)};
    *ARRAY_PUSH(leases->all, leases->count, leases->capacity) = lease;
}

void leases_refresh(struct leases *leases, int64_t oldest_ns)
{
    struct buf text = {0};
    char line[256];
    if (leases->read_ns > 0 && clock_now_ns() - leases->read_ns < oldest_ns)
        return;
    leases->count = 0;
    io_read_file(AT_FDCWD, "/proc/locks", &text); /* a kernel without it has no leases */
    for (const char *at = buf_text(&text); text_next_word(&at, '\n', line, sizeof line);)
        take_line(leases, line);
    leases->read_ns = clock_now_ns();
    buf_free(&text);
}

bool leases_cover(const struct leases *leases, const struct stat *file)
{
    /* On btrfs and overlayfs, stat gives an anonymous device number that /proc/locks does not. */
    const bool anonymous = major(file->st_dev) == 0;
    for (size_t i = 0; i < leases->count; i++) {
        const struct lease *lease = &leases->all[i];
        if (lease->inode == file->st_ino && (anonymous || lease->device == file->st_dev))
            return true;
    }
    return false;
}

void leases_free(struct leases *leases)
{
    free(leases->all);
    *leases = (struct leases){0};
}
