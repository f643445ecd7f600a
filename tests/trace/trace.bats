#!/usr/bin/env bats
# --trace, against known truth.
load ../rig/rig
bats_require_minimum_version 1.5.0

# The traced sum of a column is within 3% of so many KiB.
sums_to() {
    output=$(logged_sum "$1")
    is "near($2; 0.03)"
}

@test "without the privilege it exits 1 and says what is missing" {
    as_nobody
    run "${NOBODY[@]}" --trace -b
    [ "$status" = 1 ]
    has "$output" 'cannot trace: it needs root'
}

@test "without BTF it exits 1 and says so" {
    need_root
    run unshare -m sh -c "mount -t tmpfs none /sys/kernel/btf && exec '$DMON' --trace -b"
    [ "$status" = 1 ]
    has "$output" 'no BTF'
}

@test "every group of programs runs, and none stays after kill -9" {
    need_root
    bpftool prog show >/dev/null || skip "needs bpftool"
    start "$DMON" --trace --csv -I 100ms >out 2>err
    eventually grep -q ,total, out
    [ ! -s err ]
    ids=$(awk '/^prog_id:/ { print $2 }' "/proc/$PID"/fdinfo/* | sort -u)
    [ -n "$ids" ]
    kill -9 "$PID"
    for id in $ids; do eventually sh -c "! bpftool prog show id $id"; done
}

@test "slow requests appear in the p99 and not in the p50" {
    known_disk 64
    tune overhead_us=1000 slow_every=10 slow_us=40000
    start "${AHEAD[@]}" dd if="$DEVICE" of=/dev/null bs=4k iflag=direct status=none
    run "$DMON" --trace --json -n 1 "$NAME"
    is -s '.[0] | .p50_ms > 1 and .p50_ms < .p99_ms and .p99_ms > 39 and .read_p99_ms == .p99_ms and .max_ms >= .p99_ms and .write_p99_ms == null'
}

@test "a hang shows in oldest_ms, on a device that came while tracing" {
    need_root
    start_logging --trace
    known_disk 16
    tune hang=1
    start dd if="$DEVICE" of=/dev/null bs=4k count=1 iflag=direct status=none
    eventually grep -q "$NAME,.*,stalled," log.csv
    tune hang=0
    stop_logging
    is -s "map(select(.device == \"$NAME\")) | (map(.oldest_ms) | max) > 900 and (map(.max_ms) | max) > 900 and last.oldest_ms == 0" log.json
}

hits_are() {
    "$DMON" run --trace --json --output run.json -- "$WORKLOAD" pread "$MNT/file" 65536
    is "(.asked_bytes | near(33554432; 0.03)) and (.hit_pct - $1 | fabs) < 4" run.json
}

cache_is_counted_on() {
    private_disk 512M
    filesystem "$1"
    cold_file "$MNT/file" 32
    start_logging --trace "$NAME"
    for block in 512 4096 100000 16777216; do
        for call in read pread; do
            "$DMON" files --evict "$MNT/file" >/dev/null
            "$WORKLOAD" $call "$MNT/file" $block
        done
    done
    dd if="$MNT/file" of=/dev/null bs=1M iflag=direct status=none
    dd if=/dev/zero of="$MNT/written" bs=64k count=500 conv=fsync status=none
    stop_logging
    sums_to asked_kib_s $((8 * 32768))
    sums_to fetched_kib_s $((8 * 32768))
    [ "$(logged_sum faulted_kib_s)" = 0 ]

    "$DMON" files --evict "$MNT/file" >/dev/null
    hits_are 0
    is '.requests > 0 and .p99_ms >= .p50_ms' run.json
    keep_cached "$MNT/file" $((32 << 20))
    hits_are 100
    let_go
    keep_cached "$MNT/file" $((16 << 20))
    dd if="$MNT/file" of=/dev/null bs=1M skip=16 count=0 iflag=nocache status=none
    hits_are 50
}

@test "asked, fetched and hits are right on ext4" { cache_is_counted_on ext4; }
@test "asked, fetched and hits are right on XFS" { cache_is_counted_on xfs; }
@test "asked, fetched and hits are right on btrfs" { cache_is_counted_on btrfs; }

@test "wasted read-ahead is a finding, and a scan of a mapped file is none" {
    private_disk 256M
    filesystem ext4
    cold_file "$MNT/file" 96
    blockdev --setra 8192 "$DEVICE"
    start_logging --trace "$NAME"
    "$WORKLOAD" mapped "$MNT/file" 131072
    stop_logging
    sums_to faulted_kib_s 98304
    [ "$(logged_sum fetched_kib_s)" = 0 ]
    lacks "$("$DMON" report log.csv)" "$NAME fetched"
    rm log.csv
    "$DMON" files --evict "$MNT/file" >/dev/null
    start_logging --trace "$NAME"
    "$WORKLOAD" strided "$MNT/file"
    stop_logging
    sums_to asked_kib_s 12288
    [ "$(logged_sum fetched_kib_s)" -gt $((5 * 12288)) ]
    has "$("$DMON" report log.csv)" "$NAME fetched [5-8]\.[0-9] times"
}

@test "a buffered writer that has exited is named on its disk, and writeback is not" {
    private_disk 128M
    filesystem ext4
    start_logging --trace --top "$NAME"
    start dd if=/dev/zero of="$MNT/file" bs=1M count=8 status=none
    wait "$PID"
    sync -f "$MNT"
    stop_logging
    run "$DMON" report log.csv --json
    is ".devices[0].processes | .[0].name == \"dd[$PID]\" and (.[0].write_bytes | near(8388608; 0.05)) and (.[1].write_bytes // 0) < 500000"
}

@test "a held writer shows in throttled_ms, and as a writeback finding" {
    known_disk 256
    filesystem ext4
    limit_dirty_data
    tune kib_s=2048
    start_logging --trace -I 500ms "$NAME"
    start dd if=/dev/zero of="$MNT/file" bs=64k count=3000 status=none
    eventually sh -c "'$DMON' report log.csv | grep ' writeback$'"
}

@test "-b with --trace and --top prints what they give" {
    need_root
    has "$("$DMON" -b -I 50ms --trace --top)" ' p99 .* %hit .* Name +Top$'
}

cold_read_has_no_hits() {
    "$DMON" run --trace --json --output run.json -- "$WORKLOAD" "$@"
    is '(.asked_bytes | near(16777216; 0.05)) and (.fetched_bytes | near(16777216; 0.05)) and .hit_pct <= 5' run.json
}

@test "a cold read has no hits on a compressing filesystem" {
    mkdir tree
    head -c 12M /dev/urandom | base64 -w 0 >tree/text
    private_disk 300M
    filesystem btrfs compress-force=zstd
    cp tree/text "$MNT"
    "$DMON" files --evict "$MNT/text" >/dev/null
    cold_read_has_no_hits read "$MNT/text" 131072
    mksquashfs tree image -quiet -no-progress
    attach image
    mount_new "$DEVICE" -o ro
    cold_read_has_no_hits read "$MNT/text" 131072
}

@test "sendfile and io_uring ask for what they fetch, and a copy's target is no fetch" {
    private_disk 128M
    filesystem ext4
    cold_file "$MNT/file" 16
    cold_read_has_no_hits sendfile "$MNT/file"
    "$DMON" files --evict "$MNT/file" >/dev/null
    cold_read_has_no_hits uring "$MNT/file"
    keep_cached "$MNT/file" $((16 << 20))
    "$DMON" run --trace --json --output run.json -- cp "$MNT/file" "$MNT/copy"
    is '.asked_bytes > 16000000 and .fetched_bytes < 2000000' run.json
}

# own_requests COMMAND: sets output to run's report, with the counts of the device NAME.
own_requests() {
    "$DMON" run --trace --json --output run.json -- "$@"
    output=$(jq ". + (.devices[] | select(.device == \"$NAME\") | {reads, writes, flushes})" run.json)
}

@test "run times the command's flushes, and each piece of a request that is split" {
    known_disk 64
    tune flush_us=50000
    keep_program_cached dd
    own_requests dd if=/dev/zero of="$DEVICE" bs=4k count=1 conv=fsync status=none
    is '.requests == 2 and .max_ms > 48'
    own_requests dd if=/dev/zero of="$DEVICE" bs=4k count=10 oflag=direct,dsync status=none
    is '.flushes >= 10 and .requests == 10 + .flushes and .p99_ms > 48'
    own_requests dd if="$DEVICE" of=/dev/null bs=16M count=2 iflag=direct status=none
    is '.reads > 4 and .requests == .reads'
}

@test "run times the journal's commit and the writeback that the command caused" {
    known_disk 400
    for type in ext4 xfs btrfs; do
        [ "$type" = ext4 ] || { umount "$MNT" && wipefs -qa "$DEVICE"; }
        filesystem $type
        own_requests dd if=/dev/zero of="$MNT/file" bs=4k count=20 oflag=dsync status=none
        is '.flushes >= 20 and .requests >= 0.9 * .writes and .requests <= .writes + .flushes + .reads + 10'
        own_requests sh -c "head -c 32M /dev/zero >$MNT/large && sync -f $MNT"
        is '.writes > 10 and .requests >= 0.8 * .writes'
    done
}

@test "run leaves out a neighbour's requests on the same disk" {
    known_disk 64
    tune overhead_us=500
    start "${AHEAD[@]}" dd if=/dev/zero of="$DEVICE" bs=512 oflag=direct,dsync status=none
    keep_program_cached dd
    own_requests dd if="$DEVICE" of=/dev/null bs=4k count=200 iflag=direct status=none
    is '.flushes > 10 and .requests == 200'
}

@test "top adds up a program's short runs where they do not all fit" {
    private_disk 64M
    start_logging --trace --top -I 1s "$NAME"
    dd if=/dev/zero of="$DEVICE" bs=1M count=8 oflag=direct status=none
    cp "$(command -v dd)" burst
    for _ in {1..40}; do ./burst if=/dev/zero of="$DEVICE" bs=1M count=1 oflag=direct status=none; done
    stop_logging
    run "$DMON" report log.csv --json
    is '.devices[0].processes[0] | .name == "burst[several]" and (.write_bytes | near(41943040; 0.01))'
}
