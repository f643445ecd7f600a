#include "collect/files/own_files.h"

#include <inttypes.h>
#include <stdlib.h>

#include "model/row_sum.h"
#include "util/text.h"

/* At so many, the less busy half goes into the rest. */
enum { MOST_KEPT = 2048 };

struct kept_file {
    struct file_account sum;
    uint64_t only_id; /* 0 once it adds up several files */
};

struct latest_name {
    uint64_t named_ns;
    char path[ACCOUNTED_PATH_MAX];
};

static int busier_first(const void *left, const void *right)
{
    const struct file_account *a = *(const struct file_account *const *)left;
    const struct file_account *b = *(const struct file_account *const *)right;
    const double keys[][2] = {{a->read_bytes + max_known(a->write_bytes, a->dirtied_bytes),
                               b->read_bytes + max_known(b->write_bytes, b->dirtied_bytes)},
                              {or_zero(a->syncs * a->sync_ms), or_zero(b->syncs * b->sync_ms)},
                              {or_zero(a->asked_bytes), or_zero(b->asked_bytes)}};
    const int order = larger_first(keys, COUNT_OF(keys));
    return order != 0 ? order : strcmp(a->path, b->path);
}

/* The caller frees the list. */
static const struct file_account **in_order(const struct name_map *by_path)
{
    const struct file_account **all = memory_new(by_path->count, sizeof(void *));
    for (size_t i = 0; i < by_path->count; i++)
        all[i] = name_map_at(by_path, i);
    qsort(all, by_path->count, sizeof(void *), busier_first);
    return all;
}

static void add_to_rest(struct file_account *rest, bool *has_rest, const struct file_account *file)
{
    if (*has_rest)
        row_add_figures(&file_account_schema, rest, file);
    else
        *rest = *file;
    *has_rest = true;
    text_copy(rest->path, sizeof rest->path, REST_NAME);
    rest->device[0] = '\0';
}

struct cull {
    struct own_files *files;
    struct file_account least; /* of those that stay */
};

static bool stays(void *context, void *file)
{
    struct cull *cull = context;
    if (busier_first(&file, &(const struct file_account *){&cull->least}) <= 0)
        return true;
    add_to_rest(&cull->files->rest, &cull->files->has_rest, file);
    return false;
}

static void drop_less_busy(struct own_files *files)
{
    const struct file_account **all = in_order(&files->by_path);
    struct cull cull = {files, *all[MOST_KEPT / 2]};
    free(all);
    name_map_keep_if(&files->by_path, stays, &cull);
}

static struct kept_file *find(struct own_files *files, const struct file_account *file, bool *added)
{
    char key[sizeof file->path + sizeof file->device];
    text_format(key, sizeof key, "%s %s", file->device, file->path);
    return added != NULL ? name_map_obtain(&files->by_path, key, added)
                         : name_map_find(&files->by_path, key);
}

static bool is_another(void *gone, void *record)
{
    return record != gone;
}

static void follow_rename(struct own_files *files, struct file_account *file, uint64_t id,
                          uint64_t named_ns)
{
    char key[24];
    text_format(key, sizeof key, "%" PRIx64, id);
    if (files->names.count >= MOST_KEPT)
        name_map_clear(&files->names);
    struct latest_name *latest = name_map_obtain(&files->names, key, NULL);
    if (named_ns < latest->named_ns) {
        text_copy(file->path, sizeof file->path, latest->path);
        return;
    }
    struct file_account before = *file;
    text_copy(before.path, sizeof before.path, latest->path);
    struct kept_file *earlier =
        text_equal(before.path, file->path) ? NULL : find(files, &before, NULL);
    if (earlier != NULL && earlier->only_id == id) {
        row_add_figures(&file_account_schema, file, &earlier->sum);
        name_map_keep_if(&files->by_path, is_another, earlier);
    }
    latest->named_ns = named_ns;
    text_copy(latest->path, sizeof latest->path, file->path);
}

void own_files_add(struct own_files *files, struct file_account file, uint64_t id,
                   uint64_t named_ns)
{
    bool added = false;
    if (text_equal(file.path, REST_NAME)) {
        add_to_rest(&files->rest, &files->has_rest, &file);
        return;
    }
    files->by_path.record_size = sizeof(struct kept_file);
    files->names.record_size = sizeof(struct latest_name);
    if (files->by_path.count >= MOST_KEPT)
        drop_less_busy(files);
    if (id != 0)
        follow_rename(files, &file, id, named_ns);
    struct kept_file *kept = find(files, &file, &added);
    if (added)
        kept->sum = file;
    else
        row_add_figures(&file_account_schema, &kept->sum, &file);
    kept->only_id = added || kept->only_id == id ? id : 0;
}

void own_files_rank(const struct own_files *files, struct account *account)
{
    const struct file_account **all = in_order(&files->by_path);
    struct file_account rest = files->rest;
    bool has_rest = files->has_rest;
    for (size_t i = 0; i < files->by_path.count; i++)
        if (i < MOST_ACCOUNTED_FILES)
            account->files[account->file_count++] = *all[i];
        else
            add_to_rest(&rest, &has_rest, all[i]);
    if (has_rest)
        account->files[account->file_count++] = rest;
    free(all);
}

void own_files_free(struct own_files *files)
{
    name_map_clear(&files->by_path);
    name_map_clear(&files->names);
}
