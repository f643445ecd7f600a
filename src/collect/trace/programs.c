#include "collect/trace/programs.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/trace/shared.h"
#include "util/io.h"
#include "util/text.h"

/* The inode of the first pid namespace is the same on every machine. */
#define FIRST_PID_NAMESPACE 0xEFFFFFFCU
#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"

static const unsigned char object_code[] __attribute__((aligned(8))) = {
#include "trace_object.inc"
};

/* Linux 5.15, which Ubuntu 22.04 runs, has the same tracepoint under the second name. */
#define DIRTYING_HOOK "writeback_dirty_folio"
#define OLD_DIRTYING_HOOK "writeback_dirty_page"

/* What this kernel has a place for. */
struct offer {
    struct trace_settings settings;
    uint32_t groups;
    bool has_old_dirtying_hook;
    uint32_t without_optional; /* groups whose optional program is left out */
};

static bool lists(const char *list, const char *word)
{
    return list != NULL && text_has_word(list, ' ', word);
}

/* The number of a tracepoint's arguments, or -1 if the kernel lacks it. */
static int hook_arguments(const struct btf *types, const char *hook)
{
    char name[96];
    text_format(name, sizeof name, "btf_trace_%s", hook);
    const int32_t id = btf__find_by_name_kind(types, name, BTF_KIND_TYPEDEF);
    if (id < 0)
        return text_equal(hook, DIRTYING_HOOK) ? hook_arguments(types, OLD_DIRTYING_HOOK) : -1;
    const struct btf_type *pointer =
        btf__type_by_id(types, btf__type_by_id(types, (uint32_t)id)->type);
    return btf_vlen(btf__type_by_id(types, pointer->type)) - 1;
}

static void note_shortfall(struct programs *programs, enum group group, const char *cause,
                           const char *detail)
{
    text_append(programs->shortfall, sizeof programs->shortfall, "%s%s (%s %s)",
                programs->shortfall[0] == '\0' ? "tracing cannot give " : ", nor ",
                trace_groups[group].gives, cause, detail);
}

/* The programs need a task's pointer, storage and registers. The helper for the last is the newest.
 */
static bool can_see_tasks(const struct btf *types)
{
    return btf__find_by_name_kind(types, "btf_bpf_task_pt_regs", BTF_KIND_TYPEDEF) >= 0 ||
           btf__find_by_name_kind(types, "bpf_task_pt_regs", BTF_KIND_FUNC) >= 0;
}

static uint32_t groups_that_need_tasks(void)
{
    uint32_t found = 0;
    for (enum group group = 0; group < GROUPS; group++)
        if (!trace_groups[group].needs_no_task)
            found |= BIT(group);
    return found;
}

static bool find_missing_hook(const struct btf *types, enum group group, char *hook, size_t size)
{
    const char *cursor = text_or(trace_groups[group].hooks, "");
    while (text_next_word(&cursor, ' ', hook, size))
        if (hook_arguments(types, hook) < 0)
            return true;
    return false;
}

static void choose_groups(struct programs *programs, const struct btf *types, uint32_t unneeded,
                          struct offer *offer)
{
    for (enum group group = 0; group < GROUPS; group++) {
        const struct group_descriptor *it = &trace_groups[group];
        char hook[64];
        if ((unneeded & BIT(group)) || (it->only_if_following && !offer->settings.follows))
            continue;
        if (it->is_dear && offer->settings.is_light)
            continue;
        if (find_missing_hook(types, group, hook, sizeof hook)) {
            if (it->stand_in == 0)
                note_shortfall(programs, group, "no tracepoint", hook);
            continue;
        }
        if (it->knows_arguments != NULL && !it->knows_arguments(&offer->settings)) {
            text_next_word(&(const char *){it->hooks}, ' ', hook, sizeof hook);
            note_shortfall(programs, group, "unknown arguments of", hook);
            continue;
        }
        offer->groups |= BIT(group);
        unneeded |= it->stand_in;
        if (it->optional != NULL &&
            btf__find_by_name_kind(types, it->optional_target, BTF_KIND_FUNC) < 0)
            offer->without_optional |= BIT(group);
    }
}

