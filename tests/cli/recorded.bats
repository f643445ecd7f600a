#!/usr/bin/env bats
# replay and report on recordings: times, damage, and the released format.
load ../rig/rig
load ../rig/logs
bats_require_minimum_version 1.5.0

# Three nights, from 2026-01-02, each with ten minutes from 03:00 and from 04:00 UTC.
nights() {
    local day hour
    for day in 0 1 2; do
        for hour in 0 1; do
            STEP=60 PROGRAM=job$day$hour make_segment rec $((1767322800 + day * 86400 + hour * 3600)) 10 'sda reads_s=1'
        done
    done
}

programs_of() { "$DMON" report rec --json "$@" | jq -r '[.samples, .programs[].command] | join(" ")'; }

@test "format 1 opens whole" {
    rec=$FIXTURES/recording-format-1
    run --separate-stderr "$DMON" report "$rec" --json
    [ -z "${stderr-}" ]
    is ".samples == $(zcat "$rec"/disks-* | grep -c ,total,) and .findings[0].kind == \"stall\" and
        .findings[0].programs[0].command == \"dd\" and .notes[0].text == \"mark: hang\""
    for table in disks procs; do
        header=$(zcat "$rec/$table"-* | head -n 1)
        "$DMON" replay "$rec" --all --view $table --csv --columns "$header" | cmp - <(zcat "$rec/$table"-* | awk 'NR == 1 || !/^time,/')
    done
    "$DMON" replay "$rec" -n 5 --prometheus m.prom
    file_has m.prom '^dmon_request_duration_seconds_count\{device="loop[0-9]+",op="read"\} [1-9]'
}

@test "format 1 opens whole with health, NFS and cgroups" {
    rec=$FIXTURES/recording-format-1-storage
    run --separate-stderr "$DMON" replay "$rec" --view cgroups --json
    [ -z "${stderr-}" ]
    is -s 'map(select(.name == "db.service")) | last.limit == "20 reads/s on vdf" and (map(.reads_s * .interval_s) | add | round) == 40'
    run "$DMON" report "$rec" --json
    is '.devices | INDEX(.label // .device) | .md0.health == "degraded" and ."/mnt/v3".writes == 10 and .top.peak_space_used_pct > 0'
}

@test "format 1 opens whole with files in use and the curve" {
    rec=$FIXTURES/recording-format-1-traced
    run --separate-stderr "$DMON" replay "$rec" --view files --json
    [ -z "${stderr-}" ]
    is -s 'map(select(.path == "/srv/data/log"))[0] | .command == "dd" and (.syncs_s * .interval_s | round) == 50'
    header=$(zcat "$rec"/procs-* | head -n 1)
    "$DMON" replay "$rec" --all --view procs --csv --columns "$header" | cmp - <(zcat "$rec"/procs-*)
    run "$DMON" replay "$rec" --group name --json
    is -s 'map(select(.command == "dd"))[0] | .count == 2 and .parent_cmdline == "sh job" and .op_ms < 0.044'
    run "$DMON" replay "$rec" --view cache --json
    is -s 'last | .working_set_kib == 65536 and .wanted_cache_kib == 0'
}

@test "a time of day is the last night's, in the recording's own time zone" {
    nights
    [ "$(TZ=Asia/Tokyo programs_of --from 03:00 --to 03:05)" = '5 job20' ]
    [ "$(programs_of --from 04:03)" = '8 job21' ]
    [ "$(programs_of --from '2026-01-03 03:10' --to 04:01)" = '2 job10 job11' ]
    [ "$(programs_of --to '2026-01-02 03:30')" = '10 job00' ]
    TZ=Asia/Tokyo run -0 "$DMON" report rec --from 2027-01-01
    has "$output" 'no sample lies between --from and --to; the recording runs from 2026-01-02 03:01'
    run -2 "$DMON" replay rec --from 2026-01-04 --to 2026-01-03
}

@test "yesterday and -2h count from now" {
    export TZ=UTC
    now=$(date +%s)
    STEP=60 PROGRAM=old make_segment rec $((now / 86400 * 86400 - 86400 + 3 * 3600)) 10 sda
    PROGRAM=new make_segment rec $((now / 3600 * 3600 - 3600)) 10 sda
    [ "$(programs_of --from 'yesterday 03:02' --to 03:04)" = '3 old' ]
    [ "$(programs_of --from -2h --to now)" = '10 new' ]
    run -2 "$DMON" report rec --from -2
}

@test "only the files that are needed are opened" {
    nights
    for command in report 'replay --view procs --csv'; do
        # shellcheck disable=SC2086 # a command and its options
        ASAN_OPTIONS=detect_leaks=0 strace -qq -o calls -e openat "$DMON" $command rec --from 2026-01-03T04:02Z --to 2026-01-03T04:05Z
        # A report learns the devices from the hour before.
        opened='disks-20260103T040100 events-20260103T040100 procs-20260103T040100'
        [ "$command" != report ] || opened=$(echo {disks,events,files,latencies,procs}-20260103T0{3,4}0100)
        [ "$(grep -v ENOENT calls | grep -o '[a-z]*-2026[0-9T]*' | sort -u | xargs)" = "$opened" ]
    done
}

