#include "heap.h"

#include <malloc.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

static size_t allocations;

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)

/* The sanitizer owns malloc, and calls this hook. gcc ships no header for either function. */
void __sanitizer_malloc_hook(const volatile void *memory, size_t size);
size_t __sanitizer_get_current_allocated_bytes(void);

void __sanitizer_malloc_hook(const volatile void *memory __attribute__((unused)),
                             size_t size __attribute__((unused)))
{
    allocations++;
}

size_t heap_bytes(void)
{
    return __sanitizer_get_current_allocated_bytes();
}

#else

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);

void *malloc(size_t size)
{
    allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    allocations++;
    return __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    allocations++;
    return __libc_realloc(ptr, size);
}

size_t heap_bytes(void)
{
    const struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

#endif

size_t heap_allocations(void)
{
    return allocations;
}
