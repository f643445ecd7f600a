#include "collect/trace/programs.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/trace/shared.h"
#include "util/text.h"

/* The inode of the first pid namespace is the same on every machine. */
#define FIRST_PID_NAMESPACE 0xEFFFFFFCU
#define BIT(group) (1U << (group))

static const unsigned char object_code[] __attribute__((aligned(8))) = {
#include "trace_object.inc"
};

static const struct {
    const char *prefix, *hooks, *gives;
} groups[GROUPS] = {
    [GROUP_REQUESTS] = {"requests_", "block_rq_issue block_rq_complete", "latency"},
    [GROUP_BIOS] = {"bios_", "block_bio_queue block_bio_complete block_bio_remap",
                    "latency of dm and md"},
    [GROUP_FETCHED] = {"fetched_", "mm_filemap_add_to_page_cache", "fetched and faulted bytes"},
    [GROUP_ASKED] = {"asked_", "mm_filemap_get_pages", "asked bytes and hits"},
    [GROUP_RETURNED] = {"returned_", "", "asked bytes and hits"},
    [GROUP_USERS] = {"users_", "block_bio_queue writeback_dirty_folio", "bytes by process"},
    [GROUP_PAUSES] = {"pauses_", "balance_dirty_pages writeback_dirty_folio", "throttled time"},
    [GROUP_CHILDREN] = {"children_", "task_newtask", "figures of the command's children"},
    [GROUP_CAUSED] = {"caused_",
                      "sched_process_exec mm_filemap_add_to_page_cache writeback_mark_inode_dirty "
                      "writeback_dirty_folio",
                      "the requests that the kernel makes for the command"},
};

/* The number of a tracepoint's arguments, or -1 if the kernel lacks it. */
static int hook_arguments(const struct btf *types, const char *hook)
{
    char name[96];
    text_format(name, sizeof name, "btf_trace_%s", hook);
    const int32_t id = btf__find_by_name_kind(types, name, BTF_KIND_TYPEDEF);
    if (id < 0)
        return -1;
    const struct btf_type *pointer =
        btf__type_by_id(types, btf__type_by_id(types, (uint32_t)id)->type);
    return btf_vlen(btf__type_by_id(types, pointer->type)) - 1;
}

static void note_shortfall(struct programs *programs, enum group group, const char *cause,
                           const char *detail)
{
    text_append(programs->shortfall, sizeof programs->shortfall, "%s%s (%s %s)",
                programs->shortfall[0] == '\0' ? "tracing cannot give " : ", nor ",
                groups[group].gives, cause, detail);
}

static uint32_t groups_offered(struct programs *programs, const struct btf *types,
                               struct trace_settings *settings)
{
    const bool has_get_pages = hook_arguments(types, groups[GROUP_ASKED].hooks) >= 0;
    uint32_t offered = (BIT(GROUPS) - 1) & ~BIT(has_get_pages ? GROUP_RETURNED : GROUP_ASKED) &
                       ~(settings->follows ? 0 : BIT(GROUP_CHILDREN) | BIT(GROUP_CAUSED));
    programs->has_splice_read =
        btf__find_by_name_kind(types, "filemap_splice_read", BTF_KIND_FUNC) > 0;
    char hook[64];
    for (enum group group = 0; group < GROUPS; group++)
        for (const char *at = groups[group].hooks;
             (offered & BIT(group)) && text_next_word(&at, ' ', hook, sizeof hook);)
            if (hook_arguments(types, hook) < 0) {
                note_shortfall(programs, group, "no tracepoint", hook);
                offered &= ~BIT(group);
            }
    settings->pause_argument = (uint32_t)(hook_arguments(types, "balance_dirty_pages") - 2);
    if ((offered & BIT(GROUP_PAUSES)) && settings->pause_argument != 6 &&
        settings->pause_argument != 10) {
        note_shortfall(programs, GROUP_PAUSES, "unknown arguments of", "balance_dirty_pages");
        offered &= ~BIT(GROUP_PAUSES);
    }
    return offered;
}

/* 0 for a program that this kernel has no place for. */
static uint32_t group_bit_of(const struct programs *programs, const struct bpf_program *program)
{
    if (text_equal(bpf_program__name(program), "returned_splice") && !programs->has_splice_read)
        return 0;
    for (enum group group = 0; group < GROUPS; group++)
        if (text_after(bpf_program__name(program), groups[group].prefix) != NULL)
            return BIT(group);
    return 0;
}

static int prepare_maps(const struct programs *programs, struct bpf_object *object,
                        const struct trace_settings *settings)
{
    struct bpf_map *map = NULL;
    int result = 0;
    if (!settings->follows)
        result = bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "marks"), 1);
    bpf_object__for_each_map(map, object)
    {
        if (result == 0 && strstr(bpf_map__name(map), ".rodata") != NULL)
            result = bpf_map__set_initial_value(map, settings, sizeof *settings);
        else if (result == 0 && programs->object_count > 0 && !bpf_map__is_internal(map))
            result = bpf_map__reuse_fd(map, programs_map(programs, bpf_map__name(map)));
    }
    return result;
}