@test "replay takes --from and --to for a log too" {
    STEP=3600 make_log 30 sda >log.csv
    [ "$("$DMON" replay log.csv --from 05:00 --to 06:00 --columns time,device --csv sda | grep -c ,sda)" = 2 ]
    # The log begins after 03:30, and goes on to the next day's.
    has "$("$DMON" replay log.csv --from 03:30 --columns time --csv -n 1)" '^2026-01-03T04:00'
}

@test "a missing, garbled or cut file costs only its own rows, with a warning" {
    nights
    rm rec/disks-20260102T03* rec/procs-20260102T04*
    printf 'xx' | dd of="$(echo rec/procs-20260103T03*)" bs=1 seek=60 conv=notrunc status=none
    truncate -s -12 rec/procs-20260103T04*
    : >"$(echo rec/events-20260104T03*)"
    run -0 --separate-stderr "$DMON" report rec --json
    is '(.programs | map(.command)) == ["job00", "job20", "job21", "job11"] and .devices[0].reads == 3000'
    has "${stderr-}" 'disks-20260102T030100.000Z.csv.gz is missing'
    has "${stderr-}" 'procs-20260102T040100.000Z.csv.gz is missing'
    has "${stderr-}" 'procs-20260103T030100.000Z.csv.gz: it is damaged'
    has "${stderr-}" 'procs-20260103T040100.000Z.csv.gz is cut off'
    has "${stderr-}" 'events-20260104T030100.000Z.csv.gz has no header'
}

@test "a bad row costs only itself, and a file that a user has unzipped is read" {
    make_segment rec 1767322800 5 'sda reads_s=1'
    gunzip rec/procs-*
    sed -i '3s/,100,/,many,/' rec/procs-*
    run -0 --separate-stderr "$DMON" report rec --json
    is '.samples == 5 and .programs[0].read_bytes == 409600'
    has "${stderr-}" "procs-.*csv:3: 'many' in read_kib_s"
}

@test "so does one with a stray quote or a wild time" {
    make_segment rec 1767322800 9 'sda reads_s=1'
    gunzip rec/disks-*
    sed -i '4s/,sda,/,"sda,/; 8s/^2026/2036/' rec/disks-*
    run -0 --separate-stderr "$DMON" report rec --json
    is '.samples == 9 and .devices[0].reads == 7'
    has "${stderr-}" 'disks-.*csv:4: a quote is never closed'
}

@test "a program's total is unknown where its figures are, less what it deleted, and one for all kworkers" {
    make_segment rec 1767322800 2 sda
    gzip >"$(echo rec/procs-*)" <<END
time,interval_s,pid,command,read_kib_s,write_kib_s,cancelled_kib_s,waiting_on
2026-01-02T03:00:01.000+00:00,1,5,sort,0,100,0,
2026-01-02T03:00:01.000+00:00,1,6,kworker/u8:1-writeback,0,4,0,
2026-01-02T03:00:01.000+00:00,1,7,foreign,,,,a read
2026-01-02T03:00:02.000+00:00,1,5,sort,0,0,90,
2026-01-02T03:00:02.000+00:00,1,6,kworker/u8:1+loop0,0,4,0,
END
    run "$DMON" report rec --json
    is '(.programs | map([.command, .write_bytes, .processes])) == [["sort", 10240, 1], ["kworker", 8192, 1], ["foreign", null, 1]]'
}

@test "programs that are charged far more than the disks got are explained" {
    make_segment rec 1767322800 2 'sda write_kib_s=1000'
    lacks "$("$DMON" report rec)" 'disks got less'
    gunzip rec/procs-*
    sed -i 's/,0$/,9000/' rec/procs-*
    has "$("$DMON" report rec | tr '\n' ' ')" 'disks got less'
}

@test "a segment that was being deleted is gone as a whole" {
    nights
    mv rec/disks-20260102T030100.000Z{.csv.gz,.deleting}
    rm rec/events-20260102T03*
    run -0 --separate-stderr "$DMON" report rec --json
    is '.samples == 50 and (.programs | length) == 5'
    [ -z "${stderr-}" ]
}

@test "what is no recording is named" {
    nights
    mkdir empty
    refused 'holds no recording' report empty
    refused 'name its folder' report rec/procs-20260102T030100.000Z.csv.gz
    refused 'will not replace' report rec --html rec/procs-20260102T030100.000Z.csv.gz
    run -2 "$DMON" report rec "$LOG"
    has "$output" 'read alone'
}

@test "with no argument and no service, it says how to start one" {
    need_root
    for command in replay report; do
        run -2 unshare --mount sh -c "mount -t tmpfs none /var/lib && exec '$DMON' $command"
        has "$output" "systemctl enable --now dmon"
    done
}
