#!/usr/bin/env bats
# What people paste: iostat, sar, sadf, gstat, and dmon's own tables.
# shellcheck disable=SC2154 # run sets stderr
load ../rig/rig
load ../rig/logs
bats_require_minimum_version 1.5.0

PASTES=$FIXTURES/pastes

# rows FILE FILTER: true of its rows but `total`, as one array.
rows() {
    run -0 --separate-stderr "$DMON" replay "$1" --json
    is -s "map(select(.device != \"total\")) | $2"
}

why() { run -0 --separate-stderr "$DMON" why --json --input "$@"; }

@test "in a mail: the block since boot is marked and makes no finding, and a hung disk has no latency" {
    rows "$PASTES/iostat-in-a-mail.txt" 'map([.device, .state, .interval_s, .time]) == [["sda", "since_boot", null, null],
        ["sdb", "since_boot", null, null], ["sda", "ok", 5, null], ["sdb", "stalled", 5, null], ["sda", "ok", 5, null],
        ["sdb", "stalled", 5, null]] and .[3].op_ms == null and .[4].write_ms == null and .[4].read_size_kib == 8'
    why "$PASTES/iostat-in-a-mail.txt"
    is '(.causes | map([.kind, .device])) == [["stall", "sdb"]] and (.unseen | any(test("sudo dmon why")))'
    is '.verdict | test("Ruled out|19[0-9][0-9]|2[0-9]{3}-") | not'
    run -0 "$DMON" report "$PASTES/iostat-in-a-mail.txt" --html page.html
    lacks "$(sed '/<script>/,$d' page.html)" '2[0-9]{3}-[01][0-9]-'
}

@test "only an average since boot, or no latency, gives no cause and says what to run" {
    why <(head -n 13 "$PASTES/iostat-in-a-mail.txt")
    is '.causes == [] and (.verdict | test("average since boot.*iostat -xty"))'
    why "$PASTES/iostat-plain.txt"
    is '.causes == [] and (.verdict | test("no latency"))'
    rows "$PASTES/iostat-plain.txt" 'map([.device, .ops_s, .read_kib_s, .interval_s, .op_ms]) == [["vg0-a-rather-long-name", 40, 320, 10, null]]'
}

@test "sectors and decimal commas; lines that do not fit are skipped and counted, never shifted" {
    rows "$PASTES/iostat-sectors-commas.txt" 'map([.device, .type, .read_kib_s, .write_kib_s, .op_ms, .read_ms]) ==
        [["cciss/c0d0", "disk", 400, 240.5, 5, null], ["cciss/c0d0p1", "part", 400, 240.5, 5, null]]'
    has "$stderr" ':4: skipped 2 lines'
    is -s 'last | .device == "total" and .ops_s == 80'
}

@test "a table that was saved with its colours gives the plain one's figures" {
    local file
    for file in gstat.txt sar-over-midnight.txt iostat-human.txt; do
        sed -E 's/ +[^ ]+/\x1b[34;1m&\x1b[0m/g' "$PASTES/$file" >coloured.txt
        run -0 --separate-stderr "$DMON" replay coloured.txt --json
        [ "$output" = "$("$DMON" replay "$PASTES/$file" --json)" ]
    done
}

@test "a block in several tables, with units and the name last" {
    rows "$PASTES/iostat-human.txt" 'map([.time, .read_kib_s, .write_kib_s, .flushes_s, .busy_pct]) ==
        [["2023-03-14T10:00:05.000+01:00", 1536, 40, 5, 12], ["2023-03-14T10:00:10.000+01:00", 800, null, null, null]]'
}

@test "iostat's JSON, unclosed and with decimal commas" {
    rows "$PASTES/iostat-unclosed.json" 'map([.device, .state, .reads_s]) == [["sda", "since_boot", 1], ["sda", "ok", 12.5], ["sdb", "ok", 1]]'
}

@test "sar: its other tables and its averages are left out, and midnight passes" {
    rows "$PASTES/sar-over-midnight.txt" 'map([.time[:19], .interval_s, .read_kib_s, .reads_s]) ==
        [["2023-03-14T23:50:01", 600, 50, null], ["2023-03-15T00:00:01", 600, 0, null]]'
    why "$PASTES/sar-over-midnight.txt"
    is '.causes | map([.kind, .device]) == [["slowdown", "dev8-0"]]'
    rows <(sed -n '6p;9p' "$PASTES/sar-over-midnight.txt") 'map(.ops_s) == [12]'
    rows "$PASTES/sadf.txt" 'map([.time[:19], .interval_s, .ops_s, .op_ms]) == [["2023-03-14T10:10:01", 600, 20, 5]]'
}

@test "a date that could be two is not guessed" {
    sed 's|03/14/2023|03/04/2023|' "$PASTES/sar-over-midnight.txt" >sar.txt
    rows sar.txt 'map(.time) == ["23:50:01", "00:00:01"]'
    has "$stderr" 'date-order'
    is -s '.[0].time[:10] == "2023-04-03"' <("$DMON" replay sar.txt --json --date-order dmy)
}

@test "gstat: a slow disk among its like is a guess, and a disk counts once" {
    why "$PASTES/gstat.txt"
    is '.causes[0] | .kind == "slow_member" and .device == "da2" and (.text | test("a guess"))'
    is -s 'last | .reads_s == 389 and .interval_s == 1.002' <("$DMON" replay "$PASTES/gstat.txt" --json)
}

@test "dmon reads back all that it prints for disks" {
    make_log 3 'sda ops_s=150 reads_s=100 read_kib_s=2048 read_ms=2.5 writes_s=50 write_kib_s=1024 write_ms=4 busy_pct=40 label=/my~data' >log.csv
    for form in -x -B -C --json '-x -m' '-x -t --human' '-B -d -o -s' '-B -t'; do
        # shellcheck disable=SC2086 # a list of options
        "$DMON" replay log.csv $form >printed
        rows printed 'length == 3 and all([.device, .reads_s, .read_kib_s, .read_ms, .write_kib_s, .busy_pct] == ["sda", 100, 2048, 2.5, 1024, 40])'
    done
}

@test "sysstat's binary file gets the command that converts it" {
    printf '\x96\xd5\x75\x21\x0c\x06\x01\x00' >sa14
    refused 'sadf -d sa14' report sa14
}

@test "the screen steps through a paste that has no clock" {
    terminal 80 24
    enter "$DMON replay $PASTES/iostat-in-a-mail.txt -I 1h"
    shows 'sda'
    keys Space Right && shows '\+00:00:05'
    shows 'sdb stalled'
    keys Left && shows '\+00:00:00'
    keys q
}
