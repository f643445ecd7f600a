/* One member of an array, or of a btrfs, is far slower than its peers under like load. */
#include "why/faults/rule.h"

enum { OWN_MS, PEERS_MS, MOST_MEMBERS = 256 }; /* each is set beside all others */

#define LEAST_FACTOR 4.0
/* Stacked devices time requests in jiffies, so a smaller difference may be rounding. */
#define LEAST_DIFFERENCE_MS 5.0
#define LEAST_OPS_S 3.0
#define LIKE_FACTOR 2.0
#define LEAST_SECONDS 2.9

/* The slowest of the other members under like load, or unknown if there is none. */
static double peers_ms(const struct disk_row *const *members, size_t count, size_t member,
                       enum op op)
{
    const struct op_figures *own = &members[member]->op[op];
    double slowest = UNKNOWN;
    for (size_t i = 0; i < count && own->per_s >= LEAST_OPS_S; i++) {
        const struct op_figures *peer = &members[i]->op[op];
        if (i != member && peer->per_s > 0 && are_alike(own->per_s, peer->per_s, LIKE_FACTOR) &&
            are_alike(own->kib_s, peer->kib_s, LIKE_FACTOR))
            slowest = max_known(slowest, peer->ms);
    }
    return slowest;
}

/* LVM's name for a member of its RAID. Other mapper devices on several disks, such as caches, are
 * meant to be unequal. */
static bool is_raid_image(const struct disk_row *row)
{
    return row->label != NULL && strstr(row->label, "_rimage_") != NULL;
}

/* Any member can be far slower and still quick; it counts if it is what the array waits for. */
static bool is_measurable(const struct disk_row *member, enum op op, double peers)
{
    const bool in_jiffies = member->type == TYPE_DM || member->type == TYPE_MD;
    return member->op[op].ms >= peers + LEAST_DIFFERENCE_MS ||
           (!in_jiffies && in_flight(&member->op[op]) >= 0.5 &&
            member->op[op].ms >= 2 * LEAST_FACTOR * peers);
}

/* `whole` is what they are members of. */
static void compare_members(struct rule_context *context, const struct disk_row *const *members,
                            size_t count, const char *whole)
{
    for (size_t i = 0; i < count; i++)
        for (enum op op = OP_READ; op <= OP_WRITE; op++) {
            const double own = members[i]->op[op].ms;
            const double peers = peers_ms(members, count, i, op);
            if (own >= LEAST_FACTOR * peers && is_measurable(members[i], op, peers)) {
                rule_report(context, &(struct match){members[i], true, .figures = {own, peers},
                                                     .other = whole});
                break;
            }
        }
}

static void look_at_array(struct rule_context *context, const struct frame *frame,
                          const struct disk_row *array)
{
    const struct disk_list parents = frame_parents(frame, array);
    const struct disk_row *members[MOST_MEMBERS];
    size_t count = 0;
    for (size_t i = 0; i < parents.count && count < MOST_MEMBERS; i++)
        if (array->type == TYPE_MD || is_raid_image(parents.rows[i]))
            members[count++] = parents.rows[i];
    compare_members(context, members, count, array->device);
}

/* btrfs is its own array, with no row. It is looked at from the first of its devices. */
static void look_at_btrfs(struct rule_context *context, struct disk_list rows, size_t first)
{
    const struct disk_row *members[MOST_MEMBERS];
    size_t count = 0;
    for (size_t i = 0; i < rows.count && count < MOST_MEMBERS; i++) {
        if (!text_equal(text_or(rows.rows[i]->filesystem_id, ""), rows.rows[first]->filesystem_id))
            continue;
        if (i < first)
            return;
        members[count++] = rows.rows[i];
    }
    compare_members(context, members, count, text_or(rows.rows[first]->mount, "btrfs"));
}

/* A paste does not say what stands on what. Two disks with a like load may be chance. */
static void look_at_paste(struct rule_context *context, struct disk_list rows)
{
    const struct disk_row *disks[MOST_MEMBERS];
    size_t count = 0;
    for (size_t i = 0; i < rows.count && count < MOST_MEMBERS; i++)
        if (rows.rows[i]->type == TYPE_DISK)
            disks[count++] = rows.rows[i];
    if (count > 2)
        compare_members(context, disks, count, "");
}

static void look(struct rule_context *context, const struct frame *frame)
{
    for (size_t i = 0; i < disk_count(frame); i++) {
        const struct disk_row *row = disk_at(frame, i);
        if ((row->type == TYPE_MD || row->type == TYPE_DM) && row->parents != NULL &&
            strchr(row->parents, ' ') != NULL)
            look_at_array(context, frame, row);
    }
    const struct disk_list rows = rule_rows(context);
    if (frame->printed_by != NULL)
        look_at_paste(context, rows);
    for (size_t i = 0; i < rows.count; i++)
        if (rows.rows[i]->filesystem_id != NULL)
            look_at_btrfs(context, rows, i);
}

static bool is_confirmed(const struct episode *episode)
{
    return episode->matched_s >= LEAST_SECONDS;
}

static void describe(const struct subject *subject, struct draft *draft)
{
    const char *whole = text_or(subject->episode->other, "");
    draft_say(draft, "%s took %s a request where its peers%s%s took %s under like load, for %s",
              subject->episode->device, say_ms(subject->means[OWN_MS]).text,
              whole[0] != '\0' ? " in " : "", whole, say_ms(subject->means[PEERS_MS]).text,
              subject->length.text);
    if (whole[0] == '\0')
        draft_say(draft, ". That they are its peers is a guess, from their like load");
    draft_advise(draft, "check its health, and think of replacing it");
}

const struct rule rule_slow_member = {.pause_s = 10,
                                      .explains = KIND(writeback) | SLOWNESS,
                                      .look = look,
                                      .is_confirmed = is_confirmed,
                                      .describe = describe,
                                      .suspicion = suspect_mover,
                                      .suspect_is_victim = true};
