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

# These take a second or two. Work that grows with the square of the devices would take many minutes.
@test "50,000 devices, stalled and stacked, are reported and drawn as a tree" {
    awk 'BEGIN { print "time,interval_s,device,type,parents,state,id"
        for (t = 0; t < 3; t++) {
            for (i = 0; i < 25000; i++)
                printf "%d,1,disk%dx,disk,,stalled,w%d\n%d,1,dm-%d,dm,disk%dx,stalled,u%d\n", 1767322800 + t, i, i, 1767322800 + t, i, i, i
            printf "%d,1,total,total,,ok,\n", 1767322800 + t
        } }' >wide.csv
    timeout -s KILL 30 "$DMON" report wide.csv --all --json >out
    is '(.devices | length) == 50001 and all(.findings[]; .device | startswith("disk"))' out
    timeout -s KILL 30 "$DMON" replay wide.csv --tree -B >out
    [ "$(grep -c dm- out)" = 75000 ]
}

@test "--trace --top keeps up with 50,000 devices" {
    known_disk 64
    tune overhead_us=20000
    for _ in {1..10}; do start dd if="$DEVICE" of=/dev/null bs=4k iflag=direct status=none; done
    mkdir -p root/proc
    seq 50000 | awk '{ print 250, $1, "disk" $1 "x 8 1 9 4 7 4 8 5 0 9 9 0 0 0 0 1 4" }' >root/proc/diskstats
    grep " $NAME " /proc/diskstats >>root/proc/diskstats
    timeout -s KILL 30 "$DMON" --sysroot root --trace --top --quiet -n 2 --log log.csv
    [ "$(grep -c ',total,' log.csv)" = 2 ]
}
