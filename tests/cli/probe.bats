#!/usr/bin/env bats
# The probes' driver: harmless, honest, and able to outlive the disk.
load ../rig/rig
bats_require_minimum_version 1.5.0

@test "--list names every probe" {
    [ "$("$DMON" probe --list | cut -d' ' -f1 | xargs)" = "seqread latency overhead layers seqwrite metadata readahead queue mixed commit sustain neighbour like checkup" ]
}

@test "seqread's requests are the device's, and the device is not written" {
    private_disk 32M
    probe seqread "$NAME" --time 30ms
    [ "$status" = 0 ]
    is '.trusted and (.rows | length == 12 and all(.device_bytes == .bytes and .bytes == .ops * .block_bytes))'
    is '.rows[3] | .step == "read-4k" and .device_ops == .ops and .mode == "direct" and .real_s > 0.02'
    is ".device == \"$NAME\" and .setup.engine == \"pread\" and .setup.working_set_bytes == 33554432"
    # shellcheck disable=SC2154 # run sets it
    has "$stderr" 'reads 32 MB of it and writes nothing'
    [ "$(counter 5)" = 0 ]
}

@test "a size that a 4Kn disk cannot read directly is skipped with the reason" {
    private_disk 16M --sector-size 4096
    probe seqread "$DEVICE" --time 20ms --block 512,4k
    [ "$status" = 0 ]
    is '.rows[0].ops == null and (.rows[0].note | test("multiple of 4096")) and .rows[1].ops > 0'
}

@test "cold reads reach the device, warm ones do not, and the file is unchanged" {
    private_disk 64M
    filesystem ext4
    cold_file "$MNT/file" 8
    before=$(stat -c '%x %y %z' "$MNT/file" && cksum <"$MNT/file")
    probe seqread "$MNT/file" --time 100ms --block 64k --mode cold
    is '.trusted and .rows[0].device_bytes >= .rows[0].bytes'
    keep_cached "$MNT/file" $((8 << 20))
    probe seqread "$MNT/file" --time 100ms --block 64k --mode warm
    is '.trusted and .rows[0].device_bytes < .rows[0].bytes / 10 and (.verdict | test("from the cache"))'
    [ "$(stat -c '%x %y %z' "$MNT/file" && cksum <"$MNT/file")" = "$before" ]
}

untrusted() {
    probe seqread "$1" --time 30ms --block 64k --size 4M
    [ "$status" = 3 ]
    is ".trusted == false and .rows[0].trusted == false and (.verdict | test(\"$2\"))"
}

@test "reads served from memory are not trusted" {
    private_disk 64M
    filesystem ext4
    truncate -s 4M "$MNT/holes"
    fallocate -l 4M "$MNT/unwritten"
    sync -f "$MNT"
    untrusted "$MNT/holes" 'served from memory'
    untrusted "$MNT/unwritten" 'served from memory'
    umount "$MNT"
    filesystem ext4 data=journal 2>/dev/null </dev/null
    untrusted "$MNT" 'O_DIRECT'
    mount_new -t tmpfs none
    untrusted "$MNT" 'tmpfs'
}

@test "much foreign I/O is not trusted" {
    known_disk 64
    tune overhead_us=1000
    start "${AHEAD[@]}" dd if="$DEVICE" of=/dev/null bs=4k iflag=direct status=none
    eventually counter_reaches 1 10
    probe latency "$DEVICE" --time 200ms
    [ "$status" = 3 ]
    is '.verdict | test("foreign I/O")'
}

@test "latency finds an injected tail, and with --rate counts from when a request was due" {
    known_disk 64
    tune overhead_us=1000 slow_every=25 slow_us=60000
    probe latency "$DEVICE" --time 1s
    is '.summary | .p50_us > 1000 and .p99_us > 58000 and .min_us >= 1000 and .max_us >= .p999_us'
    # Each slow request now delays the 12 that fall due meanwhile.
    probe latency "$DEVICE" --time 1s --rate 200
    is '.summary.p90_us > 25000 and .rows[0].ops <= 201'
}

@test "latency --write makes each write stable" {
    private_disk 64M
    filesystem ext4
    probe latency "$MNT" --write --size 4M --time 100ms
    is '.trusted and (.rows[0] | .step == "write-4k" and .device_flushes >= .ops and .device_bytes >= .bytes)'
}

fails_with() {
    run "$DMON" probe "${@:2}"
    [ "$status" = 1 ]
    has "$(tail -n 1 <<<"$output")" "^dmon: .*$1"
}

