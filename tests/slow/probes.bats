#!/usr/bin/env bats
# What each probe finds on the disk of known speed, and that each runs everywhere.
load ../rig/rig
bats_require_minimum_version 1.5.0

NAMES=(seqread latency overhead layers seqwrite metadata readahead queue mixed commit sustain neighbour checkup)

@test "overhead finds the injected overhead and speed, also with small requests only" {
    known_disk 64
    tune overhead_us=4000 kib_s=20480
    for limit in 256 64; do
        echo $limit >"/sys/block/$NAME/queue/max_sectors_kb"
        probe overhead "$DEVICE" --size 2M
        is ".trusted and (.summary | (.overhead_us | near(4400; 0.3)) and (.transfer_kib_s | near(20480; 0.3))
            and .kernel_overhead_us < 100 and .drive_cache_kib == null) and (.rows | map(.block_bytes) | max) == $limit * 1024"
    done
}

@test "overhead finds a drive's cache" {
    known_disk 64
    tune overhead_us=2000 kib_s=102400 cache_kib=4096 miss_us=12000
    probe overhead "$DEVICE"
    is '.summary | .drive_cache_kib >= 2048 and .drive_cache_kib <= 8192 and .overhead_us < 6000'
    tune cache_kib=1024
    probe overhead "$DEVICE" --size 2M
    is '.summary.drive_cache_kib == 1024 and (.rows | any(.step == "again-2M"))'
}

@test "overhead does not take a disk that has become slower for the end of a cache" {
    known_disk 64
    tune overhead_us=2000
    before=$(counter 1)
    start "$DMON" probe overhead "$DEVICE" --size 32M --json >out 2>/dev/null
    eventually counter_reaches 1 $((before + 100))
    tune overhead_us=8000
    wait "$PID" || true
    is '.summary.drive_cache_kib == null and (.rows | any(.step == "again-256k")) and (.verdict | test("No drive cache"))' out
}

@test "overhead gives no result without a line to fit" {
    private_disk 16M
    probe overhead "$DEVICE" --block 100,4k --time 50ms --size 1M
    [ "$status" = 3 ]
    is '.summary.overhead_us == null and .summary.transfer_kib_s == null'
}

@test "layers names read-ahead when its window is small, and else the device" {
    known_disk 128
    filesystem ext4
    cold_file "$MNT/file" 64
    tune overhead_us=2000 kib_s=51200 channels=1
    blockdev --setra 32 "$DEVICE"
    probe layers "$MNT/file" --block 4k
    is '.summary.limit == "readahead" and (.rows[] | select(.step == "file-cold-4k") | .device_size_bytes <= 32768)'
    blockdev --setra 4096 "$DEVICE"
    probe layers "$MNT/file" --block 4k
    is '.summary.limit == "device" and (.rows[] | select(.step == "file-cold-4k") | .device_size_bytes > 131072)'
}

@test "queue finds the number of channels, also where io_uring is refused" {
    known_disk 64
    tune overhead_us=10000 channels=4
    probe queue "$DEVICE" --time 500ms --depth 1,2,4,16
    is '.summary.knee_depth == 4 and (.summary.peak_ops_s | near(380; 0.3)) and .setup.engine == "io_uring"
        and .summary.limited_by != "quota"'
    tune channels=8
    run --separate-stderr "${AHEAD[@]}" "$WORKLOAD" no-uring "$DMON" probe queue "$DEVICE" --time 500ms --depth 1,4,8,32 --json
    is '.summary.knee_depth == 8 and .setup.engine == "threads" and (.verdict | test("io_uring is refused"))'
}

@test "seqwrite shows each filesystem's write amplification, in the device's own bytes" {
    for each in ext4:18 xfs:5 btrfs:74; do
        private_disk 512M
        filesystem "${each%:*}"
        before=$(counter 7)
        probe seqwrite "$MNT" --time 300ms --size 8M
        written=$((($(counter 7) - before) * 512))
        is "(.summary.append_amplification | near(${each#*:}; 0.5)) and ([.rows[].device_bytes] | add | near($written; 0.05))"
        is '.rows[] | select(.step == "write-sync") | .amplification < 2.5'
    done
}

@test "readahead shows what is fetched and not used" {
    private_disk 128M
    filesystem ext4
    blockdev --setra 8192 "$DEVICE"
    probe readahead "$MNT" --size 64M --time 200ms
    is '.summary.extents >= 1 and (.rows | map({(.step): .amplification}) | add |
        .["strided-mmap-normal"] > 5 and .["strided-mmap-off"] < 1.1 and .["random-read-off"] < 1.1 and .["sequential-read-normal"] < 2)'
}

@test "metadata counts the flushes of each synced operation" {
    private_disk 128M
    filesystem ext4
    probe metadata "$MNT" --time 200ms
    is '.rows | map({(.step): .flushes_per_op}) | add | .["create-sync"] >= 1 and .["unlink-sync"] >= 1 and .create < 0.5'
}

every_probe_runs() {
    for name in "${NAMES[@]}"; do
        run --separate-stderr "${AHEAD[@]}" "$@" probe "$name" "$MNT" --size 8M --time 30ms --json
        is '(.rows | all(.trusted)) and .error == null and (.verdict | length) > 20'
        # Whether overhead's line fits is a matter of times, and has its own tests.
        [ "$name" = overhead ] || [ "$status" = 0 ]
    done
    [ -z "$(find "$MNT" -mindepth 1 ! -name lost+found)" ]
}

@test "every probe runs on ext4, XFS and btrfs" {
    for type in ext4 xfs btrfs; do
        private_disk 512M
        filesystem $type
        every_probe_runs "$DMON"
    done
}

@test "every probe runs on a 4Kn disk, as an ordinary user" {
    private_disk 128M --sector-size 4096
    filesystem ext4
    chmod 777 "$MNT"
    as_nobody
    every_probe_runs "${NOBODY[@]}"
    run --separate-stderr "${NOBODY[@]}" probe layers "$MNT" --size 8M --time 30ms --json
    is '.summary.limit != null and (.rows[] | select(.step == "device-direct-4k") | .note | test("Permission denied"))'
}

@test "on tmpfs no probe passes memory off as a disk" {
    mount_new -t tmpfs none
    for name in "${NAMES[@]}"; do
        probe "$name" "$MNT" --size 4M --time 10ms
        [ "$status" = 3 ]
        is '.trusted == false and (.verdict | test("tmpfs"))'
    done
}

@test "the check-up fits one screen, and only reads a device" {
    known_disk 64
    tune overhead_us=5000 kib_s=20480 channels=1
    run --separate-stderr "${AHEAD[@]}" "$DMON" probe "$DEVICE" --time 200ms --size 8M
    [ "$status" = 0 ]
    has "$output" 'Bad at streaming reads'
    [ "$(wc -l <<<"$output")" -le 22 ]
    lacks "$output" '^.{81}'
    [ "$(counter 5)" = 0 ]
}
