#!/usr/bin/env bats
# The table of files in use.
load ../rig/rig
bats_require_minimum_version 1.5.0

MIB=1048576

# watch_files [OPTIONS]: traces the device NAME until stop_watching, which leaves totals.json, an
# object by path, and sets READ and WRITTEN to the device's own bytes.
watch_files() {
    start_printing files.json --trace --view files -I 100ms "$@" "$NAME"
    READ=$(counter 3) WRITTEN=$(counter 7)
}
stop_watching() {
    READ=$((($(counter 3) - READ) * 512)) WRITTEN=$((($(counter 7) - WRITTEN) * 512))
    stop_logging
    jq -s --arg mnt "$MNT/" 'def sum(f): map((f // 0) * .interval_s) | add; group_by(.path) |
        map({key: (.[0].path | ltrimstr($mnt)), value: {read: (1024 * sum(.read_kib_s)), written: (1024 * sum(.write_kib_s)),
        asked: (1024 * sum(.asked_kib_s)), fetched: (1024 * sum(.fetched_kib_s)), syncs: (sum(.syncs_s) | round),
        sync_ms: (map(.sync_ms | values) | max), commands: (map(.command) | unique)}}) | from_entries' files.json >totals.json
}
adds_up_to_the_device() {
    is "(map(.read) | add | near($READ; 0.01)) and (map(.written) | add | near($WRITTEN; 0.01))" totals.json
}

every_kind_of_io_is_named_on() {
    private_disk 600M
    filesystem "$1"
    for name in buffered mapped direct scribbled; do cold_file "$MNT/$name" 16; done
    mkdir -p "$MNT/a/b c"
    sync -f "$MNT"
    watch_files
    "$WORKLOAD" read "$MNT/buffered" 65536
    keep_cached "$MNT/buffered" $((16 * MIB))
    "$WORKLOAD" read "$MNT/buffered" 65536
    "$WORKLOAD" mapped "$MNT/mapped" 131072
    dd if="$MNT/direct" of=/dev/null bs=64k iflag=direct status=none
    dd if=/dev/zero of="$MNT/direct" bs=1M count=8 oflag=direct conv=notrunc status=none
    "$WORKLOAD" scribble "$MNT/scribbled"
    "$WORKLOAD" unlinked "$MNT/gone" 8
    head -c 8M /dev/urandom >"$MNT/a/b c/closed"
    dd if=/dev/zero of="$MNT/synced" bs=4k count=25 oflag=dsync status=none
    sync -f "$MNT"
    stop_watching
    is ".buffered | (.read | near(16 * $MIB; 0.01)) and (.asked | near(32 * $MIB; 0.01)) and (.fetched | near(16 * $MIB; 0.01))" totals.json
    is ".mapped | (.read | near(16 * $MIB; 0.01)) and .asked == 0" totals.json
    is ".direct | (.read | near(16 * $MIB; 0.03)) and (.written | near(8 * $MIB; 0.01)) and .commands == [\"dd\"]" totals.json
    is ".scribbled | (.written | near(16 * $MIB; 0.05)) and .syncs == 1" totals.json
    is ".[\"gone (deleted)\"] | (.read | near(8 * $MIB; 0.01)) and (.written | near(8 * $MIB; 0.01))" totals.json
    is ".[\"a/b c/closed\"] | (.written | near(8 * $MIB; 0.01)) and .commands == [\"head\"]" totals.json
    is ".synced.syncs == 25 and .[\"$2\"].written > 25 * 512 and ([.[\"(unknown)\"] | .read, .written] | add // 0) == 0" totals.json
    adds_up_to_the_device
}

# bats test_tags=alone
@test "buffered, mapped, direct, deleted and closed files add up to the device on ext4" { every_kind_of_io_is_named_on ext4 '(journal)'; }
# bats test_tags=alone
@test "buffered, mapped, direct, deleted and closed files add up to the device on XFS" { every_kind_of_io_is_named_on xfs '(journal)'; }
# bats test_tags=alone
@test "buffered, mapped, direct, deleted and closed files add up to the device on btrfs" { every_kind_of_io_is_named_on btrfs '(metadata)'; }

