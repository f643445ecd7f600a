# Judges what the guest left behind: guest/make-pools lists the pools, and guest/pool-scenes says what
# ran on them.
load ../rig/rig

TANK='vda1 vdb1 vdc1 vdd1'

setup() { cd "$BUILD/vm/zfs-out" || return; }
teardown() { :; }

exited() { file_has "$1.status" "^$2\$"; }

# selects NAME PARTITIONS: exactly those, and their disks.
selects() {
    is -s "map(.device) | sort == (\"$2\" | split(\" \") | . + map(rtrimstr(\"1\")) + [\"total\"] | unique)" "selected-$1.json"
}

selects_nothing() { exited "selected-$1" 1 && file_has "selected-$1.err" 'on no block device'; }

# rows_are PROBE STEPS FILTER: true of each row whose step matches, of which there are some. The guest has
# one slow processor, so "sound" lets a row be untrusted for that alone.
rows_are() {
    is "def sound: .trusted or (.note | test(\"off the CPU\"));
        def refused(\$why): (.trusted | not) and (.note | test(\$why));
        .rows | map(select(.step | test(\"$2\"))) | length > 0 and all(.ops > 0 and ($3))" "probe-$1.json"
}

growth() { awk 'NR == 1 { first = $1 } END { print $1 - first }' "$1"; }

@test "every scene ran to its end" {
    [ ! -e failed ] || { cat failed ../zfs-out.txt && false; }
}

@test "a path selects its pool's mirror, log and cache, and no idle spare or exported namesake" {
    for path in dataset file snapshot; do selects $path "$TANK"; done
}

@test "an ordinary user gets the same" {
    selects user "$TANK"
}

@test "a second pool has its own device, through a link, and what is under it" {
    selects pond 'dm-0 vdf1'
}

@test "members are labelled with the pool's mount point" {
    is -s 'map(select(.type == "part") | .label) | unique == ["/tank"]' selected-dataset.json
}

@test "a member that is offline is left out, and a spare at work is in" {
    selects offline 'vda1 vdc1 vdd1'
    selects spare 'vda1 vdc1 vdd1 vde1'
}

@test "no disk is guessed for a pool of files, or without access to /dev/zfs" {
    selects_nothing paper
    selects_nothing refused
}

@test "a pool is found while its disk hangs, and while it is suspended" {
    selects hung 'dm-0 vdf1'
    selects suspended dm-0
    selects beside-suspended "$TANK"
}

@test "while ZFS answers nobody, sampling goes on with the last answer, and one worker waits" {
    selects_nothing locked
    [ "$(wc -l <waiting-workers.txt)" = 1 ]
    is -s 'map(select(.device == "vda1") | .label) | length > 6 and unique == ["/tank"]' running.json
}

@test "reads from the ARC give no disk a traced hit ratio" {
    is -s 'length > 8 and all(.hit_pct == null) and (map(select(.asked_kib_s != null) | .device) | unique == ["total"])' traced.json
}

@test "a file in use is listed under its own pool only" {
    is -s "map(select(.path == \"/tank/data/growing\") | .device) | unique == [\"$TANK\"]" files-tank.json
    exited files-pond 0
    lacks "$(cat files-pond.json)" growing
}

@test "direct and cold reads come from the ARC, and are not trusted" {
    for mode in direct cold; do
        exited "probe-$mode" 3
        rows_are $mode read 'refused("ARC") and .device_ops == 0'
    done
}

@test "a volume counts reads from the ARC as its own, and is not trusted" {
    rows_are volume read 'refused("ZFS volume") and .device_ops == .ops'
}

@test "warm reads are trusted only if the ARC served them" {
    rows_are warm read 'sound and .device_ops == 0'
    rows_are uncached read 'refused("did not stay in the ARC") and .device_ops >= .ops'
}

@test "a disk of the pool can be probed, as the notes advise" {
    rows_are member read 'sound and .device_ops == .ops'
}

@test "synchronous writes to the scratch file do not reach the log, and are not trusted" {
    rows_are sync-write write 'refused("without a name")'
    is ".rows[0].ops > 10 * $(growth scratch-log-writes.txt)" probe-sync-write.json
}

@test "no write to the scratch file is trusted, however much the pool's commits write meanwhile" {
    rows_are seqwrite . 'refused("without a name")'
}

@test "durable small files are trusted, and each did reach the log device" {
    is ".device == \"$TANK\"" probe-metadata.json
    rows_are metadata sync 'sound and .device_flushes >= .ops'
    is "[.rows[] | select(.step | test(\"sync\")) | .ops] | add <= $(growth log-writes.txt)" probe-metadata.json
}

@test "with sync=disabled they are not trusted" {
    rows_are unsynced sync 'refused("sync=disabled")'
}

@test "nor are they where the pool's disks are unknown" {
    rows_are refused sync 'refused("no counter") and .device_ops == null'
    is '.warnings | any(test("this ZFS pool"))' probe-refused.json
}

@test "load on another disk does not count, and load beside a member does" {
    rows_are warm-elsewhere read 'sound and .device_ops == 0'
    rows_are metadata-elsewhere sync sound
    rows_are metadata-beside create-sync 'refused("foreign I/O")'
}