/* GROUPS for a program that belongs to none. */
static enum group group_of(const char *program)
{
    enum group group = 0;
    while (group < GROUPS && text_after(program, trace_groups[group].prefix) == NULL)
        group++;
    return group;
}

static int select_programs(struct bpf_object *object, const struct offer *offer, uint32_t chosen)
{
    struct bpf_program *program = NULL;
    bpf_object__for_each_program(program, object)
    {
        const char *name = bpf_program__name(program);
        const enum group group = group_of(name);
        bool wanted = (chosen & BIT(group)) != 0;
        if ((offer->without_optional & BIT(group)) && lists(trace_groups[group].optional, name))
            wanted = false;
        int result = bpf_program__set_autoload(program, wanted);
        if (result == 0 && wanted && offer->has_old_dirtying_hook &&
            text_equal(bpf_program__section_name(program), "tp_btf/" DIRTYING_HOOK))
            result = bpf_program__set_attach_target(program, 0, OLD_DIRTYING_HOOK);
        if (result != 0)
            return result;
    }
    return 0;
}

static bool is_map_used(const char *map, uint32_t chosen, bool follows)
{
    for (enum group group = 0; group < GROUPS; group++) {
        if ((chosen & BIT(group)) == 0)
            continue;
        if (lists(trace_groups[group].maps, map))
            return true;
        if (follows && lists(trace_groups[group].maps_if_following, map))
            return true;
    }
    return false;
}

/* A map is created by the first group that uses it, and shared with the later ones. The kernel
 * accepts a mention of one that is not created, in a branch that the settings rule out. */
static int select_maps(const struct programs *programs, struct bpf_object *object,
                       const struct trace_settings *settings, uint32_t chosen)
{
    struct bpf_map *map = NULL;
    bpf_object__for_each_map(map, object)
    {
        const char *name = bpf_map__name(map);
        const int existing_fd = programs_map(programs, name);
        int result = 0;
        if (strstr(name, ".rodata") != NULL)
            result = bpf_map__set_initial_value(map, settings, sizeof *settings);
        else if (bpf_map__is_internal(map))
            continue;
        else if (!is_map_used(name, chosen, settings->follows))
            result = bpf_map__set_autocreate(map, false);
        else if (existing_fd >= 0)
            result = bpf_map__reuse_fd(map, existing_fd);
        if (result != 0)
            return result;
    }
    return 0;
}

static void detach_down_to(struct programs *programs, size_t link_count)
{
    while (programs->link_count > link_count)
        bpf_link__destroy(programs->links[--programs->link_count]);
}

/* An iterator prints nothing, so one read takes it to its end. Returns 0 or -errno. */
static int iterate(const struct bpf_link *link)
{
    int fd = bpf_iter_create(bpf_link__fd(link));
    /* The kernel stops after a million steps, which is as much time as a start can spare. */
    const bool is_done = fd >= 0 && (read(fd, &(char){0}, 1) >= 0 || errno == EAGAIN);
    io_close(&fd);
    return is_done ? 0 : -errno;
}

static int attach(struct programs *programs, struct bpf_object *object)
{
    struct bpf_program *program = NULL;
    bpf_object__for_each_program(program, object)
    {
        const char *name = bpf_program__name(program);
        if (!bpf_program__autoload(program))
            continue;
        if (text_equal(bpf_program__section_name(program), "raw_tp")) { /* dmon runs these */
            int *fd = text_equal(name, "requests_check") ? &programs->check_fd : &programs->mend_fd;
            *fd = bpf_program__fd(program);
            continue;
        }
        struct bpf_link *link = bpf_program__attach(program);
        /* A raw tracepoint is a filesystem's, and is there only while its module is loaded. */
        if (link == NULL && errno == ENOENT &&
            bpf_program__type(program) == BPF_PROG_TYPE_RAW_TRACEPOINT)
            continue;
        if (link == NULL)
            return -errno;
        programs->attached[programs->link_count] = program;
        programs->links[programs->link_count++] = link;
        const int result =
            bpf_program__expected_attach_type(program) == BPF_TRACE_ITER ? iterate(link) : 0;
        if (result != 0)
            return result;
    }
    return 0;
}