@test "small direct reads and writes are their file's and their process's, by any engine" {
    private_disk 400M
    for type in ext4 xfs btrfs; do
        [ "$type" = ext4 ] || { umount "$MNT" && wipefs -qa "$DEVICE"; }
        filesystem $type
        cold_file "$MNT/file" 4
        "$DMON" run --trace --json --output run.json -- sh -c "dd if=$MNT/file of=/dev/null bs=4k iflag=direct status=none
            $DMON probe queue $MNT/file --depth 4 --block 4k --time 50ms >/dev/null 2>&1 || true"
        is "(.files[0] | .path == \"$MNT/file\") and (.files[0].read_bytes / (.devices[] | select(.device == \"$NAME\").read_bytes) | near(1; 0.02))" run.json
        start_printing procs.json --trace --view procs -I 100ms "$NAME"
        dd if=/dev/zero of="$MNT/file" bs=4k count=256 oflag=direct conv=notrunc status=none
        stop_logging
        is -s "map(select(.command == \"dd\").write_bytes) | max >= $MIB" procs.json
    done
}

@test "run follows a file through a rename, and has the journal that the command caused" {
    private_disk 128M
    filesystem ext4
    "$DMON" run --trace --json --output run.json -- sh -c "cd $MNT && head -c 4M /dev/zero >.part && mv .part whole && sync whole"
    is "[.files[] | select(.path | startswith(\"$MNT\")) | [.path[-5:], .dirtied_bytes / $MIB, .write_bytes / $MIB]] == [[\"whole\", 4, 4]]" run.json
    is '.files[] | select(.path == "(journal)") | .write_bytes > 0' run.json
    has "$("$DMON" run --trace -- "$WORKLOAD" litter "$MNT" 100 2>&1)" ' 3[0-9]{2}k .*\(rest\)'
}

@test "a sync's time is its file's, on each filesystem" {
    known_disk 400
    for type in ext4 xfs btrfs; do
        [ "$type" = ext4 ] || { tune flush_us=0 && umount "$MNT" && wipefs -qa "$DEVICE"; }
        filesystem $type
        tune flush_us=20000
        "$DMON" run --trace --json --output run.json -- sh -c "for i in 1 2 3; do echo >>$MNT/log && sync $MNT/log && sleep 0.1; done"
        is ".files[] | select(.path == \"$MNT/log\") | .syncs == 3 and .sync_ms > 19" run.json
    done
}

@test "a file in another mount namespace has its own path, and on btrfs its device" {
    private_disk 300M
    filesystem btrfs
    btrfs -q subvolume create "$MNT/volume"
    cold_file "$MNT/volume/file" 8
    cold_file "$MNT/volume/left" 2
    umount "$MNT"
    mkdir inside
    watch_files
    inside=(unshare -m sh -c "mount -o subvol=volume $DEVICE inside && exec \"\$@\"" -)
    # Once its namespace has gone, a file has only its path in the filesystem.
    kill -STOP "$LOGGER"
    "${inside[@]}" cat inside/left >/dev/null
    kill -CONT "$LOGGER"
    eventually grep -q /left files.json
    start "${inside[@]}" "$WORKLOAD" pin inside/file $((8 * MIB)) >pinned
    eventually test -s pinned
    start "${inside[@]}" dd if=/dev/zero of=inside/log bs=4k oflag=dsync status=none
    eventually grep -q inside/log files.json
    stop_watching
    is ".[\"$NAME:/volume/left\"].read | near(2 * $MIB; 0.01)" totals.json
    is ".[\"$WORK/inside/file\"].read | near(8 * $MIB; 0.01)" totals.json
    is ".[\"$WORK/inside/log\"].written > 0" totals.json
}

@test "what is compressed, or goes straight to a device, is named too" {
    private_disk 300M
    filesystem btrfs compress-force=zstd
    watch_files
    head -c 12M /dev/urandom | base64 >"$MNT/text"
    sync -f "$MNT"
    stop_watching
    is ".text.written > 0.9 * $WRITTEN and .text.written < 14 * $MIB" totals.json
    private_disk 64M
    "$DMON" run --trace --json --output run.json -- dd if="$DEVICE" of=/dev/null bs=64k count=64 iflag=direct status=none
    is ".files[0] | .path == \"$DEVICE\" and .read_bytes == 4 * $MIB and .hit_pct == null" run.json
}

# bats test_tags=long
@test "more files than fit are counted in the rest, and the sum stays true" {
    private_disk 600M
    filesystem xfs
    watch_files -I 1s
    "$WORKLOAD" litter "$MNT" 30000
    stop_watching
    is "length < 2000 and .[\"(rest)\"].written > 20000 * 4096" totals.json
    adds_up_to_the_device
    lacks "$(cat log.csv)" 'lost: .*a map'
}

