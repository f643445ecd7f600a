#!/usr/bin/env bats
# The limits that lie in one program's way of asking.
# shellcheck source=tests/incidents/stage.bash
source "$BATS_TEST_DIRNAME/stage.bash"

@test "serial: dd reads a hard disk 4 kB at a time" {
    disk
    tune overhead_us=10000
    start dd if="$MNT/data" of=/dev/null bs=4k iflag=direct status=none
    ask
    cause serial "$NAME"
    names process "^dd\[$PID\]"
    names file "^$MNT/data$"
    says "reads of $MNT/data on"
}

@test "serial: a program's speed is not said to be that of one of its files" {
    disk
    for part in 1 2 3; do cold_file "$MNT/part$part" 1; done
    tune overhead_us=2000
    again "for part in $MNT/part?; do dd if=\$part of=/dev/null bs=4k iflag=direct; done"
    ask
    cause serial "$NAME"
    says "reads of $MNT/part[1-3] and other files on"
}

@test "serial: a quick drive, and a script that starts a process for each few reads" {
    disk
    tune overhead_us=50
    again "dd if=$MNT/data of=/dev/null bs=4k count=500 iflag=direct"
    ask
    cause serial "$NAME"
    names process '^dd'
}

@test "serial: without tracing, short-lived synchronous writers beside a reader that mostly sleeps" {
    disk
    echo 'write through' >"/sys/block/$NAME/queue/write_cache"
    tune overhead_us=500
    load_as reader read "$MNT/data" 4 1 50000
    again "dd if=/dev/zero of=$MNT/out bs=4k count=150 oflag=dsync"
    ASKER=(setpriv --bounding-set '-bpf,-perfmon,-sys_admin' "$DMON")
    ask
    holds '.unseen | any(test("cannot trace"))'
    cause serial "$NAME"
    names process '^dd'
}

@test "serial: an ordinary user gets the same, without tracing" {
    disk
    tune overhead_us=5000
    as_nobody
    start "${NOBODY[@]:0:4}" dd if="$MNT/data" of=/dev/null bs=4k iflag=direct status=none
    ASKER=("${NOBODY[@]}")
    ABOUT=$MNT ask --probe
    cause serial "$NAME"
    names process "^dd\[$PID\]"
    holds '.unseen | any(test("^Headroom: cannot read .*sudo"))'
}

@test "metadata: du walks a cold tree" {
    disk
    tree 3000
    tune overhead_us=5000
    start du -s "$MNT"
    ask
    cause metadata "$NAME"
    names process "^du\[$PID\]"
}

@test "metadata: find does, as its own user sees without tracing" {
    disk
    tree 3000
    tune overhead_us=5000
    as_nobody
    start "${NOBODY[@]:0:4}" find "$MNT/tree" -size +1M
    ASKER=("${NOBODY[@]}")
    ABOUT=$MNT ask
    cause metadata "$NAME"
    names process "^find\[$PID\]"
}

@test "no metadata: tar reads as many small files, whose inodes are cached" {
    disk
    "$WORKLOAD" litter "$MNT" 3000
    "$DMON" files --evict "$MNT" >/dev/null
    tune overhead_us=5000
    start tar -cf /dev/zero --exclude=data "$MNT" 2>/dev/null
    ask
    cause serial "$NAME"
    names process "^tar\[$PID\]"
}

@test "cache_misses: a file is evicted between sqlite3's queries" {
    disk
    sqlite3 "$MNT/db" 'create table t as select randomblob(1000) x from generate_series(1, 4000)'
    sync -f "$MNT"
    tune overhead_us=1000 kib_s=10000 channels=1
    again "dd if=$MNT/db iflag=nocache count=0; sqlite3 $MNT/db 'select max(x) from t'"
    ask
    cause cache_misses "$NAME"
    names process '^sqlite3'
    names file "^$MNT/db$"
    holds '.working_set_bytes > 0 and (.cache_curve | length > 0 and all(.cache_bytes > 0 and .hit_pct >= 0))'
}

@test "cache_misses: a job drops what a random reader needs" {
    disk
    truncate -s 1M "$MNT/data"
    tune overhead_us=3000
    load_as reader cached "$MNT/data" 4 1
    reader=$PID
    again "dd if=$MNT/data iflag=nocache count=0; sleep 0.2"
    ask
    cause cache_misses "$NAME"
    names process "^reader\[$reader\]"
}

@test "no cache_misses: the same reader, on data that it has not read before" {
    disk
    cold_file "$MNT/table" 200
    tune overhead_us=3000
    load_as reader cached "$MNT/table" 4 1
    ask
    cause serial "$NAME"
}

@test "healthy: a light reader" {
    disk
    tune overhead_us=1000
    load_as reader read "$MNT/data" 4 1 50000
    ask
    cause healthy "$NAME"
    holds '.causes[0].advice == null'
}

@test "not_storage: a program that computes, beside one that keeps the disk busy" {
    disk
    tune overhead_us=5000 channels=1
    load_as hog read "$MNT/data" 4 8
    again "nice awk 'BEGIN { for (i = 0; i < 3000000; i++); }'"
    ABOUT=' ' ask --pid "$PID"
    cause not_storage
    says "sh\[$PID\] waited for it 0% .* used [1-9][0-9]+% of a CPU"
}

@test "no not_storage: a script whose children are the victims, with worse on another disk" {
    disk
    load_as reader read "$MNT/data" 4 4
    tune hang=1
    disk
    tune overhead_us=300 kib_s=30000 channels=1
    load_as hog read "$MNT/data" 1024 1
    hog=$PID
    again "dd if=$MNT/data of=/dev/null bs=4k count=20 iflag=direct"
    ABOUT=' ' ask --pid "$PID"
    cause contention "$NAME"
    names process "^hog\[$hog\]"
    names victims '^dd'
}

@test "healthy: a large copy between two sound disks" {
    known_disk 400
    filesystem ext4
    source=$MNT from=$NAME
    cold_file "$source/file" 300
    tune overhead_us=200 kib_s=60000 channels=1
    known_disk 512
    filesystem ext4
    tune overhead_us=200 kib_s=80000 channels=1
    again "cp $source/file $MNT/copy; sync -f $MNT; sleep 60"
    ABOUT="$from $NAME" ask
    cause healthy
}

@test "healthy: a build" {
    disk 512
    git -C "$ROOT" ls-files -z Makefile src | tar -C "$ROOT" --null -T - -cf - | tar -C "$MNT" -xf -
    umount "$MNT"
    mount "$DEVICE" "$MNT"
    tune overhead_us=500 kib_s=150000 flush_us=2000
    again "env -u MAKEFLAGS -u BUILD nice -n 19 make -C $MNT CFLAGS=-O0 TRACE=0; sync -f $MNT; rm -r $MNT/build"
    ask
    no_trouble
}
