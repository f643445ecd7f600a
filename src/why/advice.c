#include "why/advice.h"

#include <fnmatch.h>

#include "model/tables/cgroups.h"
#include "util/text.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

static bool is_made_of(const char *text, const char *characters)
{
    return !text_empty(text) && text[strspn(text, characters)] == '\0';
}

/* No quoting of a control character works in every shell. A recording spells such a character with
 * a backslash, so that is in doubt too, except in the \x2d that systemd writes for a dash. */
static bool can_be_quoted(const char *argument)
{
    if (text_empty(argument))
        return false;
    for (const char *at = argument; (at = strchr(at, '\\')) != NULL; at++)
        if (text_after(at, "\\x2d") == NULL)
            return false;
    struct buf visible = {0};
    text_add_visible(&visible, argument);
    const bool is_visible = text_equal(buf_text(&visible), argument);
    buf_free(&visible);
    return is_visible;
}

static void add_quoted(struct buf *line, const char *argument)
{
    if (is_made_of(argument, ALPHANUMERIC "/._-:@,+")) {
        buf_add_text(line, argument);
        return;
    }
    buf_add_char(line, '\'');
    for (const char *at = argument; *at != '\0'; at++)
        if (*at == '\'')
            buf_add_text(line, "'\\''");
        else
            buf_add_char(line, *at);
    buf_add_char(line, '\'');
}

/* False if the command cannot be given whole. */
static bool spell(const struct arguments *command, char out[COMMAND_MAX])
{
    size_t last_dashed = 0;
    for (size_t i = 0; i < command->count; i++) {
        if (!can_be_quoted(command->at[i]))
            return false;
        if (command->at[i][0] == '-')
            last_dashed = i;
    }
    struct buf line = {0};
    for (size_t i = 0; i < command->count; i++) {
        if (i == last_dashed && i + 1 < command->count && text_equal(command->at[i], "--"))
            continue;
        buf_separate(&line, " ");
        add_quoted(&line, command->at[i]);
    }
    const bool fits = line.length < COMMAND_MAX;
    text_copy(out, COMMAND_MAX, buf_text(&line));
    buf_free(&line);
    return fits;
}

void advise_change(struct draft *draft, const char *purpose, struct arguments command,
                   struct arguments undo)
{
    draft->purpose = purpose;
    if (!spell(&command, draft->command) || !spell(&undo, draft->undo))
        draft->command[0] = draft->undo[0] = '\0';
}

void advise_look(struct draft *draft, const char *purpose, struct arguments command)
{
    advise_change(draft, purpose, command, (struct arguments){.count = 0});
}

void advice_add_commands(struct buf *out, const struct finding *finding)
{
    if (finding->command != NULL)
        buf_printf(out, "%s:\n" COMMAND_MARK "%s\n", finding->purpose, finding->command);
    if (finding->undo != NULL)
        buf_printf(out, "To undo that:\n" COMMAND_MARK "%s\n", finding->undo);
}

/* These run the system, or other people's logins, jobs and containers. */
static bool is_shared_service(const char *unit)
{
    static const char *const patterns[] = {
        "cron[.d]*", "cronie.*",     "[af]*cron.*", "atd.*",       "ssh[.@d]*",  "dropbear*",
        "*getty*",   "xinetd.*",     "?dm.*",       "gdm3.*",      "sddm.*",     "lightdm.*",
        "xrdp*",     "tailscaled.*", "user@*",      "systemd-*",   "dbus*",      "rc-local.*",
        "docker*",   "containerd.*", "podman*",     "container-*", "lx[cd]*",    "incus*",
        "kubelet.*", "k3s*",         "libvirtd.*",  "virtqemud.*", "supervisor*"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], unit, 0) == 0)
            return true;
    return false;
}

/* The service, if only slices stand above it; or NULL. Under anything else it belongs to the
 * manager of a user or of a container, and to systemctl its name means another unit, or none. */
static const char *own_service(const char *cgroup)
{
    if (fnmatch("/*.slice/*.service", cgroup, 0) != 0 || strstr(cgroup, "...") != NULL)
        return NULL; /* three dots stand for what was cut from a long path */
    if (text_after(cgroup, "/user.slice/") != NULL || text_after(cgroup, "/machine.slice/") != NULL)
        return NULL;
    const char *unit = cgroup + 1;
    for (const char *slash; (slash = strchr(unit, '/')) != NULL; unit = slash + 1)
        if (slash - unit < 6 || text_after(slash - 6, ".slice/") == NULL)
            return NULL;
    /* systemd puts an underscore before a name that could be taken for a controller's file. */
    unit += unit[0] == '_';
    /* systemctl would expand a pattern, and rewrite any other character. */
    return is_made_of(unit, ALPHANUMERIC ":-_.@\\") && !is_shared_service(unit) ? unit : NULL;
}

/* Under cgroup v1, a limit does not hold a buffered writer. */
bool advice_can_limit(const struct frame *frame, const char *cgroup)
{
    if (cgroup == NULL || own_service(cgroup) == NULL)
        return false;
    const struct table *cgroups = frame_current_table(frame, &cgroup_schema);
    bool has_version_2 = false;
    for (size_t i = 0; i < cgroups->count; i++) {
        const struct cgroup_row *row = table_row(cgroups, i);
        if (!text_equal(text_or(row->cgroup, ""), cgroup))
            continue;
        if (row->limit != NULL)
            return false;
        has_version_2 |= row->io_version == 2;
    }
    return has_version_2;
}