/* Without CAP_SYS_ADMIN the types of modules cannot be listed, and libbpf 1.1 gives up over one
 * that the kernel itself lacks. Told where the kernel's are, it looks no further. */
static struct bpf_object *open_object(void)
{
    struct bpf_object_open_opts options;
    uint32_t id = 0;
    memset(&options, 0, sizeof options); /* libbpf wants its padding zeroed too */
    options.sz = sizeof options;
    if (bpf_btf_get_next_id(0, &id) == -EPERM)
        options.btf_custom_path = KERNEL_TYPES;
    return bpf_object__open_mem(object_code, sizeof object_code, &options);
}

/* Runs all of the chosen groups or none. Returns 0 or -errno. */
static int run_groups(struct programs *programs, const struct offer *offer, uint32_t chosen)
{
    const size_t links_before = programs->link_count;
    struct bpf_object *object = open_object();
    if (object == NULL)
        return -errno;
    int result = select_maps(programs, object, &offer->settings, chosen);
    if (result == 0)
        result = select_programs(object, offer, chosen);
    if (result == 0)
        result = bpf_object__load(object);
    if (result == 0)
        result = attach(programs, object);
    if (result != 0) {
        detach_down_to(programs, links_before);
        bpf_object__close(object);
        return result;
    }
    programs->objects[programs->object_count++] = object;
    for (enum group group = 0; group < GROUPS; group++)
        if (chosen & BIT(group))
            programs->running[group] = true;
    return 0;
}

enum { KERNEL_ENOTSUPP = 524 };

static void run_alone(struct programs *programs, const struct offer *offer, enum group group)
{
    for (enum group other = 0; other < group; other++)
        if ((trace_groups[group].needs & BIT(other)) && !programs->running[other]) {
            note_shortfall(programs, group, "it needs", trace_groups[other].gives);
            return;
        }
    const int result = run_groups(programs, offer, BIT(group));
    if (result == 0)
        return;
    /* The kernel's own ENOTSUPP, as for fexit on arm64 with Linux 6.1, has no text in libc. */
    const int reason = result == -KERNEL_ENOTSUPP ? EOPNOTSUPP : -result;
    note_shortfall(programs, group, "the kernel refuses its program:", strerror(reason));
}

static uint32_t groups_to_try_together(const struct offer *offer)
{
    uint32_t together = 0;
    for (enum group group = 0; group < GROUPS; group++)
        if (!trace_groups[group].loads_alone && (trace_groups[group].needs & ~together) == 0)
            together |= offer->groups & BIT(group);
    return together;
}

static struct trace_settings settings_here(const struct btf *types, bool follows)
{
    struct trace_settings settings = {
        .page_shift = (uint32_t)__builtin_ctz((unsigned int)getpagesize()),
        .pause_argument = (uint32_t)(hook_arguments(types, "balance_dirty_pages") - 2),
        .request_argument = hook_arguments(types, "block_rq_issue") == 2,
        .bio_argument = hook_arguments(types, "block_bio_queue") == 2,
        .follows = follows};
    struct stat space;
    if (stat("/proc/self/ns/pid", &space) == 0 && space.st_ino != FIRST_PID_NAMESPACE)
        settings.pid_namespace = (uint32_t)space.st_ino;
    return settings;
}

static bool explain_refusal(int result, struct error *error)
{
    if (result == -EPERM)
        error_set(error, 0, false,
                  "cannot trace: it needs root, or the capabilities CAP_BPF and CAP_PERFMON");
    else
        error_set(error, 0, false,
                  "cannot trace: a filter of system calls refuses bpf(2), or the kernel lacks it");
    if (getenv("INVOCATION_ID") != NULL && !isatty(STDERR_FILENO)) /* systemd sets it */
        error_hint(error, "give the service 'CapabilityBoundingSet=CAP_BPF CAP_PERFMON' and "
                          "'SystemCallFilter=bpf' with 'systemctl edit'");
    else if (result == -EPERM && geteuid() != 0)
        error_hint(error, "try sudo");
    else if (result == -EPERM)
        error_hint(error,
                   "a container may withhold them, and before Linux 5.11 'ulimit -l' counts too");
    return false;
}

