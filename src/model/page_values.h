/* Each page of each file has a 64-bit value: its file's hash, and so much more for each page before
 * it. Those under a threshold are the sampled ones. Steps of the golden ratio spread evenly, so any
 * stretch of a file has very nearly its share of them, which a plain hash would give only on
 * average. The tracing programs include this too, so it needs no library. */
#pragma once

#define GOLDEN_STEP 0x9e3779b97f4a7c15ULL
