/* What loading any of dmon's BPF objects takes. */
#pragma once

#include "util/base.h"

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"

/* NULL on failure, with errno. */
struct bpf_object *object_open(const void *code, size_t size);
/* For trace_settings. */
uint32_t object_pid_namespace(void);