@test "what cannot work is a clear error, and nothing is left or written" {
    private_disk 32M
    filesystem ext4
    echo short >"$MNT/short"
    mkfifo "$MNT/fifo"
    for name in seqwrite metadata mixed commit "latency --write" "queue --write" "sustain --write" "sustain --mix 99"; do
        # shellcheck disable=SC2086
        fails_with 'never writes to an existing file or device' $name "$MNT/short"
        # shellcheck disable=SC2086
        fails_with 'never writes to an existing file or device' $name "$DEVICE"
    done
    for name in seqread latency overhead layers readahead queue sustain "mixed --mix 100" ""; do
        # shellcheck disable=SC2086
        fails_with 'shorter than a block' $name "$MNT/short" --time 5ms
    done
    fails_with 'shorter than the 4 MB' neighbour "$MNT/short"
    fails_with 'too little free space' sustain "$MNT" --size 1G
    run -2 "$DMON" probe overhead "$DEVICE" --block 4k
    has "$output" 'two sizes or more'
    fails_with 'too little free space' seqread "$MNT" --size 1G
    fails_with 'no directory, file or block device' seqread "$MNT/fifo"
    fails_with 'No such file' seqread "$MNT/missing"
    mount -o remount,ro "$MNT"
    fails_with 'Read-only file system' seqread "$MNT"
    [ "$(cat "$MNT/short")" = short ]
    [ "$(find "$MNT" -mindepth 1 | wc -l)" = 3 ]
}

@test "I/O errors midway leave the finished rows" {
    known_disk 64
    tune overhead_us=1000
    start "$DMON" probe seqread "$DEVICE" --time 300ms --json >out 2>err
    eventually sh -c "[ \$(awk '{ print \$3 - \$1 }' /sys/block/$NAME/stat) -gt 10 ]"
    tune fail=1
    status=0
    wait "$PID" || status=$?
    [ "$status" = 1 ]
    file_has err 'failed on .*Input/output error'
    is '.trusted == false and .rows[0].step == "read-512" and (.rows | length) < 12' out
}

@test "a disk that fills midway is a clear error, and no file is left" {
    known_disk 64
    filesystem ext4
    tune flush_us=150000 # so that it is still creating files when it is stopped
    start "$DMON" probe metadata "$MNT" --time 10s --size 4M --json >out 2>err
    eventually sh -c "[ \$(awk '{ print \$5 }' /sys/block/$NAME/stat) -gt $(($(counter 5) + 5)) ]"
    kill -STOP "$(pgrep -P "$PID")"
    tune flush_us=0
    mkdir "$MNT/ballast"
    head -c 100M /dev/zero >"$MNT/ballast/data" 2>/dev/null || true
    seq 20000 | (cd "$MNT/ballast" && xargs touch 2>/dev/null) || true
    kill -CONT "$(pgrep -P "$PID")"
    status=0
    wait "$PID" || status=$?
    [ "$status" = 1 ]
    file_has err 'No space left'
    [ -z "$(find "$MNT" -name '.dmon*')" ]
}

has_nothing() { [ "$(find "$MNT" -mindepth 1 | wc -l)" = 1 ] && [ "$(df --output=used "$MNT" | tail -n 1)" -lt 1000 ]; }

@test "scratch data is gone after Ctrl-C and after kill -9" {
    private_disk 128M
    filesystem ext4
    for signal in INT KILL; do
        for name in seqread "metadata --jobs 3" "commit --block 64k --jobs 3" sustain; do
            # shellcheck disable=SC2086
            start "$DMON" probe $name "$MNT" --time 10s --size 16M >/dev/null 2>&1
            eventually sh -c "[ \$(df --output=used $MNT | tail -n 1) -gt 1000 ]"
            kill -$signal "$PID"
            eventually is_gone "$PID"
            eventually has_nothing
        done
    done
}

@test "a killed worker is an error" {
    private_disk 16M
    start "$DMON" probe latency "$DEVICE" --time 60s 2>err
    eventually pgrep -P "$PID" -x dmon-probe
    kill -9 "$(pgrep -P "$PID" -x dmon-probe)"
    eventually is_gone "$PID"
    file_has err 'its worker was killed'
}

@test "under a hung disk the log goes on, and Ctrl-C returns" {
    known_disk 64
    start "$DMON" probe latency "$DEVICE" --time 60s --log log.csv -I 100ms >out 2>err
    eventually grep -q 'probe: latency started' log.csv
    worker=$(pgrep -P "$PID" -x dmon-probe)
    tune hang=1
    eventually grep -q "$NAME,.*,stalled," log.csv
    kill -INT "$PID"
    eventually is_gone "$PID"
    file_has err 'was cancelled'
    file_has log.csv 'probe: latency failed'
    tune hang=0
    eventually is_gone "$worker"
}