bool programs_start(struct programs *programs, struct trace_wishes wishes, struct error *error)
{
    *programs = (struct programs){.object_count = 0};
    libbpf_set_print(NULL); /* it would write over the screen */
    struct btf *types = btf__parse(KERNEL_TYPES, NULL);
    if (types == NULL)
        return fail(error,
                    "cannot trace: this kernel has no BTF (/sys/kernel/btf/vmlinux); use one built "
                    "with CONFIG_DEBUG_INFO_BTF");
    struct offer offer = {.settings = settings_here(types, wishes.follows)};
    offer.settings.reads_command_lines = wishes.reads_command_lines;
    offer.settings.is_light = wishes.is_light;
    offer.has_old_dirtying_hook =
        btf__find_by_name_kind(types, "btf_trace_" OLD_DIRTYING_HOOK, BTF_KIND_TYPEDEF) >= 0;
    uint32_t unneeded = wishes.counts_refusals ? 0 : BIT(GROUP_REFUSALS);
    const bool sees_tasks = can_see_tasks(types);
    if (!sees_tasks) {
        unneeded |= groups_that_need_tasks();
        text_copy(programs->shortfall, sizeof programs->shortfall,
                  "tracing cannot give processes, files or the cache (they need Linux 5.15)");
    }
    choose_groups(programs, types, unneeded, &offer);
    programs->bios_name_partitions = sees_tasks; /* they have since 5.12, which is older */
    btf__free(types);
    if (wishes.follows && !sees_tasks)
        return fail(error, "cannot trace a command: that needs Linux 5.15; leave out --trace");
    /* Each load reads the kernel's types again, so one load for all groups is tried first. */
    const int result = run_groups(programs, &offer, groups_to_try_together(&offer));
    if (result == -EPERM || result == -ENOSYS)
        return explain_refusal(result, error);
    for (enum group group = 0; group < GROUPS; group++)
        if ((offer.groups & BIT(group)) && !programs->running[group])
            run_alone(programs, &offer, group);
    return programs->link_count > 0 ||
           fail(error, "%s", text_or(programs->shortfall, "cannot trace"));
}

bool programs_attached(const struct programs *programs, const char *name)
{
    for (size_t i = 0; i < programs->link_count; i++)
        if (text_equal(bpf_program__name(programs->attached[i]), name))
            return true;
    return false;
}

int programs_map(const struct programs *programs, const char *name)
{
    for (size_t i = 0; i < programs->object_count; i++) {
        const struct bpf_map *map = bpf_object__find_map_by_name(programs->objects[i], name);
        /* Newer libbpf has a placeholder descriptor even for a map that it did not create. */
        if (map != NULL && bpf_map__autocreate(map))
            return bpf_map__fd(map);
    }
    return -ENOENT;
}

/* What the program returns, or -1. */
static int run_program(int fd, uint64_t first, uint64_t second)
{
    const uint64_t arguments[] = {first, second};
    struct bpf_test_run_opts run;
    memset(&run, 0, sizeof run); /* libbpf wants its padding zeroed too */
    run.sz = sizeof run;
    run.ctx_in = arguments;
    run.ctx_size_in = sizeof arguments;
    return bpf_prog_test_run_opts(fd, &run) == 0 ? (int)run.retval : -1;
}

bool programs_find_ended(const struct programs *programs, uint64_t address, uint64_t start_ns)
{
    return run_program(programs->check_fd, address, start_ns) == 1;
}

bool programs_mend_depth(const struct programs *programs, uint32_t disk, int64_t excess)
{
    return run_program(programs->mend_fd, disk, (uint64_t)excess) == 0;
}

uint64_t programs_missed(const struct programs *programs)
{
    uint64_t missed = 0;
    for (size_t i = 0; i < programs->link_count; i++) {
        struct bpf_prog_info info = {0};
        uint32_t size = sizeof info;
        if (bpf_obj_get_info_by_fd(bpf_program__fd(programs->attached[i]), &info, &size) == 0)
            missed += info.recursion_misses;
    }
    return missed;
}

void programs_stop(struct programs *programs)
{
    detach_down_to(programs, 0);
    while (programs->object_count > 0)
        bpf_object__close(programs->objects[--programs->object_count]);
}
