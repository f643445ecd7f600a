/* Every number by which waits are judged, with its reason. A fault that is read from the kernel, in
 * faults/, has the few numbers of its own in its file. */
#pragma once

/* Shares of a whole. A part under the first is not worth a name. A part of the second size makes
 * the whole half as long again, which a user notices and a sample can tell from noise. */
#define SMALL_SHARE 0.1
#define FAIR_SHARE (1.0 / 3)

/* A loss counts from a tenth of one thread's time, if it is also a fifth of the time for which the
 * program works. Below that, quicker storage would not make it noticeably quicker. */
#define LEAST_LOST_THREADS 0.1
#define LEAST_LOST_SHARE 0.2
/* Its own requests hold a program back only if it waits for them about half of the time. With less
 * it has time to spare, and the storage keeps up. */
#define HELD_THREADS 0.4
/* A shorter loss is a hiccup. The limit lies just under 2 s, since intervals are never exact. */
#define LEAST_EPISODE_S 1.9
#define LEAST_HARM_S (LEAST_LOST_THREADS * LEAST_EPISODE_S)
/* Bursts that are further apart are separate episodes. */
#define EPISODE_PAUSE_S 10.0

/* Like loads on a sound device differ by up to this factor, as its caches and housekeeping vary. */
#define SLOWER_FACTOR 3.0
/* Sizes, rates and times that differ by more than this are of different work. */
#define UNLIKE_FACTOR 4.0
/* A mean of n random times is off by about 1/sqrt(n) of itself. So many times that is allowed. */
#define NOISE_ALLOWANCE 2.5
/* Up to this mean depth, requests come one at a time; a journal's commit overlaps a little. */
#define SERIAL_DEPTH 1.5
/* From this size on, a request's time may be the transfer's and not the device's overhead. */
#define LARGE_KIB 64.0
/* No sound device needs so long for a small request: a hard disk's worst seek and turn take 25. */
#define SLOW_ALONE_MS 40.0
/* Seeks and queues spread a sound device's times up to ten times its median. A tail lies beyond
 * that, and holds few of the requests. */
#define TAIL_FACTOR 15.0
#define TAIL_REQUEST_SHARE 0.15
/* Sequential and scattered requests have different costs. Loads whose shares of sequential ones
 * differ by more points than this are not compared. */
#define UNLIKE_PATTERN_PCT 40.0
/* Completions closer together than this are one batch of the CPU's, and say nothing of a device. */
#define SHORTEST_SERVICE_MS 0.15
/* A thread serves a loop or mapper device. While tasks wait so much for a CPU, that thread can miss
 * a few time slices, which is no fault of the storage. */
#define CROWDED_CPU_PCT 35.0
#define TIME_SLICES_MS 20.0

/* A device's model forgets over this time. What has been slow for the second has become usual, and
 * that is also how much of the past is read before a period. */
#define MODEL_MEMORY_S 600.0
#define LOOKS_BACK_S 3600
