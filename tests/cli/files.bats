#!/usr/bin/env bats
# dmon files.
load ../rig/rig
bats_require_minimum_version 1.5.0

half_cached() {
    private_disk 128M
    filesystem ext4
    cold_file "$MNT/file" 24
    keep_cached "$MNT/file" $((12 << 20))
}

@test "a half-cached file is shown so, as fincore does, and looking caches nothing" {
    half_cached
    reads=$(counter 1)
    run "$DMON" files "$MNT/file" --json
    is ".size_bytes == 25165824 and .cached_bytes == $(fincore -bno RES "$MNT/file") and .cached_pct == 50
        and .dirty_bytes == 0 and .extents == $(filefrag "$MNT/file" | awk '{ print $2 }')"
    has "$("$DMON" files "$MNT/file")" ' #{10,12}[+:]?\.{11,14} '
    [ "$(counter 1)" = "$reads" ]
}

@test "--evict says what really went, dirty data included" {
    half_cached
    head -c 1M /dev/urandom >"$MNT/dirty"
    run "$DMON" files "$MNT/dirty" --json
    is '.dirty_bytes == 1048576'
    let_go
    run "$DMON" files --evict "$MNT" --json
    is -s 'length == 2 and all(.cached_bytes == 0) and (map(.evicted_bytes) | add | near(13631488; 0.1))'
    [ "$(fincore -bno RES "$MNT/file" | xargs)" = 0 ]
}

@test "a walk follows no symlink, opens no FIFO, and counts a hard link once" {
    mkdir -p tree/sub outside
    echo a >tree/a
    echo b >$'tree/sub/=b\n'
    echo c >outside/c
    ln tree/a tree/sub/same
    ln -s ../outside tree/link
    mkfifo tree/fifo
    run timeout 60 "$DMON" files tree tree/sub --json
    [ "$status" = 0 ]
    is -s 'length == 2 and any(.path == "tree/sub/=b\\n")'
    has "$("$DMON" files tree)" '^ +4 .* total of 2 files$'
    [ "$("$DMON" files --csv tree | head -n 1)" = path,size_bytes,cached_bytes,cached_pct,dirty_bytes,extents ]
}

@test "what the kernel hides is unknown; an unreadable file is reported, and the rest listed" {
    half_cached
    as_nobody
    install -m 600 /dev/null "$MNT/secret"
    chmod 644 "$MNT/file"
    run --separate-stderr "${NOBODY[@]}" files "$MNT/secret" "$MNT/file" --json
    [ "$status" = 1 ]
    is '.size_bytes == 25165824 and .cached_bytes == null and .cached_pct == null'
    # shellcheck disable=SC2154 # run sets it
    has "$stderr" 'cannot read .*secret: Permission denied'
}

@test "on overlayfs a cached file is not shown as uncached" {
    half_cached
    mkdir empty
    mount_new -t overlay -o "lowerdir=$MNT:$WORK/empty" none
    run "$DMON" files "$MNT/file" --json
    is '.cached_pct == 50'
}

@test "a sparse file of 1 TiB is no trouble" {
    private_disk 64M
    filesystem ext4
    truncate -s 1T "$MNT/sparse"
    echo data | dd of="$MNT/sparse" bs=1G seek=600 conv=notrunc status=none
    run "$DMON" files "$MNT/sparse"
    has "$output" '1T +4k .* \.{14}:\.{9} '
}

@test "what is on its way to the disk counts as dirty" {
    known_disk 128
    filesystem ext4
    head -c 1M /dev/zero >"$MNT/file"
    sync -f "$MNT"
    dd if=/dev/zero of="$MNT/file" bs=1M count=1 conv=notrunc status=none
    tune hang=1
    start sync -d "$MNT/file"
    # shellcheck disable=SC2016 # awk's fields
    eventually awk '{ exit $2 == 0 }' "/sys/block/$NAME/inflight"
    run "$DMON" files --json "$MNT/file"
    is '.dirty_bytes == 1048576'
}

@test "a block device has its size and its own cache" {
    private_disk 64M
    keep_cached "$DEVICE" $((16 << 20))
    run "$DMON" files --json "$DEVICE"
    is '.size_bytes == 67108864 and .cached_pct == 25 and .extents == null'
}

@test "an error about a long path keeps its start and its cause" {
    mkdir -p "top/$(printf 'a/%.0s' {1..1100})"
    run -1 --separate-stderr prlimit --nofile=1024 "$DMON" files top
    has "${stderr-}" '^dmon: cannot read top/a/.*\.\.\..*: Too many open files$'
    run -1 "$DMON" probe latency "top/$(printf 'b/%.0s' {1..1100})"
    has "$output" 'No such file or directory$'
}

@test "--sort orders the files, and --summarize adds up each directory" {
    mkdir -p tree/big/deep tree/small tree/empty
    truncate -s 3M tree/big/a && truncate -s 4M tree/big/deep/b && truncate -s 1M tree/small/c && truncate -s 2M tree/d
    [ "$("$DMON" files --json --sort size_bytes tree | jq -r .path | xargs)" = 'tree/big/deep/b tree/big/a tree/d tree/small/c' ]
    [ "$("$DMON" files --json --sort -path tree | jq -r .path | head -n 1)" = tree/small/c ]
    [ "$("$DMON" files --json --summarize --sort size_bytes tree | jq -r '"\(.path) \(.files) \(.size_bytes / 1048576)"' | xargs)" = \
        'tree 4 10 tree/big 2 7 tree/big/deep 1 4 tree/small 1 1' ]
    has "$("$DMON" files --summarize tree/small tree/d | tail -n 1)" '^ +3M .* total of 2 files'
    run "$DMON" files --sort pid tree
    [ "$status" = 2 ]
    has "$output" 'give one of .*cached_bytes'
}

@test "--one-file-system leaves out what is mounted below" {
    mount_new -t tmpfs none
    echo >"$MNT/inner" && echo >outer
    [ "$("$DMON" files --json --sort path . | jq -r .path | xargs)" = './mnt0/inner ./outer' ]
    [ "$("$DMON" files --json --one-file-system . | jq -r .path)" = ./outer ]
}
