#include "model/selection.h"

#include <stdlib.h>

#include "model/tables/procs.h"
#include "util/text.h"

/* Bounds on the tree, which a log whose parents form a ring or a lattice would make endless. */
enum { MAX_DEPTH = 16, MAX_REPEATS = 64 };

static void clear_filter(struct selection *selection)
{
    if (selection->filter_text != NULL)
        regfree(&selection->filter);
    free(selection->filter_text);
    selection->filter_text = NULL;
}

bool selection_set_filter(struct selection *selection, const char *pattern, struct error *error)
{
    if (text_empty(pattern)) {
        clear_filter(selection);
        return true;
    }
    regex_t compiled;
    const int code = regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB);
    if (code != 0) {
        char reason[128];
        (void)regerror(code, &compiled, reason, sizeof reason);
        return fail_usage(error, "the filter '%s' is not an extended regex: %s", pattern, reason);
    }
    clear_filter(selection);
    selection->filter = compiled;
    selection->filter_text = memory_copy_text(pattern);
    return true;
}

void selection_add_name(struct selection *selection, const char *name)
{
    name_map_obtain(&selection->names, name, NULL);
}

bool selection_names(const struct selection *selection, const char *name)
{
    return name != NULL && name_map_find(&selection->names, name) != NULL;
}

static bool filter_matches(const struct selection *selection, const char *text)
{
    return text != NULL && regexec(&selection->filter, text, 0, NULL, 0) == 0;
}

bool selection_narrows(const struct selection *selection)
{
    return selection->physical_only || selection->names.count > 0 || selection->filter_text != NULL;
}

static bool passes_names(const struct selection *selection, const struct disk_row *row)
{
    if (selection->physical_only && row->type != TYPE_DISK && row->type != TYPE_PATH)
        return false;
    if (selection->with_partitions && row->type == TYPE_PART &&
        selection_names(selection, row->parents))
        return true;
    return selection->names.count == 0 || selection_names(selection, row->device) ||
           selection_names(selection, row->label) || selection_names(selection, row->id) ||
           selection_names(selection, row->mount);
}

static bool passes_filter(const struct selection *selection, const struct disk_row *row)
{
    return selection->filter_text == NULL || filter_matches(selection, row->device) ||
           filter_matches(selection, row->label) || filter_matches(selection, row->mount);
}

bool selection_covers(const struct selection *selection, const struct disk_row *row)
{
    return row->type == TYPE_TOTAL ||
           (passes_names(selection, row) && passes_filter(selection, row));
}

bool selection_covers_any(const struct selection *selection, const struct frame *frame)
{
    for (size_t i = 0; i < disk_count(frame); i++)
        if (disk_at(frame, i)->type != TYPE_TOTAL && selection_covers(selection, disk_at(frame, i)))
            return true;
    return false;
}

void selection_say_none(const struct selection *selection, struct error *error)
{
    const char *kind = selection->physical_only ? "physical disk" : "device";
    const char *among = selection->names.count > 0 ? " among those named" : "";
    if (selection->filter_text != NULL)
        error_set(error, 0, true, "no %s%s matches the filter '%s'", kind, among,
                  selection->filter_text);
    else
        error_set(error, 0, true, "there is no %s%s", kind, among);
}

bool selection_takes(const struct selection *selection, const struct disk_row *row)
{
    if (selection->active_only && row->type != TYPE_TOTAL && !row_is_active(row))
        return false;
    return selection_covers(selection, row);
}

/* For a device that the frame lacks, of which only the name is known. */
static struct disk_row bare_row(const char *device)
{
    return (struct disk_row){.device = device, .type = device_type_by_name(device)};
}

struct user_match {
    const struct selection *selection;
    bool named, filtered;
};

static bool match_device(void *context, const struct disk_row *row)
{
    struct user_match *match = context;
    match->named = match->named || passes_names(match->selection, row);
    match->filtered = match->filtered || passes_filter(match->selection, row);
    return !match->named || !match->filtered;
}

bool selection_covers_user(const struct selection *selection, const struct frame *frame,
                           const char *name, const char *devices)
{
    if (!selection_narrows(selection))
        return true;
    char device[DEVICE_NAME_MAX];
    struct user_match match = {.selection = selection,
                               .named = text_empty(devices) && selection->names.count == 0,
                               .filtered = selection->filter_text == NULL ||
                                           filter_matches(selection, name)};
    while (text_next_word(&devices, ' ', device, sizeof device)) {
        const struct disk_row *row = frame_find(frame, device);
        const struct disk_row bare = bare_row(device);
        if (row != NULL)
            frame_walk_down(frame, row, match_device, &match);
        else
            match_device(&match, &bare);
    }
    return match.named && match.filtered;
}