static int attach(struct programs *programs, struct bpf_object *object, uint32_t chosen)
{
    const size_t before = programs->link_count;
    struct bpf_program *program = NULL;
    bpf_object__for_each_program(program, object)
    {
        if ((group_bit_of(programs, program) & chosen) == 0)
            continue;
        if (text_equal(bpf_program__name(program), "requests_check")) {
            programs->checker_fd = bpf_program__fd(program);
            continue;
        }
        programs->program_fds[programs->link_count] = bpf_program__fd(program);
        programs->links[programs->link_count] = bpf_program__attach(program);
        if (programs->links[programs->link_count] == NULL) {
            const int reason = errno;
            while (programs->link_count > before)
                bpf_link__destroy(programs->links[--programs->link_count]);
            return -reason;
        }
        programs->link_count++;
    }
    return 0;
}

/* Runs all of the chosen groups or none. Returns 0 or -errno. */
static int run_groups(struct programs *programs, uint32_t chosen,
                      const struct trace_settings *settings)
{
    struct bpf_object *object = bpf_object__open_mem(object_code, sizeof object_code, NULL);
    struct bpf_program *program = NULL;
    if (object == NULL)
        return -errno;
    int result = prepare_maps(programs, object, settings);
    bpf_object__for_each_program(program, object)
    {
        if (result == 0)
            result =
                bpf_program__set_autoload(program, (group_bit_of(programs, program) & chosen) != 0);
    }
    result = result != 0 ? result : bpf_object__load(object);
    result = result != 0 ? result : attach(programs, object, chosen);
    if (result != 0) {
        bpf_object__close(object);
        return result;
    }
    programs->objects[programs->object_count++] = object;
    for (enum group group = 0; group < GROUPS; group++)
        programs->running[group] |= (chosen & BIT(group)) != 0;
    return 0;
}

static struct trace_settings settings_here(bool follows)
{
    struct trace_settings settings = {
        .page_shift = (uint32_t)__builtin_ctz((unsigned int)getpagesize()), .follows = follows};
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
    else if (result == -EPERM)
        error_hint(error, "try sudo");
    return false;
}

bool programs_start(struct programs *programs, bool follows, struct error *error)
{
    *programs = (struct programs){.object_count = 0};
    libbpf_set_print(NULL); /* it would write over the screen */
    struct btf *types = btf__parse("/sys/kernel/btf/vmlinux", NULL);
    if (types == NULL)
        return fail(error,
                    "cannot trace: this kernel has no BTF (/sys/kernel/btf/vmlinux); use one built "
                    "with CONFIG_DEBUG_INFO_BTF");
    struct trace_settings settings = settings_here(follows);
    const uint32_t offered = groups_offered(programs, types, &settings);
    btf__free(types);
    /* Each load reads the kernel's types again, so first all tracepoints are tried together.
     * Kernels may refuse fexit, and that refusal is final, so it is asked only once. */
    int result = run_groups(programs, offered & ~BIT(GROUP_RETURNED), &settings);
    if (result == -EPERM || result == -ENOSYS)
        return explain_refusal(result, error);
    for (enum group group = 0; group < GROUPS; group++) {
        const bool can_work = group != GROUP_PAUSES || programs->running[GROUP_USERS];
        if (programs->running[group] || (offered & BIT(group)) == 0)
            continue;
        result = can_work ? run_groups(programs, BIT(group), &settings) : result;
        if (!programs->running[group])
            note_shortfall(programs, group, "the kernel refuses its program:", strerror(-result));
    }
    return programs->link_count > 0 ||
           fail(error, "%s", text_or(programs->shortfall, "cannot trace"));
}

int programs_map(const struct programs *programs, const char *name)
{
    return bpf_object__find_map_fd_by_name(programs->objects[0], name);
}

bool programs_find_ended(const struct programs *programs, uint64_t address, uint64_t start_ns)
{
    const uint64_t arguments[] = {address, start_ns};
    struct bpf_test_run_opts run;
    memset(&run, 0, sizeof run); /* libbpf wants its padding zeroed too */
    run.sz = sizeof run;
    run.ctx_in = arguments;
    run.ctx_size_in = sizeof arguments;
    return bpf_prog_test_run_opts(programs->checker_fd, &run) == 0 && run.retval == 1;
}

uint64_t programs_missed(const struct programs *programs)
{
    uint64_t missed = 0;
    for (size_t i = 0; i < programs->link_count; i++) {
        struct bpf_prog_info info = {0};
        uint32_t size = sizeof info;
        if (bpf_obj_get_info_by_fd(programs->program_fds[i], &info, &size) == 0)
            missed += info.recursion_misses;
    }
    return missed;
}

void programs_stop(struct programs *programs)
{
    while (programs->link_count > 0)
        bpf_link__destroy(programs->links[--programs->link_count]);
    while (programs->object_count > 0)
        bpf_object__close(programs->objects[--programs->object_count]);
}
