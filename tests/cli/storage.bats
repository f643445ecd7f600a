# Health, block caches, NFS and cgroups under --sysroot, on what tests/vm/guest/storage/fixtures
# recorded. `make storage-fixtures` records them again.
load ../rig/rig

machine() { cp -RP "$FIXTURES/sysroot-$1" root; }
sample() { output=$("$DMON" --sysroot root --json -n 1 -I 300ms "$@"); }
rows() { is -s "INDEX(.device) | $1"; }
cgroups() { is -s "INDEX(.cgroup) | $1"; }

# put FILE TEXT: at once, since dmon may be reading it.
put() {
    mkdir -p "$(dirname "root/$1")"
    printf '%s\n' "$2" >next
    mv next "root/$1"
}

NVME=sys/class/block/nvme0n1/device
CG=sys/fs/cgroup

@test "an array, a volume, a filesystem and a drive each have their health" {
    machine devices
    sample
    rows '[.md0, .vdd, .sda, .vde | .health] == ["degraded rebuilding", "read-only", "ok", null] and .md0.rebuild_pct == 50'
    rows '(.[] | select(.label == "paused") | .health) == "suspended" and .bcache0.block_cache_dirty_kib == 120'
    rows '.nvme0n1 | (.temperature_c | round) == 50 and .wear_pct == null and .health == null'
    put sys/class/block/sda/device/state offline
    put $NVME/state resetting
    sample
    rows '[.sda, .nvme0n1 | .health] == ["offline", "offline"]'
}

@test "a report has the health that a log kept" {
    machine devices
    "$DMON" --sysroot root --quiet --log log.csv -n 2 -I 300ms
    output=$("$DMON" report log.csv)
    has "$output" 'md0, first at [-0-9 :]+: degraded rebuilding\. Latest: it lacks 1'
    has "$output" '^    vdd \(/mnt/strict\) has become read-only'
    output=$("$DMON" report log.csv sda --json)
    is '.devices[0] | .health == "ok" and .errors == 0 and .health_detail == null'
}

@test "a log opens with a drive's wear above 100% and its temperature below 0" {
    machine devices
    "$DMON" --sysroot root --quiet --log log.csv -n 1 -I 20ms sda
    awk -F, -v OFS=, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
        $3 == "sda" { $at["wear_pct"] = 140; $at["temperature_c"] = -7 } 1' log.csv >cold.csv
    output=$("$DMON" replay cold.csv --json)
    rows '.sda | .wear_pct == 140 and .temperature_c == -7'
}

@test "a PCIe link below the drive's speed is a sentence, and no warning" {
    machine devices
    sample
    rows '.nvme0n1.health_detail == null'
    put $NVME/device/max_link_speed '16.0 GT/s PCIe'
    put $NVME/device/max_link_width 4
    sample
    rows '.nvme0n1 | .health == null and (.health_detail | test("2.50? GT/s x1, and the drive can do 16(.0)? GT/s x4"))'
}

@test "so is a SATA link" {
    machine devices
    place=devices/pci0000:00/ata3/host2/target2:0:0/2:0:0:0/block
    mkdir -p root/sys/$place
    mv "$(realpath root/sys/class/block/sda)" root/sys/$place/
    ln -sfn ../../$place/sda root/sys/class/block/sda
    put sys/class/ata_device/dev3.0/id "$(printf '0000 %.0s' {1..76})000e 0000"
    put sys/class/ata_link/link3/sata_spd '6.0 Gbps'
    sample
    rows '.sda.health_detail == null'
    put sys/class/ata_link/link3/sata_spd '1.5 Gbps'
    sample
    rows '.sda | .health == "ok" and (.health_detail | test("1.50? Gb/s, and the drive can do 6"))'
}

@test "a drive that sleeps, or a disk that does no work, is not asked for its temperature" {
    machine devices
    put $NVME/device/power/runtime_status suspended
    put sys/class/block/sda/device/hwmon/hwmon1/temp1_input 31000
    # LeakSanitizer cannot work under strace.
    output=$(ASAN_OPTIONS=detect_leaks=0 strace -f -o calls -e trace=%file "$DMON" --sysroot root --json -n 2 -I 200ms)
    rows '[.sda, .nvme0n1 | .temperature_c] == [null, null]'
    file_has calls runtime_status
    lacks "$(cat calls)" 'temp1_input|"dev/nvme'

    start "$DMON" --sysroot root --json -I 100ms >working.json
    eventually grep -q total working.json
    put proc/diskstats "$(awk '$3 == "sda" { $4 += 1 } 1' root/proc/diskstats)"
    eventually grep -q '"device":"sda".*"temperature_c":31' working.json
}

@test "NFS mounts are rows, and a mount point selects its own" {
    machine devices
    sample
    is -s 'map(select(.type == "nfs") | .label) == ["/mnt/v3", "/mnt/idle", "/mnt/v4"]'
    sample /mnt/v4/file
    is -s 'map(.id) == ["127.0.0.1:/served", null]'
    lacks "$("$DMON" --sysroot root -b -I 5ms)" nfs
}