bool selection_takes_process(const struct selection *selection, const struct frame *frame,
                             const struct process_row *row)
{
    if (selection->active_only && row->idle)
        return false;
    return selection_covers_user(selection, frame, row->command, row->device);
}

static bool add_to_scope(void *context, const struct disk_row *row)
{
    bool added = false;
    name_map_obtain(context, row->device, &added);
    return added;
}

bool scope_has(struct scope *scope, const char *device)
{
    const struct frame *frame = scope->frame;
    if (scope->selection == NULL || !selection_narrows(scope->selection))
        return true;
    for (size_t i = 0; !scope->gathered && i < disk_count(frame); i++)
        if (selection_covers(scope->selection, disk_at(frame, i)))
            frame_walk_down(frame, disk_at(frame, i), add_to_scope, &scope->devices);
    scope->gathered = true;
    const struct disk_row bare = bare_row(device);
    if (frame_find(frame, device) == NULL)
        return selection_covers(scope->selection, &bare);
    return name_map_find(&scope->devices, device) != NULL;
}

bool scope_has_user(struct scope *scope, const char *name, const char *devices)
{
    if (selection_covers_user(scope->selection, scope->frame, name, devices))
        return true;
    return !text_empty(devices) && frame_find(scope->frame, devices) != NULL &&
           scope_has(scope, devices);
}

void scope_free(struct scope *scope)
{
    name_map_clear(&scope->devices);
}

uint64_t selection_needs(const struct selection *selection)
{
    return selection->filter_text != NULL || selection->names_labels ? NEED_LABELS : 0;
}

void selection_free(struct selection *selection)
{
    clear_filter(selection);
    name_map_clear(&selection->names);
}

struct link {
    struct link *next;
    struct branch *child;
};

struct branch {
    const struct disk_row *row;
    struct link *children;
    bool has_parent;
    uint32_t shown;
};

static void link_to_parents(struct name_map *branches, struct branch *child, struct arena *links)
{
    char name[DEVICE_NAME_MAX];
    for (const char *at = child->row->parents; text_next_word(&at, ' ', name, sizeof name);) {
        struct branch *parent = name_map_find(branches, name);
        if (parent != NULL && parent != child) {
            struct link *link = arena_take(links, sizeof *link);
            *link = (struct link){parent->children, child};
            parent->children = link;
            child->has_parent = true;
        }
    }
}

static void add_branch(struct listing *listing, struct branch *branch, uint32_t depth)
{
    if (depth > MAX_DEPTH || branch->shown++ >= MAX_REPEATS)
        return;
    listing_add(listing, branch->row, depth);
    for (const struct link *link = branch->children; link != NULL; link = link->next)
        add_branch(listing, link->child, depth + 1);
}

static void arrange_as_tree(struct listing *listing)
{
    struct name_map branches = NAME_MAP_OF(struct branch, NULL);
    struct arena links = {0};
    for (size_t i = 0; i < listing->count; i++) {
        const struct disk_row *row = listing->entries[i].row;
        ((struct branch *)name_map_obtain(&branches, row->device, NULL))->row = row;
    }
    for (size_t i = branches.count; i-- > 0;)
        link_to_parents(&branches, name_map_at(&branches, i), &links);
    listing->count = 0;
    for (size_t i = 0; i < branches.count; i++)
        if (!((struct branch *)name_map_at(&branches, i))->has_parent)
            add_branch(listing, name_map_at(&branches, i), 0);
    for (size_t i = 0; i < branches.count; i++)
        if (((struct branch *)name_map_at(&branches, i))->shown == 0)
            add_branch(listing, name_map_at(&branches, i), 0);
    arena_free(&links);
    name_map_clear(&branches);
}

void selection_fill(const struct selection *selection, struct arrangement arrangement,
                    const struct frame *frame, struct listing *listing)
{
    const struct disk_row *total = frame_total(frame);
    listing->count = 0;
    for (size_t i = 0; i < disk_count(frame); i++)
        if (disk_at(frame, i) != total && selection_takes(selection, disk_at(frame, i)))
            listing_add(listing, disk_at(frame, i), 0);
    listing_sort(listing, arrangement.ordering);
    if (arrangement.tree) {
        arrange_as_tree(listing);
        listing->indented = schema_find(&disk_schema, "device");
    }
    if (total != NULL)
        listing_add(listing, total, 0);
}