@test "the CSV stands alone, and --compare sets a new run beside it" {
    known_disk 64
    tune overhead_us=2000
    "${AHEAD[@]}" "$DMON" probe latency "$DEVICE" --time 200ms --csv --log log.csv >old.csv
    has "$(head -n 1 old.csv)" '^time,probe,target,device,step,mode,depth,trusted,spread_pct,.*,min_us,p90_us,p999_us,max_us,kernel'
    file_has log.csv 'probe: latency ended on .*Half of the random reads'
    tune overhead_us=40000
    run "${AHEAD[@]}" "$DMON" probe latency "$DEVICE" --time 200ms --compare old.csv --size 8M
    has "$output" 'read-4k +[0-9.]+ kB/s, was [0-9.]+ .B/s'
    has "$output" 'the set-up differs: working_set_bytes'
    lacks "$output" 'differs: scheduler'
    tune overhead_us=0
    probe latency "$DEVICE" --time 50ms --compare old.csv --mode warm --size 1M
    is '.was == {} and (.warnings | any(test("another mode")))'
    tune overhead_us=40000
    probe latency "$DEVICE" --time 200ms --compare old.csv
    old=$(awk -F, 'NR == 1 { while ($++n != "ops_s"); } NR == 2 { print $n }' old.csv)
    is ".rows[0].was_ops_s == $old and .was.min_us >= 2000 and .summary.min_us >= 40000"
    run "${AHEAD[@]}" "$DMON" probe queue "$DEVICE" --compare old.csv
    [ "$status" = 1 ]
    has "$output" "CSV of the probe 'latency', not of 'queue'"
}

@test "a change inside the spread is noise" {
    known_disk 16
    tune overhead_us=5000
    printf 'probe,step,ops_s,spread_pct\nseqread,read-4k,190,9000\nseqread,read-8k,0.01,1\n' >old.csv
    probe seqread "$DEVICE" --block 4k,8k --time 300ms --compare old.csv
    is '[.rows[].change] == ["noise", "faster"]'
}

@test "reads whose bytes reached the disk, but not their requests, are not trusted" {
    known_disk 300
    filesystem btrfs compress-force=zstd
    head -c 6M /dev/urandom | base64 >"$MNT/text"
    "$DMON" files --evict "$MNT/text" >/dev/null
    probe latency "$MNT/text" --mode cold --time 300ms
    is '.trusted == false and (.verdict | test("served from"))'
    private_disk 16M
    probe latency "$DEVICE" --mode cold --block 512 --size 64k --time 100ms
    is '.trusted == false and .rows[0].device_bytes >= 0.9 * .rows[0].bytes and (.verdict | test("below a page"))'
}

@test "what the probes write cannot be compressed" {
    known_disk 400
    filesystem btrfs compress-force=zstd
    probe seqwrite "$MNT" --size 8M --time 100ms
    is '.rows | all(.device_bytes >= 0.95 * .bytes)'
    probe commit "$MNT" --block 256k --jobs 2 --size 8M --time 100ms
    is '.rows | all(.device_bytes >= 0.95 * .bytes)'
}

@test "a loop device is not trusted over memory, and is warned of over the cache" {
    mount_new -t tmpfs none
    head -c 8M /dev/urandom >"$MNT/image"
    cp "$MNT/image" image
    attach "$MNT/image"
    probe latency "$DEVICE" --time 50ms
    losetup -d "$DEVICE" && eventually losetup "$DEVICE" image
    is '.trusted == false and (.verdict | test("backing file of loop[0-9]+ is in memory"))'
    probe latency "$DEVICE" --time 50ms
    is '.warnings | any(test("backing file in the page cache"))'
}

@test "a working set that fits a drive's cache is warned of" {
    known_disk 512
    probe latency "$DEVICE" --size 64k --time 300ms # time to read it twice, also on a slow machine
    is '.warnings | any(test("own cache"))'
    probe latency "$DEVICE" --time 100ms
    is '.warnings | all(test("own cache") | not)'
}

# bats test_tags=long
@test "a check-up does not grade the steps that were kept off the CPU" {
    known_disk 64
    for _ in 1 2 3; do start taskset -c 0 sh -c 'while :; do :; done'; done
    run -3 --separate-stderr taskset -c 0 "$DMON" probe "$DEVICE" --time 200ms --size 4M --json
    is '.trusted == false and (.verdict | test("off the CPU"))'
    # Which steps lose the CPU is the scheduler's choice. Each of the others has one grade at most.
    is '(.verdict | [scan("[(][0-9.]+( [kMG]B)?/s[)]")] | length) <= (.rows | map(select(.trusted)) | length)'
}

