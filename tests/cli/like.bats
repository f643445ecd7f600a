#!/usr/bin/env bats
# dmon probe like: a recorded load, run on another volume.
# shellcheck disable=SC2154 # run sets stderr
load ../rig/rig
bats_require_minimum_version 1.5.0

# iostat_block READS READ_KB WRITES WRITE_KB FLUSHES
iostat_block() {
    echo 'Device r/s rkB/s r_await w/s wkB/s w_await f/s f_await aqu-sz %util'
    echo "sdb $1 $2 1.00 $3 $4 1.00 $5 1.00 0.20 20.00"
    echo 'sdc 0.00 0.00 0.00 0.00 0.00 0.00 0.00 0.00 0.00 0.00'
    echo
}

# For two minutes sdb makes 75 reads of 8 kB and 25 writes of 16 kB a second, and then ten times that.
make_log() {
    echo time,interval_s,device,label,reads_s,read_kib_s,writes_s,write_kib_s,flushes_s
    awk 'BEGIN { for (i = 1; i <= 240; i++) { n = i > 120 ? 10 : 1
        time = sprintf("2026-01-05T03:%02d:%02d.000+00:00", i / 60, i % 60)
        printf "%s,1,sdb,/data,%d,%d,%d,%d,0\n", time, 75 * n, 600 * n, 25 * n, 400 * n
        printf "%s,1,sdc,,0,0,0,0,0\n", time } }'
}

# bats test_tags=long
@test "like finds the factor of a known quota within 15%, and --require goes by it" {
    make_log >log.csv
    known_disk 128
    filesystem ext4
    tune quota_ops_s=400
    probe like "$MNT" --input log.csv --device sdb --to 2026-01-05T03:01:50Z --size 16M --time 1s --require 'headroom_factor>3'
    [ "$status" = 0 ]
    is '.trusted and (.summary | (.headroom_factor | near(4; 0.15)) and .recorded_ops_s == 100 and .p99_us >= .p50_us)'
    probe like "$MNT" --input log.csv --device /data --size 16M --time 1s --require 'headroom_factor>1'
    [ "$status" = 4 ]
    is '(.summary.headroom_factor | near(0.4; 0.15)) and (.verdict | test("does not bear it"))'
}

@test "like makes the recorded sizes and mix, and the device sees them" {
    make_log >log.csv
    private_disk 64M --direct-io=on
    filesystem ext4
    probe like "$MNT" --input log.csv --device /dev/sdb --size 8M --time 100ms
    is '.rows[0:2] | map([.step, .block_bytes]) == [["like-read", 8192], ["like-write", 16384]]
        and .[0].device_bytes == .[0].ops * 8192 and (map(.ops) | add <= 101)'
    is '.summary.recorded_ops_s == 1000'
    is '.verdict | startswith("The p99 load of sdb is 1000 requests a second: 75% reads of 8 kB and 25% writes of 16 kB.")'
    [ "$(ls -A "$MNT")" = lost+found ]
    run -1 "$DMON" probe like "$DEVICE" --input log.csv --device sdb
    has "$output" 'never writes to an existing file or device'
}

@test "like takes a paste, and syncs as often as its device was flushed" {
    { iostat_block 0.00 0.00 0.00 0.00 0.00 && iostat_block 0.00 0.00 400.00 800.00 200.00 &&
        iostat_block 0.00 0.00 400.00 800.00 200.00; } >paste.txt
    private_disk 64M --direct-io=on
    filesystem ext4
    probe like "$MNT" --input - --device sdb --size 8M --time 100ms <paste.txt
    is '.summary.recorded_ops_s == 200 and (.verdict | test("100% writes of 4 kB, with a sync after 100%"))'
    is '.rows[0].device_flushes > 0'
}

@test "like says what it lacks before it writes anything" {
    make_log >log.csv
    run -2 "$DMON" probe like . --input log.csv
    has "$output" 'with --device; these had a load: sdb$'
    run -2 "$DMON" probe like . --input log.csv --device sdx
    has "$output" "no device 'sdx'"
    run -1 "$DMON" probe like . --input log.csv --device sdc
    has "$output" 'sdc was idle'
    run -1 "$DMON" probe like . --input log.csv --device sdb --from 2026-02-01T00:00Z
    has "$output" '2026-01-05'
    run -1 "$DMON" probe like . --input missing.csv --device sdb
    has "$output" 'No such file'
    run -2 "$DMON" probe latency . --input log.csv
    has "$output" 'does not apply to latency'
}
