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
    holds '.verdict | test("sync less") | not'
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

@test "busy: a reader beside a deep queue, and no quiet past to tell what that costs it" {
    disk
    tune overhead_us=2000 channels=1
    load_as reader read "$MNT/data" 4 1
    victim=$PID
    load_as reader read "$MNT/data" 4 32
    ask
    cause busy "$NAME"
    names process "^reader\[$PID\]"
    names victims "^reader\[$victim\]"
}

@test "no contention: the same pair on a disk that serves all at once" {
    disk
    tune overhead_us=4000 kib_s=50000
    load_as small read "$MNT/data" 4 1
    load_as large read "$MNT/data" 1024 2
    ask
    no_culprit
}

@test "contention: a new process with a deep queue uses up a volume's quota" {
    disk
    tune overhead_us=500 quota_ops_s=500
    load_as reader read "$MNT/data" 4 1 4000
    begin_asking
    load_as reader read "$MNT/data" 4 16
    answer
    cause contention "$NAME"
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

@test "no saturated: the queue grows on a disk that serves all at once" {
    disk
    tune overhead_us=4000
    load_as reader read "$MNT/data" 4 2
    begin_asking
    load_as reader read "$MNT/data" 4 16
    answer
    cause serial "$NAME"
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
    holds ".causes | map([.kind, .device]) == [[\"contention\", \"$NAME\"], [\"full\", \"$full\"]]"
    names process '^large'
}

@test "contention: two equal backups begin, and both are named" {
    disk
    tune overhead_us=1000 kib_s=20000 channels=1
    load_as small read "$MNT/data" 4 1
    begin_asking
    load_as backup1 read "$MNT/data" 512 1
    load_as backup2 read "$MNT/data" 512 1
    answer
    cause contention "$NAME"
    names victims '^small'
    holds '.causes[0].culprits | map(.[:7]) | sort == ["backup1", "backup2"]'
}

@test "contention: one large sync leaves sqlite3 without a single request for seconds, on XFS" {
    disk 900 xfs
    commits "$MNT/db"
    victim=$PID
    tune overhead_us=4000 kib_s=60000 channels=1 flush_us=3000
    begin_asking
    start dd if=/dev/zero of="$MNT/dump" bs=1M count=400 conv=fsync status=none
    answer
    cause contention "$NAME"
    names process "^dd\[$PID\]"
    names victims "^sqlite3\[$victim\]"
}

@test "contention: the dump was all written to the cache before the watch" {
    disk 900
    commits "$MNT/db"
    victim=$PID
    echo 16 >"/sys/block/$NAME/queue/nr_requests" # what is in flight when tracing begins has no owner
    tune overhead_us=4000 kib_s=30000 channels=1 flush_us=3000
    start dd if=/dev/zero of="$MNT/dump" bs=1M count=600 conv=fsync status=none
    eventually sh -c "[ \$(stat -c %s $MNT/dump) = $((600 << 20)) ]"
    ask
    cause contention "$NAME"
    names process "^dd\[$PID\]"
    names victims "^sqlite3\[$victim\]"
}

@test "contention: a reader starves behind a deep queue of bulk that was there before the watch" {
    disk
    tune overhead_us=1000 kib_s=20000 channels=1
    load_as query read "$MNT/data" 8 1
    victim=$PID
    load_as scan read "$MNT/data" 1024 32
    ask
    cause contention "$NAME"
    names process "^scan\[$PID\]"
    names victims "^query\[$victim\]"
    says 'Without scan'
}

@test "contention: reads wait behind slow flushes that were there before the watch" {
    disk
    tune overhead_us=500 channels=1 flush_us=15000
    load_as query read "$MNT/data" 8 1
    victim=$PID
    start dd if=/dev/zero of="$MNT/log" bs=4k oflag=dsync status=none
    ask
    cause contention "$NAME"
    names process "^dd\[$PID\]"
    names victims "^query\[$victim\]"
}

@test "pair: sqlite3 and rm wait for different things on one disk, and both are listed" {
    disk 600
    tree 1500
    for each in {1..20}; do seq -f "$MNT/tree/%g/$each" 1500 | xargs sh -c 'echo text | tee "$@"' sh >/dev/null; done
    umount "$MNT" && mount -o noatime "$DEVICE" "$MNT"
    sqlite3 "$MNT/db" 'pragma journal_mode=wal; create table t(x)' >/dev/null
    seq -f 'insert into t values(%g);' 100000 >commits.sql
    tune overhead_us=4000 kib_s=60000 channels=1 flush_us=3000
    start sqlite3 "$MNT/db" 'pragma synchronous=full' '.read commits.sql'
    victim=$PID
    start rm -r "$MNT/tree"
    ask
    holds "[.causes[].victims[]] | any(. == \"sqlite3[$victim]\")"
    holds '[.causes[] | .victims + .culprits | .[]] | any(startswith("rm"))'
}

@test "contention: a loader holds a file's lock, on a disk with room to spare" {
    disk
    tune overhead_us=1000 kib_s=10000
    ln -s "$(command -v dd)" loader
    start ./loader if=/dev/zero of="$MNT/data" bs=1M oflag=direct,append conv=notrunc status=none
    loader=$PID
    load_as query read "$MNT/data" 4 1
    ask --pid "$PID"
    cause contention "$NAME"
    names process "^loader\[$loader\]"
    names victims "^query\[$PID\]"
    holds '.causes[0].command == null'
}

@test "contention: the holder of an flock waits for the disk" {
    disk
    tune overhead_us=4000
    start flock -F "$MNT/lock" dd if="$MNT/data" of=/dev/null bs=4k iflag=direct status=none
    holder=$PID
    eventually grep -q "FLOCK.* $holder " /proc/locks
    start flock "$MNT/lock" true
    ask --pid "$PID"
    cause contention "$NAME"
    names process "^dd\[$holder\]"
}

@test "no contention: the holder of an flock only sleeps" {
    disk
    start flock -F "$MNT/lock" sleep 60
    holder=$PID
    eventually grep -q "FLOCK.* $holder " /proc/locks
    start flock "$MNT/lock" true
    ask --pid "$PID"
    cause not_storage
    says "sleep\[$holder\] holds"
}

@test "metadata: chown fills a small journal, and a program that makes one file waits for it" {
    known_disk 256
    mkfs.ext4 -q -b 4096 -J size=4 -N 60000 -I 1024 -E lazy_itable_init=0,lazy_journal_init=0,nodiscard "$DEVICE"
    mount_new "$DEVICE" -o noatime,no_prefetch_block_bitmaps
    mkdir "$MNT/uploads"
    seq -f "$MNT/uploads/%g" 20000 | xargs touch
    sync -f "$MNT"
    tune overhead_us=2000 kib_s=6000 channels=1
    load_as webapp make "$MNT/session" 1 1 3000
    again "chown -R 1 $MNT/uploads; chown -R 2 $MNT/uploads"
    sleep 1
    ask
    names process '^chown'
    names victims '^webapp'
}

@test "contention: untraced, a light writer that begins with the backup is not blamed" {
    disk
    cold_file "$MNT/other" 8
    tune overhead_us=500 kib_s=40000 channels=1
    load_as reader read "$MNT/data" 4 1
    install -d "$WORK/kept"
    "$DMON" --quiet --record "$WORK/kept/recording" -I 1s -n 9 "$NAME" &
    local recorder=$!
    sleep 4
    load_as bystander write "$MNT/other" 4 1
    load_as backup read "$MNT/data" 256 1
    wait "$recorder"
    cause contention "$NAME"
    holds ".causes[0].culprits == [\"backup[$PID]\"]"
}

@test "contention: without root, the gain from losing an unseen load is not put down to a seen one" {
    disk
    cold_file "$MNT/other" 8
    chmod a+rw "$MNT/data" "$MNT/other"
    tune overhead_us=500 kib_s=40000 channels=1
    as_nobody
    cp "$BUILD/rig/load" reader && cp reader writer
    local unprivileged=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    start "${unprivileged[@]}" ./reader read "$MNT/data" 4 1
    install -d -o 65534 "$WORK/kept"
    "${NOBODY[@]}" --quiet --record "$WORK/kept/recording" -I 1s -n 9 "$NAME" &
    local recorder=$!
    sleep 4
    start "${unprivileged[@]}" ./writer write "$MNT/other" 256 2
    load_as backup read "$MNT/data" 256 2
    wait "$recorder"
    cause contention "$NAME"
    holds '.verdict | test("Without (writer and that other load|that other load and writer), reader")'
}