@test "a cgroup has its ancestor's limits, and one without the controller is not called idle" {
    machine cgroups
    sample --view cgroups --all
    cgroups '."/shop.slice/db.service" | .limit == "20 reads/s on vdf, set on shop.slice" and .memory_limit_kib == 65536 and
        .cached_kib == 1024 and .reads_s == 0'
    cgroups '."/plain.slice/quiet.service" | .counted_by == "processes" and .reads_s == null'
    sample --view cgroups
    cgroups 'keys == ["/", "/shop.slice", "/shop.slice/db.service"]'
}

@test "containers and pods have the names that their files give, or else their ids" {
    machine cgroups
    for each in a b c d; do printf -v $each "$each%.0s" {1..64}; done
    pod=0f3c2b1a-1111-2222-3333-444455556666
    # shellcheck disable=SC2154 # printf has set them
    for each in "docker-$a.scope" "libpod-$b.scope" "docker-$d.scope" "kubepods-pod${pod//-/_}.slice/cri-containerd-$c.scope"; do
        mkdir -p "root/$CG/$each"
    done
    put "var/lib/docker/containers/$a/config.v2.json" '{"Mounts":[{"Name":"/volume"}],"LogPath":"/x","Name":"/shop-db"}'
    put var/lib/containers/storage/overlay-containers/containers.json "[{\"id\":\"$b\",\"names\":[\"cache\"]}]"
    put "var/log/containers/web-7d9_shop_nginx-$c.log" ''
    mkdir -p "root/var/log/pods/shop_web-7d9_$pod"
    sample --view cgroups --all -n 2
    is -s 'map(.name) | contains(["shop-db", "cache", "docker dddddddddddd", "shop/web-7d9", "web-7d9/nginx"])'
}

# io.stat with so many MiB written to the volume, and so many of them come down to its disk.
written() {
    local top=$(($1 << 20)) disk=$(($2 << 20))
    put $CG/shop.slice/io.stat "$(
        ((disk == 0)) || echo "$DISK rbytes=0 wbytes=$disk rios=0 wios=$2"
        echo "$VOLUME rbytes=0 wbytes=$top rios=0 wios=$1"
    )"
}

await_samples() {
    local wanted=$(($(grep -c '"cgroup":"/",' rows.json) + $1))
    eventually eval "((\$(grep -c '\"cgroup\":\"/\",' rows.json) >= $wanted))"
}

@test "writes that reach the disk long after its volume count once" {
    machine cgroups
    DISK=$(cat root/sys/class/block/vdf/dev) VOLUME=$(cat root/sys/class/block/dm-*/dev)
    written 0 0
    : >rows.json
    start "$DMON" --sysroot root --json --view cgroups -I 200ms >>rows.json
    for step in '0 0' '8 0' '8 3' '8 8' '8 9'; do
        # shellcheck disable=SC2086 # two numbers
        written $step
        await_samples 2
    done
    is -s 'map(select(.cgroup == "/shop.slice" and .write_kib_s > 0) | [.device[:2], (.write_kib_s * .interval_s | round)]) ==
        [["dm", 8192], ["vd", 1024]]' rows.json
}

MD=sys/class/block/md0/md

@test "wrong parity is a warning, and a mirror's differing copies or a repair's count are not" {
    machine devices
    for each in degraded=0 sync_action=idle last_sync_action=check mismatch_cnt=128 level=raid6; do put "$MD/${each%=*}" "${each#*=}"; done
    sample
    rows '.md0 | .health == "warning" and (.health_detail | test("128 sectors with wrong parity"))'
    put $MD/level raid10
    sample
    rows '.md0 | .health == "ok" and (.health_detail | test("128 sectors"))'
    put $MD/level raid5
    put $MD/last_sync_action repair
    sample
    rows '.md0.health == "ok"'
}

@test "an array that did not start is offline, and a container of arrays is not" {
    machine devices
    for each in md/degraded=0 md/sync_action=idle md/array_state=inactive md/metadata_version=1.2 size=0; do
        put "sys/class/block/md0/${each%=*}" "${each#*=}"
    done
    sample
    rows '.md0.health == "offline"'
    put $MD/metadata_version external:ddf
    sample
    rows '.md0.health == null'
}

@test "SCSI's error replies are none on an idle disk, and only suspected on a busy one" {
    machine devices
    put sys/class/block/sda/device/ioerr_cnt 0x2
    start "$DMON" --sysroot root --json -I 50ms --log log.csv sda >out.json
    seen() { jq -es "map(select(.device == \"sda\")) | $1" out.json; }
    eventually seen 'any(.errors == 0)'
    put sys/class/block/sda/device/ioerr_cnt 0x9
    local lines
    lines=$(wc -l <out.json)
    eventually awk "END { exit NR < $lines + 12 }" out.json
    put proc/diskstats "$(awk '$3 == "sda" { $12 = 1 } 1' root/proc/diskstats)"
    eventually seen 'last.queue == 1'
    put sys/class/block/sda/device/ioerr_cnt 0xf
    eventually seen 'last.health == "warning"'
    kill "$PID" && wait "$PID"
    is -s 'map(select(.device == "sda")) | (map(.suspected_errors) | add) == 6 and (map(.errors) | add) == 0' out.json
    is 'all(.findings[]; .kind != "errors")' <("$DMON" report log.csv --json)
}
