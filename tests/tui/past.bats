#!/usr/bin/env bats
# The screen that remembers: --input, and a replay's time before --from.
load ../rig/rig
bats_require_minimum_version 1.5.0
load ../rig/logs
load ../rig/screen
export LC_ALL=C.UTF-8 TZ=UTC

READING='ops_s=100 reads_s=100 read_kib_s=2048 read_ms=5 op_ms=5 busy_pct=50 queue=1'
clock() { date -d "@$1" +%T; }

# Three hours up to ten seconds ago, with a stall two hours ago and another in the last minute.
past() {
    fake_disks 1
    BEGUN=$(($(date +%s) - 10810))
    mkdir night
    STEP=10 BEGIN=$BEGUN make_log 1080 "disk1x $READING" 'disk1x@360-363 state=stalled queue=7 ops_s=0' \
        'disk1x@1074-1076 state=stalled queue=9 ops_s=0' 'disk1x@1079-1079 read_kib_s=51200' 'disk1x@900-900 read_kib_s=92160' \
        'disk1x@100-100 read_kib_s=204800' |
        awk -F, 'NR == 1 { header = $0; next }
            substr($1, 1, 13) != hour { hour = substr($1, 1, 13); stamp = substr($1, 1, 23); gsub(/[-:]/, "", stamp)
                file = "night/disks-" stamp "Z.csv"; print header >file }
            { print >file }'
    gzip night/*
}

@test "it opens with the recording in its graphs and its findings in Events, and comes back from there" {
    past
    WIDTH=140 open "$DMON" --sysroot root --input night -I 1h
    shows 'peak 50M/s'
    keys z && shows "hour's peak 90M/s"
    keys z && shows "day's peak 200M/s"
    keys z 7 && shows "$(clock $((BEGUN + 10760))) +stall +disk1x"
    keys Enter && shows "paused at $(clock $((BEGUN + 10760)))"
    shows '^ +9 .*disk1x +stalled'
    keys Left && shows "paused at $(clock $((BEGUN + 10750)))"
    keys Space && hides 'paused at'
    quit
}

@test "g and the arrows reach what the history lacks" {
    past
    open "$DMON" --sysroot root --input night -I 1h
    shows ▲
    keys g && enter "$(clock $((BEGUN + 3620)))"
    shows "paused at $(clock $((BEGUN + 3620)))"
    shows '^ +7 .*disk1x'
    keys -N 61 Right && shows "paused at $(clock $((BEGUN + 4230)))"
    keys 7 && shows "$(clock $((BEGUN + 3630))) +stall"
    keys g && enter 'yesterday 00:00'
    shows 'no sample of that time; this is the nearest'
    keys g && enter now
    hides 'paused at'
}

@test "an input that is missing or hangs delays neither the screen nor q" {
    fake_disks 1
    open "$DMON" --sysroot root --input nowhere
    shows 'No past from nowhere: .*No such file'
    quit
    mkfifo hanging
    enter "clear; $DMON --sysroot root --input hanging -I 50ms; echo status \$?"
    shows disk1x
    keys g && enter yesterday
    shows 'the recording has not answered yet'
    quit
    run -2 "$DMON" --input nowhere --json
    has "$output" 'gives the screen its past'
}

@test "a replay that starts at --from has the time before it, in a log and in a recording" {
    make_segment night 1767322800 100 "sda $READING" 'sda@55-55 read_kib_s=51200'
    zcat night/disks-* >log.csv
    WIDTH=140 open "$DMON" replay night --from 03:01 -I 1h
    for next in log.csv ''; do
        shows '03:01:00 +play'
        shows 'peak 50M/s'
        keys Left && shows '03:00:59 +paused'
        quit
        [ -z "$next" ] || enter "clear; $DMON replay $next --from 03:01 -I 1h; echo status \$?"
    done
}
