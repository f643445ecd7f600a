#!/usr/bin/env bats
# The limits of a disk that several requests share.
# shellcheck source=tests/incidents/stage.bash
source "$BATS_TEST_DIRNAME/stage.bash"

@test "contention: tar begins to read beside PostgreSQL" {
    postgres 10 -c shared_buffers=1MB
    cold_file "$MNT/archive" 200
    "$DMON" files --evict "$MNT/pg" >/dev/null
    blockdev --setra 2048 "$DEVICE"
    tune overhead_us=1000 kib_s=27000 channels=1
    pgbench -S -c 2
    begin_asking
    start tar -cf /dev/zero "$MNT/archive" 2>/dev/null
    tar=$PID
    answer
    cause contention "$NAME"
    names process "^tar\[$tar\]"
    names file "^$MNT/archive$"
    names victims '^postgres'
    says 'instead of'
}

@test "contention: sqlite3's flushes queue behind a backup that was there first" {
    disk 512
    cold_file "$MNT/archive" 250
    commits "$MNT/db"
    victim=$PID
    tune overhead_us=300 flush_us=500 kib_s=20000 channels=1
    start setsid rsync --inplace "$MNT/archive" copy
    LOOPS+=("$PID")
    ask
    cause contention "$NAME"
    names process '^rsync'
    names victims "^sqlite3\[$victim\]"
    lacks "$output" 'sync less'
}

@test "contention: PostgreSQL's checkpoint holds up its own clients" {
    postgres 20 -c shared_buffers=256MB -c full_page_writes=off
    sql 'update pgbench_accounts set abalance = 1 where aid % 60 = 0'
    tune overhead_us=300 kib_s=20000 channels=1
    pgbench -N -c 4
    begin_asking
    start sql checkpoint 2>/dev/null
    answer
    cause contention "$NAME"
    names process '^postgres: checkpointer'
    names victims '^postgres\['
}

@test "contention: a deep queue of the same program's small reads" {
    disk
    tune overhead_us=2000 channels=1
    load_as reader read "$MNT/data" 4 1
    victim=$PID
    load_as reader read "$MNT/data" 4 32
    ask
    cause contention "$NAME"
    names process "^reader\[$PID\]"
    names victims "^reader\[$victim\]"
}

@test "no contention: the same pair on a disk that serves all at once" {
    disk
    tune overhead_us=4000 kib_s=50000
    load_as small read "$MNT/data" 4 1
    load_as large read "$MNT/data" 1024 2
    ask
    cause busy "$NAME"
}

@test "saturated: the queue grows, and a volume's quota gives no more" {
    disk
    tune overhead_us=500 quota_ops_s=500
    load_as reader read "$MNT/data" 4 1 4000
    begin_asking
    load_as reader read "$MNT/data" 4 16
    answer
    is '.causes | length == 1 and (.[0].kind | IN("saturated", "contention"))'
}

@test "saturated: more clients of one program meet a quota" {
    disk
    tune quota_ops_s=400
    load_as reader read "$MNT/data" 4 2
    early=$PID
    begin_asking
    kill "$early"
    load_as reader read "$MNT/data" 4 16
    answer
    cause saturated "$NAME"
    says 'quota on ops/s'
}

@test "saturated: a probe finds that a hard disk has no more to give, and writes nothing" {
    disk
    tune overhead_us=9000 channels=1
    load_as reader read "$MNT/data" 4 8
    sync -f "$MNT"
    written=$(counter 7)
    ask --probe 2>said
    cause saturated "$NAME"
    names process "^reader\[$PID\]"
    file_has said "probing $NAME .*nothing is written"
    [ "$(counter 7)" = "$written" ]
}

@test "no saturated: a probe finds room on a disk that is just as busy" {
    disk
    tune overhead_us=9000
    load_as reader read "$MNT/data" 4 8
    ask --probe
    cause serial "$NAME"
    says 'has more to give'
}

@test "busy: a steady queue on a disk that serves one at a time" {
    disk
    tune overhead_us=2000 channels=1
    load_as reader read "$MNT/data" 4 8
    ask
    cause busy "$NAME"
    names process "^reader\[$PID\]"
    says 'why --probe'
}

@test "busy: the queue grows on a disk that serves all at once" {
    disk
    tune overhead_us=4000
    load_as reader read "$MNT/data" 4 2
    begin_asking
    load_as reader read "$MNT/data" 4 16
    answer
    cause busy "$NAME"
}

@test "pair: contention on one disk, and a full filesystem on another" {
    disk 64
    full=$NAME
    fallocate -l 64M "$MNT/rest" 2>/dev/null || true
    again "dd if=/dev/zero bs=64k count=1 >>$MNT/log; sleep 0.1"
    disk
    tune overhead_us=300 kib_s=30000 channels=1
    load_as small read "$MNT/data" 4 1
    load_as large write "$MNT/data" 1024 1
    ABOUT="$full $NAME" ask
    is ".causes | map([.kind, .device]) == [[\"contention\", \"$NAME\"], [\"full\", \"$full\"]]"
    names process '^large'
}
