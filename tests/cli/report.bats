#!/usr/bin/env bats
# dmon report, as text and JSON.
load ../rig/rig
load ../rig/logs
bats_require_minimum_version 1.5.0

night() {
    make_log 60 'sda label=/data reads_s=10 read_kib_s=40 read_ms=1 ops_s=10 kib_s=40 op_ms=1 busy_pct=10' \
        'sda@30-30 reads_s=410 read_kib_s=4000 read_ms=11 ops_s=410 kib_s=4000 op_ms=11 busy_pct=70' \
        'sdb queue=0' 'sdb@41-50 state=stalled queue=7' \
        'total host=db1 top=cp[7]~r=1~w=2;~a]~r=9~w=9[8]~r=0~w=1' 'total@20-20 note=mark:~backup' >log.csv
}

covers() { "$DMON" report log.csv --json "$@" | jq -r '"\(.samples) \(.end[:16])"'; }

@test "totals, means weighted by requests, and peaks with their times" {
    night
    run -0 "$DMON" report log.csv --json
    is '.devices | map(.device) == ["sda", "sdb", "total"]'
    is '.devices[0] | .reads == 1000 and .read_bytes == 6360 * 1024 and .read_ms == 5.1 and .busy_pct == 11'
    is '.devices[0] | .peak_kib_s == 4000 and .peak_op_ms_time == "2026-01-02T03:00:30.000+00:00"'
    is '.devices[1] | .stalled_s == 10 and .reads == null'
    is '.devices[2].processes | map([.name, .write_bytes / 1024]) == [["cp[7]", 120], ["a] r=9 w=9[8]", 60]]'
    is '.notes[0].text == "mark: backup" and .host == "db1" and .gaps == 0'
}

@test "the text begins with the findings" {
    night
    run -0 "$DMON" report log.csv
    [ "${lines[0]}" = Findings ]
    has "${lines[1]}" '03:00:40 to 03:00:50  stall$'
    has "$output" 'read +6.21 MB in 1000 requests of 5.1 ms on average'
    has "$output" 'peak latency +11 ms at 2026-01-02 03:00:30'
    has "$output" 'processes +cp\[7\] read 60 kB and wrote 120 kB'
    lacks "$output" '^.{80}'
}

@test "a capture's totals are its counters' growth" {
    run -0 "$DMON" report - --json <"$FIXTURES/cases/plain.txt"
    is '.devices[0] | [.reads, .read_bytes, .writes, .write_bytes, .flushes] == [200, 1600 * 512, 100, 25600 * 512, 10]'
}

@test "--from and --to take a time of day or a full time" {
    STEP=3600 make_log 48 sda >log.csv
    [ "$(covers --from 05:00 --to 07:00)" = '3 2026-01-02T07:00' ]
    [ "$(covers --from 23:00 --to 1am)" = '3 2026-01-03T01:00' ]
    [ "$(covers --from '2026-01-03 05:00' --to 06:00)" = '2 2026-01-03T06:00' ]
    [ "$(covers --to 2026-01-02T07:00+02:00)" = '2 2026-01-02T05:00' ]
    [ "$(covers --from 02:00)" = '26 2026-01-04T03:00' ]
}

@test "a time without an offset is what the clock showed, also after it changed" {
    STEP=3600 make_log 6 sda | sed '6,$s/+00:00/-01:00/' >log.csv
    [ "$(covers --from '2026-01-02 07:00' --to 08:00)" = '2 2026-01-02T08:00' ]
    [ "$(covers --to 2026-01-02T08:00Z)" = '4 2026-01-02T07:00' ]
}

@test "a wrong or empty window is explained" {
    night
    run -2 "$DMON" report log.csv --from teatime
    run -2 "$DMON" report log.csv --from '2026-01-03 00:00' --to '2026-01-02 00:00'
    run -0 "$DMON" report log.csv --from 2027-01-01
    has "$output" 'no sample lies between.*from 2026-01-02 03:00:01 to 2026-01-02 03:01:00'
    lacks "$output" 'No findings'
}

@test "a gap is counted, and adds nothing to the totals" {
    { make_log 10 'sda reads_s=1' && BEGIN=1767352800 make_log 10 'sda reads_s=1'; } >log.csv
    run -0 "$DMON" report log.csv --json
    is '.gaps == 1 and .devices[0].reads == 20'
    run -0 --separate-stderr "$DMON" report <(cut -d, -f1,3- log.csv) --json
    is '.gaps == 1 and .devices[0].reads == 19'
    has "${stderr-}" 'intervals are guessed'
}

@test "a heavy process is not crowded out by many light ones" {
    local i light=()
    for i in {2..100}; do light+=("total@$i-$i top=job${i}[$i]~r=10~w=0"); done
    run -0 "$DMON" report <(make_log 100 'total@1-1 top=heavy[1]~r=500~w=0' "${light[@]}") --json
    is '.devices[0].processes[0] | .name == "heavy[1]" and .read_bytes == 512000'
}