@test "a recording keeps the busiest files, and each device's sum" {
    private_disk 128M
    filesystem ext4
    watch_files --record rec
    "$WORKLOAD" litter "$MNT" 200
    cold_file "$MNT/large" 8
    stop_watching
    "$DMON" replay rec --view files --json "$NAME" >kept.json
    is -s "(map(.write_kib_s * .interval_s * 1024) | add | near($WRITTEN; 0.01)) and any(.path == \"$MNT/large\") and length < 150" kept.json
}

# bats test_tags=alone
@test "run lists the command's busiest files, and no one else's" {
    private_disk 128M
    filesystem ext4
    for name in other small large; do cold_file "$MNT/$name" $((${#name} * 2)); done
    truncate -s 1M "$MNT/small"
    start "$WORKLOAD" threads "$MNT/other"
    "$DMON" run --trace --sync --json --output run.json -- sh -c "cat $MNT/small $MNT/large >$MNT/copy"
    is "[.files[] | select(.path | startswith(\"$MNT/\")) | [.path[-4:], .read_bytes / $MIB, .write_bytes / $MIB]] ==
        [[\"copy\", 0, 11], [\"arge\", 10, 0], [\"mall\", 1, 0]]" run.json
    keep_cached "$MNT/large" $((10 * MIB))
    has "$("$DMON" run --trace -- cat "$MNT/large" 2>&1 >/dev/null)" " 10M +100.0 .*$MNT/large"
}

@test "devices say how much is sequential, and how much is metadata" {
    private_disk 256M
    filesystem ext4
    cold_file "$MNT/file" 64
    "$WORKLOAD" litter "$MNT" 3000
    pattern_of() {
        rm -f log.csv
        start_logging --trace "$NAME"
        "$@" >/dev/null
        stop_logging
        output=$(jq -s "map(select(.device == \"$NAME\")) | max_by(.ops_s)" log.json)
    }
    pattern_of dd if="$MNT/file" bs=64k iflag=direct status=none
    is '.sequential_pct > 95 and .metadata_pct < 1'
    pattern_of dd if=/dev/zero of="$MNT/large" bs=1M count=100 conv=fsync status=none
    # A sample can have the ends of these requests, and not their starts, where they are judged.
    is -s "map(select(.device == \"$NAME\") | .sequential_pct) | max > 70" log.json
    pattern_of "$BUILD/rig/reread" "$MNT/file" uniform 3000
    is '.sequential_pct < 5 and .metadata_pct < 1'
    umount "$MNT" && mount "$DEVICE" "$MNT"
    pattern_of ls -l "$MNT"
    is '.metadata_pct == 100'
    is -s "map(select(.device == \"$NAME\" and .ops_s == 0)) | last | .metadata_pct == null" log.json
}

@test "without tracing, descriptors tell which files are in use, and the rest is unknown" {
    known_disk 256
    filesystem ext4
    cold_file "$MNT/read" 64
    cold_file "$MNT/unused" 1
    tune kib_s=1024
    start "${AHEAD[@]}" dd if="$MNT/read" of=/dev/null bs=64k iflag=direct status=none 7<"$MNT/unused"
    reader=$PID
    start sh -c "while printf %8192s; do sleep 0.05; done >$MNT/written"
    run --separate-stderr "$DMON" --view files --json -n 3 -I 400ms "$NAME"
    is -s "map(select(.path == \"$MNT/read\")) | length == 3 and (last | .pid == $reader and .command == \"dd\" and .device == \"$NAME\" and
        .advance_kib_s > 0 and .cached_bytes == 0 and .read_kib_s == null and .hit_pct == null and .syncs_s == null)"
    is -s "map(select(.path == \"$MNT/written\")) | last | .dirty_bytes > 0 and .write_kib_s == null"
    lacks "$output" unused
}

@test "key 5 shows the files, and with t their rates" {
    known_disk 128
    filesystem ext4
    cold_file "$MNT/table" 64
    tune kib_s=2048
    start dd if="$MNT/table" of=/dev/null bs=16k iflag=direct status=none
    terminal 80 24
    enter "$DMON -I 200ms $NAME"
    shows 'L\(q\)'
    keys 5 && shows "^ +[0-9]{3,4} +0 +0 +64M +$NAME +dd .*/table"
    keys t && shows 'disk r +disk w'
    shows '^ +[0-9]{3,4} +0 .* dd .*/table'
}
