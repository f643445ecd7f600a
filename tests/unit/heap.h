/* Watches the whole process's heap, the C library's own use of it included. */
#pragma once

#include <stddef.h>

size_t heap_allocations(void);
size_t heap_bytes(void);