# bats test_tags=long
@test "a writer on another partition is noticed, although it pauses" {
    known_disk 128 -P
    disk=$DEVICE
    addpart "$disk" 1 2048 100000
    addpart "$disk" 2 110000 100000
    eventually test -b "${disk}p2"
    DEVICE=${disk}p1 filesystem ext4
    tune overhead_us=2000
    start "${AHEAD[@]}" sh -c "while dd if=/dev/zero of=${disk}p2 bs=8M count=5 oflag=direct status=none; do sleep 0.3; done"
    probe latency "$MNT" --write --size 1M --time 1s
    is '.trusted == false and (.verdict | test("foreign I/O"))'
}

@test "layers reads the device where the file lies, on btrfs too" {
    for type in btrfs ext4; do
        private_disk 400M
        filesystem $type
        cold_file "$MNT/file" 4
        # LeakSanitizer cannot work under strace.
        ASAN_OPTIONS=detect_leaks=0 "${AHEAD[@]}" strace -f -qq -e trace=pread64 -y -x -s 16 -o calls \
            "$DMON" probe layers "$MNT/file" --block 1M --time 10ms >/dev/null
        bytes_from() { grep -F "$1>" calls | cut -d'"' -f2 | sort -u; }
        [ -n "$(bytes_from "$DEVICE")" ]
        lacks "$(comm -23 <(bytes_from "$DEVICE") <(bytes_from /file))" .
    done
}

@test "a directory that an I/O error has left behind is named" {
    known_disk 128
    filesystem ext4
    tune flush_us=20000
    start "$DMON" probe metadata "$MNT" --time 20s --size 4M 2>err >/dev/null
    eventually counter_reaches 16 $(($(counter 16) + 6))
    tune fail=1
    wait "$PID" || true
    tune fail=0
    umount "$MNT"
    mount "$DEVICE" "$MNT"
    left=$(find "$MNT" -maxdepth 1 -name '.dmon*' -printf %f)
    [ -n "$left" ]
    file_has err "; $left is left in $MNT"
}

# The sanitizers would object to a library that is loaded before their own.
as_zfs() { LD_PRELOAD=$BUILD/rig/as_zfs.so ASAN_OPTIONS=${ASAN_OPTIONS-}:verify_asan_link_order=0 "$DMON" "$@"; }

@test "on ZFS, neither a probe nor files passes the ARC off as anything else" {
    dd if=/dev/urandom of=file bs=1M count=1 status=none
    run --separate-stderr as_zfs files file --json
    is '.size_bytes == 1048576 and .cached_bytes == null'
    for mode in direct cold; do
        run -3 --separate-stderr as_zfs probe latency ./file --mode $mode --time 50ms --json
        is '.verdict | test("ARC")'
    done
    run -3 --separate-stderr as_zfs probe latency --write --size 1M --time 50ms --json
    is '.verdict | test("without a name")'
}

@test "the record size that ZFS names as its alignment refuses no 4 kB read" {
    dd if=/dev/urandom of=file bs=1M count=1 conv=fsync status=none
    RECORD_BYTES=131072 run --separate-stderr as_zfs probe latency ./file --time 50ms --json
    is '.rows[0].block_bytes == 4096 and .rows[0].ops > 0 and (.verdict | test("ARC") | not)'
}

@test "a few slow requests of others, which take the disk's time, are not trusted" {
    known_disk 64
    tune overhead_us=100 flush_us=30000
    start "${AHEAD[@]}" dd if=/dev/zero of="$DEVICE" bs=4k oflag=direct,dsync status=none
    eventually counter_reaches 16 2
    probe seqread "$DEVICE" --block 1m --time 500ms
    [ "$status" = 3 ]
    is '.verdict | test("foreign I/O")'
}

# bats test_tags=long
@test "a burst of others' writes in the middle of a step that writes is not trusted" {
    known_disk 128
    filesystem ext4
    dd if=/dev/zero of="$MNT/other" bs=1M count=32 conv=fsync status=none
    start "${AHEAD[@]}" sh -c "until [ \$(awk '{ print \$16 }' /sys/block/$NAME/stat) -gt $(($(counter 16) + 40)) ]; do sleep 0.05; done
        dd if=/dev/zero of=$MNT/other bs=4k oflag=direct conv=notrunc status=none count=3000"
    probe latency "$MNT" --write --size 1M --time 2500ms --rate 50
    [ "$status" = 3 ]
    is '.verdict | test("foreign I/O")'
}
