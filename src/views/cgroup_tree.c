#include "views/cgroup_tree.h"

#include <limits.h>

#include "model/tables/cgroups.h"
#include "util/memory.h"
#include "util/name_map.h"
#include "util/text.h"

struct row_link {
    const void *row;
    struct row_link *next;
};

struct branch {
    struct row_link *rows;
    struct branch *children, *next_sibling;
};

static struct branch *nearest_ancestor(const struct name_map *branches, const struct branch *branch)
{
    char path[PATH_MAX];
    struct branch *found = NULL;
    text_copy(path, sizeof path, name_map_name(branch));
    while (found == NULL && cgroup_go_up(path))
        found = name_map_find(branches, path);
    return found;
}

static void add_branches(struct listing *listing, const struct branch *first, uint32_t depth)
{
    for (const struct branch *branch = first; branch != NULL; branch = branch->next_sibling) {
        for (const struct row_link *link = branch->rows; link != NULL; link = link->next)
            listing_add(listing, link->row, depth);
        add_branches(listing, branch->children, depth + 1);
    }
}

static const char *path_of(const struct entry *entry)
{
    return text_or(((const struct cgroup_row *)entry->row)->cgroup, "");
}

/* The lists are built from their ends, so that each is in the listing's order. */
void cgroup_tree_arrange(struct listing *listing)
{
    struct name_map branches = NAME_MAP_OF(struct branch, NULL);
    struct arena links = {0};
    struct branch top = {NULL, NULL, NULL};
    for (size_t i = 0; i < listing->count; i++)
        name_map_obtain(&branches, path_of(&listing->entries[i]), NULL);
    for (size_t i = listing->count; i-- > 0;) {
        struct branch *branch = name_map_obtain(&branches, path_of(&listing->entries[i]), NULL);
        struct row_link *link = arena_take(&links, sizeof *link);
        *link = (struct row_link){listing->entries[i].row, branch->rows};
        branch->rows = link;
    }
    for (size_t i = branches.count; i-- > 0;) {
        struct branch *branch = name_map_at(&branches, i);
        struct branch *parent = nearest_ancestor(&branches, branch);
        if (parent == NULL)
            parent = &top;
        branch->next_sibling = parent->children;
        parent->children = branch;
    }
    listing->count = 0;
    add_branches(listing, top.children, 0);
    listing->indented = schema_find(&cgroup_schema, "name");
    arena_free(&links);
    name_map_clear(&branches);
}