@test "escape sequences in a log do not reach the terminal" {
    local e=$'\e'
    make_log 3 "sd${e}a label=${e}[2J state=stalled top=${e}x[1]~r=1~w=1" "total host=$e note=mark:~$e" >log.csv
    run -0 "$DMON" report log.csv
    has "$output" '\\x1b\[2J'
    lacks "$output" "$e"
}

@test "--html replaces an older page, and never the log" {
    night
    head -c 1M /dev/zero >page.html
    "$DMON" report log.csv --html page.html
    has "$(tail -c 20 page.html)" '</html>$'
    run ! "$DMON" report log.csv --html log.csv
    file_has log.csv '^time,'
}

@test "a program's short runs add up, and outweigh a steady process" {
    local i runs=()
    for i in {2..100}; do runs+=("total@$i-$i top=job[$i]~r=10~w=0"); done
    run -0 "$DMON" report <(make_log 100 'total@1-1 top=steady[1]~r=500~w=0' "${runs[@]}") --json
    is '.devices[0].processes | map([.name, .read_bytes / 1024]) == [["job[several]", 990], ["steady[1]", 500]]'
}

@test "a device is its id: a name that passes on is two devices, and a renamed disk one" {
    { make_log 3 'dm-3 type=dm label=vg-orders id=LVM-a writes_s=1' 'dm-4 type=dm label=vg-one writes_s=2' \
        'sda id=wwn-x writes_s=10' 'sdb id=wwn-y writes_s=100' 'sdc id=shared writes_s=5' 'sdd id=shared writes_s=7' &&
        BEGIN=1767323100 make_log 3 'dm-3 type=dm label=vg-archive id=LVM-b writes_s=0' 'dm-4 type=dm label=vg-two writes_s=0' \
            'sda id=wwn-y writes_s=100' 'sdb id=wwn-x writes_s=10' 'sdb@2-2 id=' 'sdc id=shared writes_s=5' 'sdd id=shared writes_s=7'; } >log.csv
    run -0 "$DMON" report log.csv --json
    is '.devices[:-1] | map([.device, .label // .id, .writes, .earlier_names]) == [["dm-3", "vg-orders", 3, null], ["dm-4", "vg-one", 6, null],
        ["sdb", "wwn-x", 60, "sda"], ["sda", "wwn-y", 600, "sdb"], ["sdc", "shared", 30, null], ["sdd", "shared", 42, null],
        ["dm-3", "vg-archive", 0, null], ["dm-4", "vg-two", 0, null]]'
    has "$("$DMON" report log.csv wwn-x)" '^sdb .*\(earlier sda\)$'
    "$DMON" replay log.csv --quiet --prometheus m.prom
    file_has m.prom '^dmon_device_writes_total\{device="dm-3"\} 0$'
}

@test "across a change of the clock, every time has its offset" {
    { make_log 5 'sda state=stalled' | sed 's/+00:00/+02:00/' && BEGIN=1767319205 make_log 5 'sda state=stalled' | sed 's/+00:00/+01:00/'; } >log.csv
    run -0 "$DMON" report log.csv
    has "$output" '03:00:00 \+02:00 to 02:00:10 \+01:00  stall'
    has "$output" '03:00:00 \+02:00 to 2026-01-02 02:00:10 \+01:00: 10 samples$'
}

@test "a log's finding lists who was busy on its device meanwhile, in every form" {
    make_log 30 'sda top=early[1]~r=900~w=0' 'sda@11-20 state=stalled top=tar[7]~r=10~w=0;~cp[8]~r=0~w=30' \
        'sdb top=elsewhere[9]~r=900~w=0' 'total top=elsewhere[9]~r=900~w=0' >log.csv
    local busy='Busy meanwhile: cp\[8\] wrote 300 kB; tar\[7\] read 100 kB\.$'
    has "$("$DMON" report log.csv)" "$busy"
    is '.findings[0].programs | map(.pid) == [8, 7]' <("$DMON" report log.csv --json)
    "$DMON" report log.csv --html page.html
    file_has page.html "$busy"
}

@test "a long note is whole in every form" {
    local note
    note=mark:$(printf '%0900d' 7)
    make_log 2 "total@1-1 note=$note" >log.csv
    has "$("$DMON" report log.csv)" "$note$"
    is ".notes[0].text == \"$note\"" <("$DMON" report log.csv --json)
    "$DMON" report log.csv --html page.html
    file_has page.html "</time> $note"
}

@test "a path in a file selects every member of its filesystem, and the devices under them" {
    make_log 2 'sda queue=0' 'sda1 type=part parents=sda label=/data' 'sdb label=/data' 'sdc label=/' >log.csv
    run -0 "$DMON" report log.csv /data/ --json
    is '.devices | map(.device) == ["sda", "sda1", "sdb", "total"]'
}
