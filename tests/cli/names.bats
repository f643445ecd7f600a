#!/usr/bin/env bats
# Names are told apart, and a selection of none is no all-clear.
load ../rig/rig
load ../rig/logs
bats_require_minimum_version 1.5.0

@test "programs whose names are not ASCII keep them, in any locale" {
    for name in 备份 索引 büro; do
        ln -s "$(command -v dd)" "$name"
        start nice "./$name" if=/dev/zero of=/dev/null bs=64k status=none
    done
    start env LC_ALL=C "$DMON" --quiet --record rec -I 100ms
    for name in 备份 索引 büro; do
        eventually sh -c "'$DMON' replay rec --view procs --csv 2>/dev/null | grep -q ,$name,"
    done
}

@test "a filter that matches no device is an error in a report, and a warning where rows are printed" {
    make_log 5 'sda state=stalled queue=3' 'loop0 type=loop' >log.csv
    for form in '' --json --html=page.html; do
        run -2 "$DMON" report log.csv -f postgres $form
        has "$output" "^dmon: no device matches the filter 'postgres'"
        [ "${#lines[@]}" = 1 ]
    done
    [ ! -e page.html ]
    run -2 "$DMON" report log.csv -p loop0
    has "$output" 'no physical disk among those named'
    run -0 "$DMON" replay log.csv -f postgres --view events
    has "$output" 'no device matches'
    run -0 "$DMON" -b -I 10ms -f no-such-disk
    has "$output" 'no device matches'
}
