#!/usr/bin/env bats
load ../rig/rig

@test "after kill -9 at 200 random moments every whole sample stays, and the log reopens" {
    RANDOM=1
    "$DMON" --log log.csv -n 1 -I 1ms
    for round in $(seq 200); do
        cp log.csv before.csv
        "$DMON" --quiet --log log.csv -I 1ms 2>>err 3>&- &
        sleep "0.0$((RANDOM % 6))$((RANDOM % 10))"
        # Every other time the writer dies too.
        writer=$( ((round % 2)) || pgrep -P $! -x dmon-log || true)
        # shellcheck disable=SC2086
        kill -9 $! $writer
        wait $! 2>/dev/null || true
        flock log.csv true
        cmp -n "$(head -n "$(wc -l <before.csv)" before.csv | wc -c)" before.csv log.csv
    done
    lacks "$(grep -v torn err || true)" .
    "$DMON" --log log.csv -n 1 -I 1ms
    "$DMON" replay log.csv --csv | cmp - log.csv
    [ "$(grep -c ',total,' log.csv)" -gt 200 ]
}

@test "after kill -9 at 150 random moments a recording has whole samples, and none is lost" {
    RANDOM=1
    for round in $(seq 150); do
        # Small segments, so that compression is always going on; from half way, deletion too.
        "$DMON" --quiet --record rec --all -I 1ms --keep "$( ((round > 75)) && echo 400k || echo 1G)" 2>>err 3>&- &
        sleep "0.$((RANDOM % 2))$((RANDOM % 10))$((RANDOM % 10))"
        writer=$(pgrep -P $! -x dmon-record || true)
        upkeep=$([ -z "$writer" ] || pgrep -P "$writer" || true)
        # In turn dmon alone, with its writer, and with the upkeep too.
        victims=("" "$writer" "$writer $upkeep")
        # shellcheck disable=SC2086
        kill -9 $! ${victims[round % 3]} 2>/dev/null || true
        wait $! 2>/dev/null || true
        for pid in $writer $upkeep; do eventually is_gone "$pid"; done
        ls rec/disks-* &>/dev/null || continue
        "$DMON" replay rec --columns time,device --csv >after.csv 2>>err || grep -q 'no sample yet' err
        [ ! -s before.csv ] || ((round > 75)) || cmp -n "$(wc -c <before.csv)" before.csv after.csv
        awk -F, 'NR > 1 { rows++ } $2 == "total" { if (size && rows != size) exit 1; size = rows; rows = 0 } END { exit rows }' after.csv
        mv after.csv before.csv
    done
    lacks "$(grep ^dmon err | grep -v 'no sample yet' || true)" .
    "$DMON" --quiet --record rec -n 1 -I 1ms --keep 400k
    eventually sh -c '! ls -A rec | grep -v "csv.gz$\|^.dmon-recording$\|^.dmon-keep$"'
    gzip -t rec/*
    [ "$(du -sk rec | cut -f1)" -le 400 ]
}