/* NULL for a name that is not a plain one under /dev. */
static const char *node_of(const struct advice_place *place, char node[DEVICE_NAME_MAX + 8])
{
    if (place->type == TYPE_NFS || place->type == TYPE_TOTAL || place->type == TYPE_PATH ||
        !is_made_of(place->device, ALPHANUMERIC "-_"))
        return NULL;
    text_format(node, DEVICE_NAME_MAX + 8, "/dev/%s", place->device);
    return node;
}

static bool has_filesystem(const struct advice_place *place, const char *type)
{
    return text_equal(text_or(place->filesystem, ""), type);
}

/* Without --runtime, systemd keeps the limit in /etc for good. It splits the setting at a space and
 * so is given the device's node, not the mount point. Its K and M are powers of 1000. An empty
 * setting would clear the unit's limits on every device, where "infinity" clears this one. */
void advise_limit(struct draft *draft, const struct advice_process *process,
                  const struct advice_place *place, enum op op, double kib_s)
{
    char node[DEVICE_NAME_MAX + 8];
    const char *unit = own_service(text_or(process->cgroup, ""));
    /* ZFS's own threads issue its requests, so no unit is charged for them. */
    if (unit == NULL || !process->can_be_limited || node_of(place, node) == NULL ||
        has_filesystem(place, "zfs") || !known(kib_s)) {
        draft_advise(draft, "run %s at a quiet hour, slow it down, or give it storage of its own",
                     process->name);
        return;
    }
    const char *setting = op == OP_READ ? "IOReadBandwidthMax" : "IOWriteBandwidthMax";
    const double kb_s = max_known(1, kib_s * 1.024);
    const bool in_mb = kb_s >= 2000;
    char limit[160];
    char no_limit[160];
    text_format(limit, sizeof limit, "%s=%s %.0f%s", setting, node, in_mb ? kb_s / 1000 : kb_s,
                in_mb ? "M" : "K");
    text_format(no_limit, sizeof no_limit, "%s=%s infinity", setting, node);
    draft_advise(draft, "limit how fast %s %s %s, or run it at a quiet hour", unit,
                 op == OP_READ ? "reads" : "writes", place->device);
    advise_change(draft, "To limit it until the next boot",
                  ARGUMENTS("systemctl", "set-property", "--runtime", "--", unit, limit),
                  ARGUMENTS("systemctl", "set-property", "--runtime", "--", unit, no_limit));
}

void advise_pause(struct draft *draft, const struct advice_process *process)
{
    /* To kill, 0 and negative ids mean whole groups; 1 is init, and 2 starts the kernel's threads.
     */
    if (!process->runs_now || !(process->pid > 2)) {
        draft_advise(draft, "run %s at a quiet hour, or slow it down", process->name);
        return;
    }
    char pid[32];
    text_format(pid, sizeof pid, "%.0f", process->pid);
    draft_advise(draft, "pause %s, and let it go on at a quiet hour", process->name);
    advise_change(draft, "To pause it", ARGUMENTS("kill", "-STOP", pid),
                  ARGUMENTS("kill", "-CONT", pid));
}

/* btrfs has a window of its own, and the device's does nothing for its files. A file takes its
 * window when it is opened. */
void advise_read_ahead(struct draft *draft, const struct advice_place *place, double now_kib,
                       double wanted_kib)
{
    static const char purpose[] = "To set it until the next boot";
    const bool is_btrfs = has_filesystem(place, "btrfs");
    const struct advice_place mounted = {.device = text_or(place->mounted_device, place->device),
                                         .type = place->type};
    char node[DEVICE_NAME_MAX + 8];
    char wanted[128];
    char now[128];
    draft_advise(draft, "set a %s read_ahead_kb%s, and have the program open its files again",
                 wanted_kib > now_kib ? "larger" : "smaller", is_btrfs ? " for btrfs itself" : "");
    if (!known(now_kib) || !known(wanted_kib) || wanted_kib == now_kib)
        return;
    if (is_btrfs && is_made_of(place->filesystem_id, ALPHANUMERIC "-")) {
#define SET_FOR_BTRFS "echo %.0f >/sys/fs/btrfs/%.40s/bdi/read_ahead_kb"
        text_format(wanted, sizeof wanted, SET_FOR_BTRFS, wanted_kib, place->filesystem_id);
        text_format(now, sizeof now, SET_FOR_BTRFS, now_kib, place->filesystem_id);
        advise_change(draft, purpose, ARGUMENTS("sh", "-c", wanted), ARGUMENTS("sh", "-c", now));
    } else if (text_has_word("ext2 ext3 ext4 xfs f2fs", ' ', text_or(place->filesystem, "?")) &&
               node_of(&mounted, node) != NULL) {
        text_format(wanted, sizeof wanted, "%.0f", 2 * wanted_kib); /* in sectors */
        text_format(now, sizeof now, "%.0f", 2 * now_kib);
        advise_change(draft, purpose, ARGUMENTS("blockdev", "--setra", wanted, node),
                      ARGUMENTS("blockdev", "--setra", now, node));
    }
}

/* From Linux 6.2, btrfs trims unless it is told not to. The options in force are not recorded, so
 * a remount would have no undoing. */
void advise_fewer_discards(struct draft *draft, const struct advice_place *place)
{
    draft_advise(draft, "trim at a quiet hour, as with fstrim.timer, and mount %s",
                 has_filesystem(place, "btrfs") ? "with 'nodiscard'" : "without 'discard'");
}
