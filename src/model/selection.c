#include "model/selection.h"

#include <stdlib.h>

#include "model/process.h"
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
    registry_obtain(&selection->names, name, NULL);
}

bool selection_names(const struct selection *selection, const char *name)
{
    return name != NULL && registry_find(&selection->names, name) != NULL;
}

static bool filter_matches(const struct selection *selection, const char *text)
{
    return text != NULL && regexec(&selection->filter, text, 0, NULL, 0) == 0;
}

bool selection_takes(const struct selection *selection, const struct row *row)
{
    if (row->type == TYPE_TOTAL)
        return true;
    if (selection->physical_only && row->type != TYPE_DISK && row->type != TYPE_PATH)
        return false;
    if (selection->active_only && !row_is_active(row))
        return false;
    if (selection->names.count > 0 && !selection_names(selection, row->device) &&
        !selection_names(selection, row->label))
        return false;
    return selection->filter_text == NULL || filter_matches(selection, row->device) ||
           filter_matches(selection, row->label);
}

bool process_is_selected(const struct selection *selection, const struct process_row *row)
{
    char device[DEVICE_NAME_MAX];
    bool named = selection->names.count == 0 ||
                 (row->device[0] == '\0' && !(row->read_kib_s + row->write_kib_s == 0));
    for (const char *at = row->device; !named && text_next_word(&at, ' ', device, sizeof device);)
        named = selection_names(selection, device);
    return named && (row->active || !selection->active_only) &&
           (selection->filter_text == NULL || filter_matches(selection, row->command) ||
            filter_matches(selection, row->device));
}

uint32_t selection_needs(const struct selection *selection)
{
    return selection->filter_text != NULL ? NEED_LABELS : 0;
}

void selection_free(struct selection *selection)
{
    clear_filter(selection);
    registry_clear(&selection->names);
}

struct link {
    struct link *next;
    struct branch *child;
};

struct branch {
    const struct row *row;
    struct link *children;
    bool has_parent;
    uint32_t shown;
};

static void link_to_parents(struct registry *branches, struct branch *child, struct arena *links)
{
    char name[DEVICE_NAME_MAX];
    for (const char *at = child->row->parents; text_next_word(&at, ' ', name, sizeof name);) {
        struct branch *parent = registry_find(branches, name);
        if (parent != NULL && parent != child) {
            struct link *link = arena_take(links, sizeof *link);
            *link = (struct link){parent->children, child};
            parent->children = link;
            child->has_parent = true;
        }
    }
}

static void add_branch(struct table *table, struct branch *branch, uint32_t depth)
{
    if (depth > MAX_DEPTH || branch->shown++ >= MAX_REPEATS)
        return;
    table_add(table, branch->row, depth);
    for (const struct link *link = branch->children; link != NULL; link = link->next)
        add_branch(table, link->child, depth + 1);
}

static void arrange_as_tree(struct table *table)
{
    struct registry branches = REGISTRY_OF(struct branch, NULL);
    struct arena links = {0};
    for (size_t i = 0; i < table->count; i++) {
        const struct row *row = table->entries[i].row;
        ((struct branch *)registry_obtain(&branches, row->device, NULL))->row = row;
    }
    for (size_t i = branches.count; i-- > 0;)
        link_to_parents(&branches, registry_at(&branches, i), &links);
    table->count = 0;
    for (size_t i = 0; i < branches.count; i++)
        if (!((struct branch *)registry_at(&branches, i))->has_parent)
            add_branch(table, registry_at(&branches, i), 0);
    for (size_t i = 0; i < branches.count; i++)
        if (((struct branch *)registry_at(&branches, i))->shown == 0)
            add_branch(table, registry_at(&branches, i), 0);
    arena_free(&links);
    registry_clear(&branches);
}

void selection_fill(const struct selection *selection, struct arrangement arrangement,
                    const struct frame *frame, struct table *table)
{
    const struct row *total = frame_total(frame);
    table->count = 0;
    for (size_t i = 0; i < frame->count; i++)
        if (&frame->rows[i] != total && selection_takes(selection, &frame->rows[i]))
            table_add(table, &frame->rows[i], 0);
    table_sort(table, arrangement.ordering);
    if (arrangement.tree) {
        arrange_as_tree(table);
        table->indented = schema_find(&frame_schema, "device");
    }
    if (total != NULL)
        table_add(table, total, 0);
}
