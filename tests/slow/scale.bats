#!/usr/bin/env bats
# Large files. Speed is for the benchmarks; here, memory must stay flat.
load ../rig/rig
load ../rig/logs
bats_require_minimum_version 1.5.0

# The most memory, in KiB, that dmon takes with these arguments.
peak_kib() { command time -f %M -o peak "$DMON" "$@" >out && cat peak; }

is_flat() {
    echo "$1 KiB, then $2 KiB"
    (($2 < $1 + 1024 && $2 < 32 * 1024))
}

@test "ten times the log takes report and replay no more memory" {
    "$ROOT/tests/bench/make-log" 10 >small.csv
    "$ROOT/tests/bench/make-log" 100 >large.csv
    is_flat "$(peak_kib report small.csv --html page.html)" "$(peak_kib report large.csv --html page.html --json)"
    is ".samples == $(grep -c ',total,' large.csv) and .findings == []" out
    is_flat "$(peak_kib replay small.csv --csv)" "$(peak_kib replay large.csv --csv)"
    cmp out large.csv
}

@test "endless findings, notes and processes take bounded memory" {
    trouble() {
        echo time,interval_s,device,state,top,note
        awk -v n="$1" 'BEGIN { for (i = 0; i < n; i++) printf "%d,1,sda,%s,job[%d] r=1 w=1,\n%d,1,total,ok,,mark: %d\n",
            1767322800 + i, i % 2 ? "stalled" : "ok", i, 1767322800 + i, i }'
    }
    is_flat "$(trouble 30000 | peak_kib report -)" "$(trouble 300000 | peak_kib report -)"
    file_has out 'and 140000 more'
}

@test "the screen reaches the far end of a large log" {
    "$ROOT/tests/bench/make-log" 100 >large.csv
    terminal 80 24
    enter "$DMON replay large.csv"
    shows nvme0n1
    keys g && enter 14:00:07
    shows '14:00:07  paused'
    keys Left
    shows '14:00:06  paused'
}
