/* The kinds of cause. Each has a file in rules/. Both lists go from roots to symptoms, which is
 * the order in which they are tried. */
#pragma once

#include <stdint.h>

// clang-format off
#define EACH_TROUBLE(DO) \
    DO(throttled) DO(full) DO(blocked) DO(errors) DO(rebuilding) DO(degraded) DO(discards) \
    DO(stall) DO(swapping) DO(amplification) DO(thrashing) DO(slow_member) DO(flush_bound) \
    DO(tail) DO(slowdown) DO(writeback)

/* The last one fits every load. */
#define EACH_LIMIT(DO) \
    DO(contention) DO(metadata) DO(cache_misses) DO(saturated) DO(serial) DO(busy)
// clang-format on

#define KIND_NAME(name) KIND_##name,
enum kind { EACH_TROUBLE(KIND_NAME) EACH_LIMIT(KIND_NAME) KIND_not_storage, KINDS };

#define FIRST_LIMIT KIND_contention

/* For sets of kinds. */
#define KIND_BIT(kind) (UINT32_C(1) << (kind))
#define KIND(name) KIND_BIT(KIND_##name)
#define ANY_LIMIT (KIND_BIT(KINDS) - KIND_BIT(FIRST_LIMIT))
/* What follows from anything that makes requests slow. */
#define SLOWNESS (KIND(tail) | KIND(slowdown) | ANY_LIMIT)
