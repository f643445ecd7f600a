#include "collect/waits/kernel_programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <unistd.h>

#include "collect/trace/object.h"
#include "util/io.h"
#include "util/text.h"

static const unsigned char object_code[] __attribute__((aligned(8))) = {
#include "waits_object.inc"
};

/* The object also holds maps and programs of the tracer's, whose headers it shares. */
static int choose(struct bpf_object *object, enum census_level level)
{
    const struct trace_settings shared = {.pid_namespace = object_pid_namespace()};
    const struct wait_settings own = {level >= CENSUS_TIMES, level >= CENSUS_FOLLOWS_WAKERS, "%ps"};
    struct bpf_map *map = NULL;
    struct bpf_program *program = NULL;
    int result = 0;
    for (map = NULL; result == 0 && (map = bpf_object__next_map(object, map)) != NULL;) {
        const char *name = bpf_map__name(map);
        if (text_equal(name, ".rodata.waits"))
            result = bpf_map__set_initial_value(map, &own, sizeof own);
        else if (strstr(name, ".rodata") != NULL)
            result = bpf_map__set_initial_value(map, &shared, sizeof shared);
        else if (text_after(name, "wait_") == NULL && !bpf_map__is_internal(map))
            result = bpf_map__set_autocreate(map, false);
    }
    while (result == 0 && (program = bpf_object__next_program(object, program)) != NULL) {
        const char *name = bpf_program__name(program);
        const bool is_hook = text_after(name, "timed_") != NULL;
        result = bpf_program__set_autoload(program,
                                           is_hook ? own.times : text_after(name, "look_") != NULL);
    }
    return result;
}

static int attach(struct wait_programs *programs)
{
    struct bpf_program *program = NULL;
    while ((program = bpf_object__next_program(programs->object, program)) != NULL) {
        if (!bpf_program__autoload(program) ||
            text_after(bpf_program__name(program), "timed_") == NULL)
            continue;
        struct bpf_link *link = bpf_program__attach(program);
        /* A raw tracepoint may be missing: a filesystem's, or before Linux 5.19 the locks'. */
        if (link != NULL)
            programs->hooks[programs->hook_count++] = link;
        else if (errno != ENOENT || bpf_program__type(program) != BPF_PROG_TYPE_RAW_TRACEPOINT)
            return -errno;
    }
    programs->iterator = bpf_program__attach_iter(
        bpf_object__find_program_by_name(programs->object, "look_at_tasks"), NULL);
    return programs->iterator != NULL ? 0 : -errno;
}

bool wait_programs_start(struct wait_programs *programs, enum census_level level,
                         struct error *error)
{
    programs->object = object_open(object_code, sizeof object_code);
    int result = programs->object != NULL ? choose(programs->object, level) : -errno;
    if (result == 0)
        result = bpf_object__load(programs->object);
    if (result == 0)
        result = attach(programs);
    return result == 0 || fail_errno(error, -result, "the kernel refuses the programs");
}

int wait_programs_map(const struct wait_programs *programs, const char *name)
{
    return bpf_object__find_map_fd_by_name(programs->object, name);
}

bool wait_programs_list_tasks(const struct wait_programs *programs, struct buf *records)
{
    enum { CHUNK = 1 << 16 };
    int fd = bpf_iter_create(bpf_link__fd(programs->iterator));
    ssize_t got = fd >= 0 ? 1 : -1;
    records->length = 0;
    while (got > 0) {
        got = read(fd, buf_room(records, CHUNK), CHUNK);
        records->length += (size_t)MAX(got, 0);
    }
    io_close(&fd);
    return got == 0;
}

void wait_programs_name_frame(const struct wait_programs *programs, uint64_t address,
                              char name[SYMBOL_BYTES])
{
    /* After a call that ends a function, the address is already that of the next. */
    const uint64_t inside = address - 1;
    struct bpf_test_run_opts run;
    memset(&run, 0, sizeof run); /* libbpf wants its padding zeroed too */
    run.sz = sizeof run;
    run.ctx_in = &inside;
    run.ctx_size_in = sizeof inside;
    const int fd =
        bpf_program__fd(bpf_object__find_program_by_name(programs->object, "look_up_symbol"));
    if (bpf_prog_test_run_opts(fd, &run) != 0 || run.retval != 1 ||
        bpf_map_lookup_elem(wait_programs_map(programs, "wait_symbol"), &(uint32_t){0}, name) != 0)
        name[0] = '\0';
}

void wait_programs_stop(struct wait_programs *programs)
{
    while (programs->hook_count > 0)
        bpf_link__destroy(programs->hooks[--programs->hook_count]);
    bpf_link__destroy(programs->iterator);
    bpf_object__close(programs->object);
    *programs = (struct wait_programs){0};
}
