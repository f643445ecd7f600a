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
