#!/usr/bin/env bats
# Trouble with the device itself.
# shellcheck source=tests/incidents/stage.bash
source "$BATS_TEST_DIRNAME/stage.bash"

@test "stall: a disk hangs under a reader" {
    disk
    tune overhead_us=2000
    load_as reader read "$MNT/data" 4 1
    reader=$PID
    begin_asking
    tune hang=1
    answer
    cause stall "$NAME"
    names victims "^reader\[$reader\]"
}

@test "stall: it hung under sqlite3 before the watch, and is asked about by its path" {
    disk
    commits "$MNT/db"
    tune hang=1
    sleep 0.5
    ABOUT=$MNT ask
    cause stall "$NAME"
    names victims "^sqlite3\[$PID\]"
}

@test "stall: cat hangs on its way to a file, where dmon must not follow" {
    disk
    mkdir -p "$MNT/a/b"
    umount "$MNT"
    mount -o no_prefetch_block_bitmaps "$DEVICE" "$MNT"
    tune hang=1
    start cat "$MNT/a/b/file"
    ask
    cause stall "$NAME"
    names victims "^cat\[$PID\]"
}

@test "no stall: each request takes half a second" {
    disk
    tune overhead_us=500000
    load_as reader read "$MNT/data" 4 1
    ask
    cause slowdown "$NAME"
}

@test "tail: one read in 100 takes 300 ms" {
    disk
    tune overhead_us=1000 slow_every=100 slow_us=300000
    load_as reader read "$MNT/data" 4 1
    ask
    cause tail "$NAME"
    names victims "^reader\[$PID\]"
}

@test "tail: a quick drive pauses for 40 ms now and then under sqlite3" {
    disk
    commits "$MNT/db"
    tune overhead_us=50 slow_every=61 slow_us=40000
    ask
    cause tail "$NAME"
    names victims "^sqlite3"
}

@test "no tail: a hard disk whose cache holds half of what is read" {
    disk
    tune overhead_us=300 cache_kib=1024 miss_us=10000
    truncate -s 2M "$MNT/data"
    load_as reader read "$MNT/data" 4 1
    ask
    no_trouble
}

@test "slowdown: reads go from 2 to 100 ms" {
    disk
    tune overhead_us=2000
    load_as reader read "$MNT/data" 4 1
    reader=$PID
    begin_asking
    tune overhead_us=100000
    answer
    cause slowdown "$NAME"
    names victims "^reader\[$reader\]"
}

@test "slowdown: a volume's burst credit ends under eight writers" {
    disk
    tune quota_ops_s=1000
    load_as writer write "$MNT/data" 16 8
    begin_asking
    tune quota_ops_s=30
    answer
    cause slowdown "$NAME"
}

@test "no slowdown: the requests grow from 4 kB to 1 MB" {
    disk
    tune overhead_us=1000 kib_s=50000
    load_as reader read "$MNT/data" 4 1
    small=$PID
    begin_asking
    kill "$small"
    load_as reader read "$MNT/data" 1024 1
    answer
    no_trouble
    no_culprit
}

@test "errors: every read fails" {
    disk
    tune fail=1
    again "dd if=$MNT/data of=/dev/null bs=4k count=1 iflag=direct; sleep 0.05"
    ask
    cause errors "$NAME"
    names victims '^dd'
    says EIO
}

@test "errors: writes begin to fail under rsync" {
    disk
    head -c 8M /dev/urandom >source
    again "rsync -I --fsync source $MNT/copy; sleep 0.1"
    begin_asking
    tune fail=1
    answer
    cause errors "$NAME"
}

@test "no errors: a program's own calls fail, on a disk that is mounted read-only" {
    disk
    mount -o remount,ro "$MNT"
    again "cat $MNT/missing; touch $MNT/new; sleep 0.05"
    ask
    cause not_storage
}

@test "discards: fstrim beside a reader" {
    disk 320 xfs
    tune overhead_us=500 channels=1 discard_us=150000
    load_as reader read "$MNT/data" 4 1
    reader=$PID
    again "fstrim $MNT"
    ask
    cause discards "$NAME"
    names process '^fstrim'
    names victims "^reader\[$reader\]"
}

@test "discards: a stream of small ones, on the bare device" {
    known_disk 1024
    tune channels=1 discard_us=20000
    start blkdiscard -f -p 64k "$DEVICE"
    ask
    cause discards "$NAME"
    names process "^blkdiscard\[$PID\]"
}

@test "no discards: a few quick ones beside a reader" {
    disk 320 xfs
    tune overhead_us=2000 discard_us=500
    load_as reader read "$MNT/data" 4 1
    again "fstrim -l 1M $MNT; sleep 0.3"
    ask
    cause serial "$NAME"
    names process '^reader'
}

@test "pair: a stall on one disk and slow flushes on another" {
    disk
    hung=$NAME
    load_as reader read "$MNT/data" 4 1
    tune hang=1
    disk
    commits "$MNT/db"
    tune flush_us=20000
    ABOUT="$hung $NAME" ask
    holds ".causes | map([.kind, .device]) | sort == [[\"flush_bound\", \"$NAME\"], [\"stall\", \"$hung\"]]"
}

@test "pair: a tail that three wait for comes before a serial reader on another disk" {
    disk
    tailing=$NAME
    tune overhead_us=1000 slow_every=50 slow_us=200000
    for _ in 1 2 3; do load_as victim read "$MNT/data" 4 1; done
    disk
    tune overhead_us=5000
    load_as reader read "$MNT/data" 4 1
    ABOUT="$tailing $NAME" ask
    holds ".causes | map([.kind, .device]) == [[\"tail\", \"$tailing\"], [\"serial\", \"$NAME\"]]"
}

@test "discards: rm frees large files on ext4, and a program that syncs waits for it" {
    known_disk 512
    echo $((4 << 20)) >"/sys/block/$NAME/queue/discard_max_bytes"
    filesystem ext4 discard
    for each in 1 2 3 4 5; do fallocate -l 48M "$MNT/old$each"; done
    sync -f "$MNT"
    tune overhead_us=300 discard_us=130000 channels=1
    load_as orders sync "$MNT/log" 1 1 2000
    again "for each in $MNT/old*; do rm \$each; sleep 1.6; done"
    ask
    cause discards "$NAME"
    names victims '^orders'
    holds '.causes[0].culprits | all(startswith("rm"))'
}
