#!/usr/bin/env bats
# Trouble that programs and filesystems make.
# shellcheck source=tests/incidents/stage.bash
source "$BATS_TEST_DIRNAME/stage.bash"

@test "flush_bound: sqlite3 commits on a drive whose flush takes 20 ms" {
    disk
    commits "$MNT/db"
    tune overhead_us=200 flush_us=20000
    ask
    cause flush_bound "$NAME"
    names process "^sqlite3\[$PID\]"
    names file "^$MNT/db-wal"
}

@test "flush_bound: PostgreSQL's log" {
    postgres 1
    tune overhead_us=100 flush_us=8000
    pgbench -c 4
    ask
    cause flush_bound "$NAME"
    names process '^postgres'
    names file "^$MNT/pg/pg_wal/"
}

@test "no flush_bound: as many commits, with cheap flushes" {
    disk
    commits "$MNT/db"
    tune overhead_us=3000
    ask
    cause serial "$NAME"
    names process "^sqlite3\[$PID\]"
}

@test "writeback: dd is held by the device's limit on dirty data" {
    disk
    limit_dirty_data
    tune kib_s=4096 channels=1
    start dd if=/dev/zero of="$MNT/big" bs=64k count=4000 status=none
    ask
    cause writeback "$NAME"
    names process "^dd\[$PID\]"
    names file "^$MNT/big$"
}

@test "writeback: so is rsync, as its own user sees without tracing" {
    disk
    limit_dirty_data
    truncate -s 200M source
    chown 65534 "$MNT"
    tune kib_s=4096 channels=1
    as_nobody
    start setsid "${NOBODY[@]:0:4}" rsync --inplace source "$MNT/copy"
    LOOPS+=("$PID")
    ASKER=("${NOBODY[@]}")
    ask
    cause writeback "$NAME"
    names process '^rsync'
    holds '.unseen | any(test("sudo")) and any(test("other users"))'
}

@test "no writeback: a writer that the disk keeps up with" {
    disk
    limit_dirty_data
    tune kib_s=50000 channels=1
    again "dd if=/dev/zero bs=64k count=2 >>$MNT/log; sleep 0.1"
    ask
    no_trouble
}

@test "amplification: short runs of a file under a large read-ahead" {
    disk
    cold_file "$MNT/table" 128
    blockdev --setra 8192 "$DEVICE"
    tune overhead_us=200 kib_s=60000 channels=1
    again "$WORKLOAD strided $MNT/table; $DMON files --evict $MNT/table"
    ask
    cause amplification "$NAME"
    names process '^workload'
    names file "^$MNT/table$"
}

@test "amplification: head reads the start of many files" {
    disk
    for each in $(seq 100); do cold_file "$MNT/part$each" 1; done
    tune overhead_us=100
    again "head -qc 1024 $MNT/part*; $DMON files --evict $MNT"
    ask
    cause amplification "$NAME"
    names process '^head'
}

@test "no amplification: tar reads all that is fetched" {
    disk
    cold_file "$MNT/table" 200
    blockdev --setra 8192 "$DEVICE"
    tune kib_s=20000 channels=1
    start tar -cf /dev/zero "$MNT/table" 2>/dev/null
    ask
    cause healthy "$NAME"
}

@test "full: a log goes on failing to grow" {
    disk 64
    fallocate -l 64M "$MNT/rest" 2>/dev/null || true
    again "dd if=/dev/zero bs=64k count=1 >>$MNT/log; sleep 0.1"
    ask
    cause full "$NAME"
    names process '^dd'
}

@test "full: no inodes are left, so nothing reaches the disk" {
    private_disk 64M
    mkfs.ext4 -q -N 64 "$DEVICE"
    mount_new "$DEVICE"
    seq -f "$MNT/%g" 200 | xargs touch 2>/dev/null || true
    sync -f "$MNT"
    again "mkdir $MNT/new; sleep 0.1"
    ask
    cause full "$NAME"
    names process '^mkdir'
    says inodes
}

@test "full: rsync will have filled it within the minute" {
    disk
    fallocate -l 195M "$MNT/old"
    truncate -s 100M source
    start setsid rsync --bwlimit=1000 source "$MNT/copy"
    LOOPS+=("$PID")
    ask
    cause full "$NAME"
    names process '^rsync'
    says 'no space left in'
}

@test "no full: a full archive that is only read" {
    disk 64
    fallocate -l 64M "$MNT/rest" 2>/dev/null || true
    sync -f "$MNT"
    tune overhead_us=2000
    load_as reader read "$MNT/data" 4 1
    ask
    cause serial "$NAME"
    says 'Mind the health .*no space left'
}

@test "blocked: sqlite3 on a frozen filesystem" {
    disk
    commits "$MNT/db"
    fsfreeze --freeze "$MNT"
    ask
    cause blocked "$NAME"
    names victims "^sqlite3\[$PID\]"
    names command "^fsfreeze -u $MNT$"
}

@test "blocked: touch, which has no file open there" {
    disk 320 xfs
    fsfreeze --freeze "$MNT"
    start touch "$MNT/new"
    ask
    cause blocked "$NAME"
    names victims "^touch\[$PID\]"
}

@test "no blocked: a frozen filesystem that is only read" {
    disk
    tune overhead_us=2000
    fsfreeze --freeze "$MNT"
    load_as reader read "$MNT/data" 4 1
    ask
    cause serial "$NAME"
}

@test "pair: a frozen filesystem, and a walk over another disk's directories" {
    disk
    frozen=$NAME
    fsfreeze --freeze "$MNT"
    start touch "$MNT/new"
    disk
    tree 3000
    tune overhead_us=5000
    start du -s "$MNT"
    ABOUT="$frozen $NAME" ask
    holds ".causes | map([.kind, .device]) | sort == [[\"blocked\", \"$frozen\"], [\"metadata\", \"$NAME\"]]"
}

@test "flush_bound: each of many files is synced once, and none is given the whole wait" {
    disk
    tune overhead_us=4000 flush_us=15000 channels=1
    again "dd if=/dev/zero of=\$(mktemp -p $MNT) bs=900 count=1 conv=fsync"
    ask
    cause flush_bound "$NAME"
    holds '.causes[0].file == null'
}

@test "serial: appends with O_SYNC, on a volume without a write cache" {
    known_disk 64
    echo 'write through' >"/sys/block/$NAME/queue/write_cache"
    filesystem ext4
    tune overhead_us=3000
    start dd if=/dev/zero of="$MNT/audit.log" bs=200 oflag=sync status=none
    ask
    cause serial "$NAME"
    says "syncs of $MNT/audit.log"
}
