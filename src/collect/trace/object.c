#include "collect/trace/object.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

/* The inode of the first pid namespace is the same on every machine. */
#define FIRST_PID_NAMESPACE 0xEFFFFFFCU

/* Without CAP_SYS_ADMIN the types of modules cannot be listed, and libbpf 1.1 gives up over one
 * that the kernel itself lacks. Told where the kernel's are, it looks no further. */
struct bpf_object *object_open(const void *code, size_t size)
{
    struct bpf_object_open_opts options;
    uint32_t id = 0;
    libbpf_set_print(NULL);              /* it would write over the screen */
    memset(&options, 0, sizeof options); /* libbpf wants its padding zeroed too */
    options.sz = sizeof options;
    if (bpf_btf_get_next_id(0, &id) == -EPERM)
        options.btf_custom_path = KERNEL_TYPES;
    return bpf_object__open_mem(code, size, &options);
}

uint32_t object_pid_namespace(void)
{
    struct stat space;
    if (stat("/proc/self/ns/pid", &space) != 0 || space.st_ino == FIRST_PID_NAMESPACE)
        return 0;
    return (uint32_t)space.st_ino;
}
