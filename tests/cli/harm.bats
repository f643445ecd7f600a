#!/usr/bin/env bats
# What dmon must never do to other programs and their files. No test here gets a second try.
load ../rig/rig
load ../rig/logs
bats_require_minimum_version 1.5.0

leased_file() {
    private_disk 300M
    filesystem "$1"
    cold_file "$MNT/file" 1
    start "$WORKLOAD" lease "$MNT/file"
    eventually grep -q "LEASE .* $PID " /proc/locks
}

@test "no look at a file breaks its lease" {
    for type in ext4 btrfs; do
        leased_file $type
        run -0 --separate-stderr "$DMON" files --json --evict "$MNT"
        is '.size_bytes == 1048576 and .cached_bytes == null'
        has "${stderr-}" 'holds a lease'
        refused 'holds a lease' probe latency "$MNT/file"
        grep -q "LEASE  *ACTIVE .* $PID " /proc/locks
    done
}

@test "the screen's lists of files break no lease, also of a mapped file" {
    leased_file ext4
    terminal 120 30
    enter "$DMON --view procs -f workload -I 100ms $NAME"
    shows " $PID "
    keys Enter && shows 'map .*/file'
    keys 2 && shows "Cached .*Held by" && shows "\\[[0-9]+\\] +/"
    grep -q "LEASE  *ACTIVE .* $PID " /proc/locks
}

@test "two outputs that are one file are refused, however they are spelled" {
    ln -s . here
    ln -s new.csv dangling
    local each
    for each in ./new.csv here/new.csv "$WORK/new.csv" dangling; do
        run -2 "$DMON" -n 1 -I 10ms --log new.csv --prometheus "$each"
        has "$output" 'the same file'
        run -125 "$DMON" run --log new.csv --output "$each" true
        run -2 "$DMON" probe latency . --log new.csv --prometheus "$each"
    done
    run -2 "$DMON" -n 1 --log new.csv --log-size 1k --prometheus new.csv.1
    [ ! -e new.csv ]
    cp "$LOG" log.csv.1
    run -2 "$DMON" replay log.csv.1 --quiet --log log.csv --log-size 1k
    run -2 sh -c "'$DMON' replay log.csv.1 --csv >>log.csv.1"
    run -2 sh -c "'$DMON' -b --log log.csv.1 >>log.csv.1"
    cmp log.csv.1 "$LOG"
}

@test "no output replaces a log, a capture or a probe's CSV" {
    cp "$LOG" "$FIXTURES/probe-format-1.csv" "$FIXTURES/cases/plain.txt" .
    gzip <"$LOG" >log.gz
    cksum ./* >.before
    local each
    for each in *; do
        refused 'will not replace' -n 1 -I 10ms --prometheus "$each"
        refused 'will not replace' replay "$LOG" --quiet --prometheus "$each"
        refused 'will not replace' report "$LOG" --html "$each"
        run -125 "$DMON" run --output "$each" true
    done
    cksum ./* | diff .before -
}

@test "nor one that another dmon has just begun" {
    start "$DMON" --quiet --log log.csv -I 1h
    eventually sh -c '[ -e log.csv ] && ! flock -n log.csv true'
    refused 'it is locked' -n 1 -I 10ms --prometheus log.csv
}
