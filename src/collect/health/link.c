/* A PCIe or SATA link that runs below what the drive can do. That is worth a sentence and no
 * warning, since the slot or the port may simply be an older one. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "collect/health/drive.h"
#include "util/io.h"
#include "util/number.h"
#include "util/text.h"

/* Of "8.0 GT/s PCIe" or "6.0 Gbps"; unknown for "Unknown" and its like. */
static double leading_number(int directory, const char *path)
{
    char text[32];
    uint64_t whole = 0;
    io_read_line(directory, path, text, sizeof text);
    const char *at = text;
    if (!scan_u64(&at, &whole) || whole == 0)
        return UNKNOWN;
    return (double)whole + (at[0] == '.' && is_digit(at[1]) ? (at[1] - '0') / 10.0 : 0);
}

static double pci_figure(const struct sysroot *root, const char *device, const char *file)
{
    char path[48];
    text_format(path, sizeof path, "device/device/%s", file);
    return leading_number(root->fd, sysfs_path_of(device, path).text);
}

static bool ask_pcie(const struct sysroot *root, const char *device, struct condition_row *answer)
{
    const double speed = pci_figure(root, device, "current_link_speed");
    const double lanes = pci_figure(root, device, "current_link_width");
    const double most_speed = pci_figure(root, device, "max_link_speed");
    const double most_lanes = pci_figure(root, device, "max_link_width");
    if (speed * lanes < most_speed * most_lanes)
        condition_say(answer, 0,
                      "its PCIe link runs at %s GT/s x%.0f, and the drive can do %s GT/s x%.0f",
                      say_number(speed).text, lanes, say_number(most_speed).text, most_lanes);
    return known(speed);
}

/* Word 76 of what the drive said of itself when it was found has a bit for each speed. */
static double fastest_sata_gbps(int directory, const char *path)
{
    enum { CAPABILITIES = 76, WORD_CHARACTERS = 5 };
    char words[2048];
    io_read_line(directory, path, words, sizeof words);
    if (strlen(words) < (size_t)(CAPABILITIES + 1) * WORD_CHARACTERS)
        return UNKNOWN;
    const uint64_t bits = strtoull(words + (size_t)CAPABILITIES * WORD_CHARACTERS, NULL, 16);
    if (bits == 0xffff || (bits & 0xc) == 0)
        return UNKNOWN;
    return (bits & 0x8) != 0 ? 6 : 3;
}

/* The disk lies in ataN/hostM/targetM:0:0/M:0:0:0, and its link in ataN/linkN. */
static bool ask_sata(const struct sysroot *root, const char *device, struct condition_row *answer)
{
    char path[PATH_MAX];
    uint64_t port = 0;
    text_format(path, sizeof path, "sys/class/block/%s", device);
    char place[PATH_MAX];
    io_read_link(root->fd, path, place, sizeof place);
    const char *at = strstr(place, "/ata");
    at = at != NULL ? at + strlen("/ata") : "";
    if (!scan_u64(&at, &port) || strstr(at, ":0:0:0/block") == NULL)
        return false;
    text_format(path, sizeof path, "sys/class/ata_link/link%" PRIu64 "/sata_spd", port);
    const double gbps = leading_number(root->fd, path);
    text_format(path, sizeof path, "sys/class/ata_device/dev%" PRIu64 ".0/id", port);
    const double most_gbps = fastest_sata_gbps(root->fd, path);
    if (gbps < most_gbps)
        condition_say(answer, 0, "its SATA link runs at %s Gb/s, and the drive can do %.0f",
                      say_number(gbps).text, most_gbps);
    return known(gbps);
}

static bool ask(const struct sysroot *root, const struct subject_row *subject,
                const struct condition_row *before, struct condition_row *answer)
{
    (void)before;
    char path[DEVICE_NAME_MAX];
    const char *paths = text_or(subject->parents, subject->device);
    if (!drive_is_nvme(subject))
        return ask_sata(root, subject->device, answer);
    return text_next_word(&paths, ' ', path, sizeof path) && !drive_sleeps(root, path) &&
           ask_pcie(root, path, answer);
}

static bool applies(const struct subject_row *subject)
{
    return drive_is_nvme(subject) || drive_is_scsi(subject);
}

const struct condition_source source_link = {"link", NEED_HEALTH, DRIVE_PAUSE_NS,
                                             .applies = applies, .ask = ask};
