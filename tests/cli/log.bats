#!/usr/bin/env bats
# Writing the log, and the faults of its disk.
load ../rig/rig

samples() { grep -c ',total,total,\|,total,,,total,' "$1"; }
has_samples() { [ "$(samples "$1")" -ge "$2" ]; }
worker_of() { pgrep -P "$1" -x "$2"; }

@test "the header begins with that of format 1, and a second run appends" {
    "$DMON" --log log.csv -n 2 -I 10ms >out
    "$DMON" --log log.csv -n 3 -I 10ms >>out
    [ ! -s out ]
    added=sequential_pct,metadata_pct,mount,space_used_pct,space_free_kib,inodes_used_pct,pool_metadata_pct,errors
    added+=,error_name,health,health_detail,rebuild_pct,temperature_c,wear_pct,block_cache_hit_pct,block_cache_hits
    added+=,block_cache_misses,block_cache_dirty_kib,other_calls_s,other_call_ms,retransmits_s,stale,cpu_pressure_pct
    added+=,filesystem,filesystem_id,suspected_errors
    [ "$(head -n 1 log.csv)" = "$(head -n 1 "$FIXTURES/log-format-1.csv"),$added" ]
    [ "$(grep -c '^time,' log.csv)" = 1 ]
    [ "$(samples log.csv)" = 5 ]
    "$DMON" replay log.csv --csv | cmp - log.csv
    has "$(stat -c %A log.csv)" '^-rw-.-----$'
}

@test "the log holds what --csv prints" {
    "$DMON" --csv --log log.csv -n 3 -I 10ms >out
    cmp out log.csv
}

@test "a foreign file is refused and left untouched" {
    for contents in 'name,age\nAda,36' 'no newline' 'time,device\n'; do
        printf '%b' "$contents" >other.csv
        run "$DMON" --quiet --log other.csv -n 1 -I 10ms
        [ "$status" = 1 ]
        has "$output" 'not a dmon log'
        printf '%b' "$contents" | cmp - other.csv
    done
    run "$DMON" --quiet --log /dev/null -n 1
    [ "$status" = 1 ]
    has "$output" 'not a regular file'
}

@test "a second writer exits 1" {
    start_logging
    run "$DMON" --quiet --log log.csv -n 1
    [ "$status" = 1 ]
    has "$output" 'another dmon is writing it'
}

@test "a torn last line is cut off, with a word" {
    "$DMON" --log log.csv -n 1 -I 10ms
    printf '2026-01-02T03:04:05.000+00:00,1.0,torn' >>log.csv
    run "$DMON" --log log.csv -n 1 -I 10ms
    [ "$status" = 0 ]
    has "$output" 'torn, and has been cut off'
    lacks "$(cat log.csv)" torn
    [ "$(samples log.csv)" = 2 ]
}

@test "it appends under another release's header" {
    echo time,device,interval_s,later,type >log.csv
    "$DMON" --log log.csv -n 1 -I 10ms -f '^$'
    has "$(tail -n 1 log.csv)" '^[-0-9T:.+]+,total,[0-9]\.[0-9]{6},,total$'
}

@test "--log-size moves the log to FILE.1" {
    "$DMON" --log log.csv --log-size 4k -n 60 -I 2ms -f '^$'
    for file in log.csv log.csv.1; do
        [ "$(stat -c %s $file)" -le 4096 ]
        "$DMON" replay $file --csv | cmp - $file
    done
    [ "$(stat -c %s log.csv.1)" -gt 3500 ]
}

@test "after logrotate has moved or emptied the log, a new one begins" {
    start_logging
    mv log.csv old.csv
    eventually has_samples log.csv 1
    : >log.csv
    eventually has_samples log.csv 1
    stop_logging
    [ "$(grep -c '^time,' log.csv)" = 1 ]
    "$DMON" replay old.csv --csv | cmp - old.csv
}

@test "a killed writer is started again, and its samples are told as lost" {
    start_printing out -I 100ms -f '^$'
    writer=$(worker_of "$LOGGER" dmon-log)
    kill -STOP "$writer"
    eventually awk -v n=$(($(wc -l <out) + 4)) 'END { exit NR < n }' out
    kill -9 "$writer"
    eventually grep -q 'lost: [0-9]* sample' log.csv
}

@test "a full disk loses whole samples, and the log says how many once there is room" {
    mount_new -t tmpfs -o size=64k none
    head -c 56k /dev/zero >"$MNT/ballast"
    start "$DMON" --csv --log "$MNT/log.csv" -I 5ms >out 2>err
    eventually grep -q 'No space left' err
    rm "$MNT/ballast"
    eventually grep -q 'lost: ' "$MNT/log.csv"
    mount -o remount,size=64m "$MNT"
    eventually has_samples "$MNT/log.csv" $(($(samples "$MNT/log.csv") + 2))
    kill "$PID"
    wait "$PID"
    lost=$(grep -o 'lost: [0-9]*' "$MNT/log.csv" | awk '{ n += $2 } END { print n }')
    [ $(($(samples "$MNT/log.csv") + lost)) = "$(samples out)" ]
    "$DMON" replay "$MNT/log.csv" --csv | cmp - "$MNT/log.csv"
}

@test "a read-only disk is an error" {
    mount_new -t tmpfs -o ro none
    run "$DMON" --log "$MNT/log.csv" -n 1
    [ "$status" = 1 ]
    has "$output" 'Read-only file system'
}

@test "with the log's disk hung, sampling goes on, and the log later says what it lost" {
    known_disk 64
    filesystem ext4 sync
    start "$DMON" --csv --all --log "$MNT/log.csv" -I 1ms >out 2>err
    eventually has_samples "$MNT/log.csv" 1
    tune hang=1
    eventually grep -q 'the log is stalled' err
    before=$(stat -c %s out)
    eventually sh -c "[ \$(stat -c %s out) -gt $((before + 1500000)) ]"
    tune hang=0
    mount -o remount,async "$MNT"
    eventually grep -q 'lost: ' "$MNT/log.csv"
}

@test "a stdout that nobody reads does not stop the log" {
    mkfifo pipe
    exec 4<>pipe
    start "$DMON" --json --all --log log.csv -I 2ms >pipe
    eventually has_samples log.csv 200
    kill "$PID"
    eventually is_gone "$PID"
}

@test "a symlink that another user planted is not followed" {
    need_root
    mkdir -m 1777 shared
    mkdir private
    : >private/victim
    ln -s "$WORK/private/victim" shared/file
    ln -s "$WORK/private" shared/directory
    chown -h 65534 shared/file shared/directory
    for path in shared/file shared/directory/victim; do
        for command in "-n 1 -I 10ms --log $path" "-n 1 -I 10ms --prometheus $path" "run --output $path true" \
            "report $FIXTURES/cases/plain.txt --html $path"; do
            # shellcheck disable=SC2086
            run "$DMON" $command
            [ "$status" != 0 ]
            has "$output" 'symlink that another user made'
        done
    done
    [ ! -s private/victim ]
    ln -s private/victim own
    "$DMON" --log own -n 1 -I 10ms
    [ -s private/victim ]
}

@test "a whole last row that lacks only its newline is kept" {
    head -c -1 "$FIXTURES/log-format-1.csv" >log.csv
    run "$DMON" --log log.csv -n 1 -I 10ms
    [ "$status" = 0 ]
    lacks "$output" torn
    cmp -n "$(wc -c <"$FIXTURES/log-format-1.csv")" log.csv "$FIXTURES/log-format-1.csv"
    [ "$(samples log.csv)" = 5 ]
}
