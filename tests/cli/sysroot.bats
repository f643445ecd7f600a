# --sysroot, on the proc and sys of the virtual machine that tests/vm/guest/make-stack draws.
# `make sysroot-fixture` records them again.
load ../rig/rig

setup() {
    rig_setup
    cp -RP "$FIXTURES/sysroot" root
}

sample() { output=$("$DMON" --sysroot root --json -n 1 -I 5ms "$@"); }

# rows FILTER: true of the object that has each device's row under its name.
rows() { is -s "INDEX(.device) | $1"; }

selects() {
    sample "$1"
    rows "keys == (\"$2 total\" | split(\" \") | sort)"
}

# Replaces diskstats at once, with more reads on each of the devices: DEVICE=READS ...
add_reads() {
    awk -v more=" $* " 'match(more, " " $3 "=") { $4 += substr(more, RSTART + RLENGTH) } 1' root/proc/diskstats >next
    mv next root/proc/diskstats
}

bats_require_minimum_version 1.5.0

@test "a sysroot gives the types and the stack" {
    sample
    rows '[.sda, .sda1, .md0, ."dm-1", .nvme1n1, .nvme1c1n1] | map(.type) == ["disk", "part", "md", "dm", "disk", "path"]'
    rows 'map_values(.parents | values) == {sda1: "sda", sdb1: "sdb", "dm-0": "sdb1", md0: "dm-0 sda1",
        "dm-1": "md0", nvme0n1p1: "nvme0n1", nvme1n1: "nvme1c1n1 nvme1c2n1"}'
    run -0 "$DMON" --sysroot root -b -c -I 5ms
    has "$(sed -E 's/.*\.[0-9]  //' <<<"$output" | tr ' \n' '.|')" '\|sdb\|\.sdb1\|\.\.dm-0\|\.\.\.md0\|\.\.\.\.dm-1\|'
}

@test "a sysroot gives labels, identities and settings" {
    sample
    rows '[.sda, ."dm-1", .nvme0n1p1] | map(.label) == ["First", "vg-data", "/fast"]'
    rows '.sda.id == "naa.5000000000000001" and ."dm-1".id == "LVM-test" and .sda1.read_ahead_kib == 128'
    rows '.total.host == "guest"'
}

@test "under a sysroot, paths, nodes and labels select its devices" {
    selects /srv/some/file 'dm-1 md0 dm-0 sdb1 sdb sda1 sda'
    selects /dev/mapper/slow 'dm-0 sdb1 sdb'
    selects /dev/nvme1n1 'nvme1n1 nvme1c1n1 nvme1c2n1'
    selects vg-data dm-1
    run -1 "$DMON" --sysroot root -b /srv2
    has "$output" 'on no block device'
}

@test "the cache is meminfo's Cached and Buffers, without tmpfs" {
    printf '%s kB\n' 'MemTotal: 9000' 'MemFree: 1000' 'Buffers: 200' 'SwapCached: 7' 'Cached: 5000' \
        'ShmemHugePages: 3' 'Shmem: 600' >root/proc/meminfo
    sample
    rows '.total.cached_kib == 4600'
}

@test "under a sysroot, what only libudev or a missing file could say is unknown" {
    rm -f root/proc/meminfo
    sample
    rows '.sda1.id == null and .total.cached_kib == null and .total.dirty_limit_kib > 0 and .total.dirtied_kib_s == 0'
}

@test "total counts a sysroot's requests once" {
    start_logging --sysroot root
    add_reads dm-1=10 md0=10 sda1=10 sda=10 nvme1c1n1=3 nvme1c2n1=4
    stop_logging
    [ "$(NAME=total logged_sum reads_s)" = 17 ]
    [ "$(NAME=nvme1n1 logged_sum reads_s)" = 7 ]
    [ "$(NAME=dm-1 logged_sum reads_s)" = 10 ]
}

@test "without sys, names give the types" {
    rm -r root/sys
    sample
    rows '[.sda, .sda1, .md0, ."dm-1", .nvme0n1p1, .nvme1c1n1] | map(.type) == ["disk", "part", "md", "dm", "part", "path"]'
    rows '.sda1.parents == "sda" and .md0.parents == null and .sda.read_ahead_kib == null and .sda.ops_s == 0'
}

@test "with no diskstats, or an empty one, sysfs gives the same rows" {
    sample
    expected=$(jq -cS 'del(.time, .interval_s)' <<<"$output" | sort)
    for damage in 'truncate -s 0' rm; do
        $damage root/proc/diskstats
        sample
        [ "$(jq -cS 'del(.time, .interval_s)' <<<"$output" | sort)" = "$expected" ]
    done
}

@test "with neither diskstats nor sys, the error says what to do" {
    rm -r root/sys root/proc/diskstats
    run -1 "$DMON" --sysroot root -b
    has "$output" '^dmon: cannot read root/proc/diskstats or root/sys/class/block; mount one'
    run -1 "$DMON" --sysroot nowhere -b
    has "$output" 'nowhere: No such file'
}

@test "a malformed line of diskstats is named" {
    sed -i '3s/$/ x/' root/proc/diskstats
    run -1 "$DMON" --sysroot root -b
    has "$output" 'root/proc/diskstats:3: '
}

@test "with iostats off, a disk and its partitions are unknown, not idle" {
    echo 0 >root/sys/class/block/sda/queue/iostats
    sample
    rows '[.sda, .sda1] | all(.ops_s == null and .busy_pct == null and .queue == null)'
    # This kernel counts for dm although its iostats says 0.
    [ "$(cat root/sys/class/block/dm-1/queue/iostats)" = 0 ]
    rows '[.sdb, ."dm-1"] | all(.ops_s == 0)'
}

@test "a disk's queue is left alone while any of its rows has a request in flight" {
    rm root/sys/class/block/sda/queue/iostats
    mkfifo root/sys/class/block/sda/queue/iostats
    for busy in sda sda1; do
        awk -v busy="$busy" '$3 == busy { $12 = 1 } 1' "$FIXTURES/sysroot/proc/diskstats" >root/proc/diskstats
        run -0 timeout -s KILL 10 "$DMON" --sysroot root --json -n 1 -I 5ms
        rows '.sda.queue == 1'
    done
}

@test "the ZFS ARC is shown where there is one" {
    sample --columns device,arc_kib
    rows '.total | has("arc_kib") and .arc_kib == null'
    mkdir -p root/proc/spl/kstat/zfs
    printf '%s\n' '9 1 0x01 147 39984 1 2' 'name type data' 'hits 4 90' 'misses 4 10' 'size 4 2097152' \
        'hdr_size 4 5' >root/proc/spl/kstat/zfs/arcstats
    sample --columns device,arc_kib,arc_hit_pct
    rows '.total | .arc_kib == 2048 and .arc_hit_pct == null'
}
