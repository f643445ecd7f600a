#!/usr/bin/env bats
# A recording keeps its past, whatever the clock, the options and the room do.
load ../rig/rig
load ../rig/logs
bats_require_minimum_version 1.5.0

# past FOLDER DAYS: a closed segment for each of so many days, as release 2.0 leaves them.
past() {
    local now day at stamp
    now=$(date +%s)
    mkdir -p "$1"
    echo 'dmon recording, format 1' >"$1/.dmon-recording"
    for ((day = 1; day <= $2; day++)); do
        at=$((now - day * 86400 + 43200))
        TZ=UTC printf -v stamp '%(%Y%m%dT%H%M%S)T' "$at"
        gzip <<<time,interval_s,device >"$1/disks-$stamp.000Z.csv.gz"
    done
    printf '%s\n' "$1"/disks-* >before
}
days_left() { printf '%s\n' "${1:-rec}"/disks-* | grep -cFxf before || true; }
is_tidy() { [ -z "$(find "$1" -name '*.open.csv')" ] && ! pgrep -f -- "--record $1" >/dev/null; }
has_samples() { [ "$("$DMON" replay "$1" --view cache --csv 2>/dev/null | grep -c ,total,)" -ge "$2" ]; }
record() {
    "$DMON" --quiet --record "$WORK/rec" -n 2 -I 10ms "$@" 2>err
    eventually is_tidy "$WORK/rec"
}

# Makes shift.so, which adds the days in the file `shift` to the wall clock.
shiftable_clock() {
    cc -shared -fPIC -D_GNU_SOURCE -o shift.so -x c - -ldl <<C
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
int clock_gettime(clockid_t clock, struct timespec *now)
{
    int (*real)(clockid_t, struct timespec *) = dlsym(RTLD_NEXT, "clock_gettime");
    char days[16] = "";
    const int failed = real(clock, now);
    if (clock == CLOCK_REALTIME && readlink("$WORK/shift", days, sizeof days - 1) > 0)
        now->tv_sec += atol(days) * 86400;
    return failed;
}
C
    SHIFTED=(env LD_PRELOAD="$WORK/shift.so" ASAN_OPTIONS=verify_asan_link_order=0 "$DMON")
}
has_new_segments() { [ "$(find rec -name 'disks-*.gz' | grep -cvFxf before)" -ge "$1" ]; }

@test "a clock that steps ahead and back while it records costs no sample, old or new" {
    past rec 20
    shiftable_clock
    start "${SHIFTED[@]}" --quiet --record "$WORK/rec" --keep 30d -I 20ms
    eventually sh -c 'grep -q ,total, rec/disks-*.open.csv'
    closed=0
    for days in 60 0 -60 0; do
        ln -sfn -- "$days" shift
        eventually has_new_segments $((++closed))
    done
    kill "$PID" && wait "$PID"
    eventually is_tidy "$WORK/rec"
    [ "$(days_left)" = 20 ]
    has_new_segments 5
}

@test "a start with a wrong clock costs none of the past, then or later" {
    past rec 20
    shiftable_clock
    for days in 60 -9000 0; do
        ln -sfn -- "$days" shift
        "${SHIFTED[@]}" --quiet --record "$WORK/rec" --keep 30d -n 2 -I 10ms
        eventually is_tidy "$WORK/rec"
        [ "$(days_left)" = 20 ]
    done
}

@test "a folder remembers its limit, and one of release 2.0 has none until it is given one" {
    past rec 80
    record
    file_has err 'has no limit'
    [ "$(days_left)" = 80 ]
    record --keep 90d
    record
    [ ! -s err ]
    [ "$(days_left) $(cat rec/.dmon-keep)" = '80 90d' ]
    record --keep 40d
    [ "$(days_left)" = 40 ]
    rm -r rec
    record
    [ "$(cat rec/.dmon-keep)" = 30d,2G ]
}

@test "only the limits that the last --keep names apply" {
    past rec 40
    truncate -s 100M rec/disks-*
    record --keep 30d,2G --keep 90d
    record --keep all
    record --keep 10G
    [ "$(days_left)" = 40 ]
    record --keep 1G
    [ "$(days_left)" = 10 ]
}

@test "when room is short new samples take the place of the oldest, and no more of the past goes" {
    mount_new -t tmpfs -o size=32m none
    ln -s "$MNT/rec" rec
    past "$MNT/rec" 20
    for file in rec/disks-*; do head -c 300k /dev/zero >>"$file"; done
    head -c $(($(stat -f -c '%a * %S' "$MNT") - 1000000)) /dev/zero >"$MNT/other"
    start "$DMON" --quiet --record "$MNT/rec" -I 5ms --all 2>err
    recorder=$PID
    eventually grep -q 'room is short' err
    eventually sh -c "zcat -f rec/events-* 2>/dev/null | grep ',room,.*take the place of the oldest'"
    eventually sh -c "[ ! -e $(sed -n 2p before) ]"
    [ $(($(stat -f -c '%a * %S' "$MNT"))) -gt 500000 ]
    lacks "$(cat err)" 'No space'
    # Another program takes whatever is free, again and again.
    start sh -c "while :; do cat /dev/zero >>$MNT/other 2>/dev/null; sleep 0.01; done"
    eventually grep -q 'No space left' err
    kill "$recorder"
    wait "$recorder" || true
    [ "$(days_left "$MNT/rec")" -ge 14 ]
}

# bats test_tags=long
@test "a power cut leaves the recording and the log with what was written seconds before" {
    private_disk 64M
    filesystem ext4
    image=$(cat "/sys/block/$NAME/loop/backing_file")
    start "$DMON" --quiet --record "$MNT/rec" --log "$MNT/log.csv" -I 500ms "$NAME"
    # The kernel would leave them in memory for half a minute.
    for samples in 8 16; do eventually has_samples "$MNT/rec" "$samples"; done
    eventually has_samples "$MNT/rec" 22
    cp --sparse=always "$image" cut.img
    mount_new -o loop cut.img
    has_samples "$MNT/rec" 6
    has_samples "$MNT/log.csv" 6
}
