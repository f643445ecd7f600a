/* The buckets of a latency histogram. The tracing programs include this too, so it needs no
 * library.
 *
 * Each power of two is cut into 16 equal buckets. A bucket is thus at most 1/16 as wide as its
 * lower edge, and its middle is within 1/32 (3.1%) of any time in it. The unit is 16 ns; the last
 * bucket takes everything from 9 minutes up. */
#pragma once

enum { BUCKET_UNIT_BITS = 4, BUCKET_SUB_BITS = 4, BUCKET_SUBS = 16, BUCKETS = 512 };

static inline unsigned int bucket_of(unsigned long long ns)
{
    const unsigned long long units = ns >> BUCKET_UNIT_BITS;
    unsigned int shift = 0;
    for (unsigned int step = 32; step > 0; step /= 2)
        if (units >> (shift + step) >= BUCKET_SUBS)
            shift += step;
    const unsigned long long bucket = (unsigned long long)shift * BUCKET_SUBS + (units >> shift);
    return bucket < BUCKETS ? (unsigned int)bucket : BUCKETS - 1;
}

static inline unsigned long long bucket_floor_ns(unsigned int bucket)
{
    const unsigned int shift = bucket < BUCKET_SUBS ? 0 : (bucket >> BUCKET_SUB_BITS) - 1;
    return (unsigned long long)(bucket - shift * BUCKET_SUBS) << shift << BUCKET_UNIT_BITS;
}
