# Judges what the storage guest left behind. A test's name begins with its scene, which is in guest/storage/.
# Counts are exact under emulation; times are only bounded.
# shellcheck disable=SC2016 # jq has variables of its own
load ../rig/rig

# Every test of a scene fails if that did not run to its end.
setup() {
    local scene=${BATS_TEST_DESCRIPTION%%:*}
    cd "$BUILD/${GUEST:-vm}/storage/$scene" || return
    [ ! -e failed ] || { cat failed && false; }
}
teardown() { :; }

DEFINITIONS='def of($name): map(select(.device == $name or .label == $name));
    def at($name): of($name) | last;
    def within($cgroup): map(select(.cgroup == $cgroup));
    def on($device): map(select(.device == $device));
    def sum(rate): map(.interval_s as $s | [rate | (. // 0) * $s]) | transpose | map(add | round)[];
    def total(amount): map([amount]) | transpose | map(add // 0)[];
    def errors: total(.errors);
    def says($word): .health // "" | split(" ") | index($word) != null;
    def about($truth): . - $truth | fabs < 0.02;
    def used_pct: (.blocks - .free) * 100 / (.blocks - .free + .available);'

# rows PHASE FILTER: true of the array of rows in PHASE.json. at(NAME) is the last with that name or label.
rows() { is -s "$DEFINITIONS $2" "$1.json"; }

# health PHASE NAME WORDS
health() { rows "$1" "at(\"$2\") | .health == \"$3\" and (.health == \"ok\" or (.health_detail | length > 10))"; }

# unseen PHASE NAME: it has no fault, and is not called well either, since its failures are not counted.
unseen() { rows "$1" "at(\"$2\") | .health == null and (.health_detail | test(\"only tracing\"))"; }

# metric FILE NAME LABELS: its value, where the labels match the regex.
metric() { grep -E "^$2\{$3" "$1" | awk '{ print $NF }'; }

@test "space: a volume has both its name and its mount point" {
    rows used 'at("data") | .type == "dm" and .label == "data" and .mount == "/mnt/data" and .stale == null'
    rows used 'at("vda") | .mount == null and .space_used_pct == null'
}

@test "space: the figures are those of df" {
    rows used "$(cat usage) as \$df"' | at("data") | (.space_used_pct | about($df | used_pct)) and
        .space_free_kib == $df.available * $df.size / 1024 and
        (.inodes_used_pct | about(100 - 100 * $df.free_inodes / $df.inodes)) and .pool_metadata_pct == null'
    health used data ok
}

@test "space: a filesystem is full while it has no blocks, or no inodes" {
    health filled data full
    unseen freed data
    health nobody few full
    rows nobody 'at("few") | .inodes_used_pct == 100 and .space_used_pct < 50 and (.health_detail | test("inodes"))'
}

@test "space: the CSV, the log, the recording and the metrics have it" {
    used=$(jq -s 'map(select(.label == "data")) | last.space_used_pct' used.json)
    file_has printed.csv "^time,.*,mount,space_used_pct,space_free_kib,inodes_used_pct,"
    file_has printed.csv ",/mnt/data,$used,"
    for source in log.csv recording; do
        output=$("$DMON" replay $source --json)
        is -s "$DEFINITIONS"' of("data") | any(.space_used_pct == '"$used"' and .mount == "/mnt/data") and
            any(.health == "full" and .health_detail != null)'
    done
    output=$(metric used.prom dmon_device_space_used_ratio 'device="dm-')
    is ". * 100 | near($used; 0.001)"
}

@test "space: the report says that it was full" {
    "$DMON" report log.csv --html "$BATS_TEST_TMPDIR/page.html"
    output=$("$DMON" report log.csv)
    has "$output" 'dm-[0-9]+ \(data\), first at [-0-9 :]+: full\. Latest: '
    file_has "$BATS_TEST_TMPDIR/page.html" '<li>dm-[0-9]+ \(data\), first at .*: full'
    output=$("$DMON" report recording --json)
    is '.devices | map(select(.label == "data"))[0] | .health == "full" and .peak_space_used_pct > 99'
}

@test "thin: a pool has its data and its metadata" {
    IFS=' /' read -r _ _ _ _ used blocks _ <pool.status
    rows quarter 'at("pool") | .space_used_pct == 25 and .space_free_kib == 6144 and .inodes_used_pct == null and
        (.pool_metadata_pct | about(100 * '"$used / $blocks))"
    health quarter pool ok
}

@test "thin: watching a pool writes no metadata, as dmsetup status does" {
    is -s '.[1] == .[0] and .[2] > .[1]' writes
}

@test "thin: a pool and its volume are full until the pool grows" {
    health full pool full
    health full thin full
    rows full 'at("pool") | .space_used_pct == 100 and .space_free_kib == 0'
    unseen grown pool
    rows grown 'at("pool") | .space_used_pct == 75'
}

@test "thin: without root a pool is unknown, not empty or well" {
    rows nobody 'of("pool") | length > 0 and
        all(.space_used_pct == null and .space_free_kib == null and .pool_metadata_pct == null and .health == null)'
}

@test "suspended: a volume says so for as long as it is, and keeps its space" {
    health before paused ok
    health during paused suspended
    rows during 'at("paused").space_used_pct >= 0'
    unseen after paused
}

@test "array: whole, and under a check" {
    for each in md0 vdb vdc; do health whole $each ok; done
    rows whole 'at("md0").rebuild_pct == null'
    health checking md0 checking
    rows checking 'at("md0").rebuild_pct == 25'
}

@test "array: degraded, by the member that is faulty" {
    health degraded md0 degraded
    health degraded vdc faulty
    unseen degraded vdb
    rows degraded 'at("md0").health_detail | test("vdc")'
    [ "$(metric degraded.prom dmon_device_health 'device="md0".*health="degraded"')" = 1 ]
    lacks "$(metric degraded.prom dmon_device_health 'device="md0".*health="ok"')" 1
}

@test "array: rebuilding, and whole again" {
    health rebuilding md0 'degraded rebuilding'
    rows rebuilding 'at("md0").rebuild_pct == 50'
    for each in md0 vdc; do unseen rebuilt $each; done
    rows rebuilt 'at("md0").rebuild_pct == null'
}

@test "mapped_arrays: dm-raid without a leg, and multipath without a path, are degraded" {
    unseen whole mirror
    health whole paths ok
    for each in mirror paths; do health degraded $each degraded; done
    health reinstated paths ok
}

@test "scsi: suspected errors add up to the growth of the disk's own counter, and none is called a failure" {
    rows counted "[of(\"sda\", \"sdb\") | total(.suspected_errors)] == ([$(cat counted.after), $(cat counted.before)] | transpose | map(.[0] - .[1]))"
    rows counted '(of("sdb") | total(.suspected_errors)) == 5 and (map(select(.suspected_errors > 0)) | all(.errors == null))'
    [ "$(metric counted.prom dmon_device_suspected_errors_total 'device="sdb"')" = 5 ]
}

@test "scsi: the errors of a healthy disk's start are not held against it, and later ones are" {
    for each in sda sdb; do
        health counted-sound $each ok
        health counted-failing $each warning
    done
}

@test "scsi: traced, errors are the failed requests without their retries, and have a name" {
    rows traced '[of("sda", "sdb", "total") | errors] == [3, 5, 8]'
    rows traced '[of("sda", "sdb") | map(select(.errors > 0) | .error_name | scan("^[A-Z]+")) | unique] == [["EIO"], ["ENODATA"]]'
    health traced-failing sdb errors
}

@test "scsi: an offline disk" {
    health gone sdb offline
}

@test "filesystems: the errors of ext4 and btrfs add up" {
    rows filesystems "[of(\"strict\", \"lenient\", \"butter\") | errors] == $(cat counted)"
    is '.[0:2] == [1, 3] and .[2] >= 4' counted
    rows broken 'at("lenient", "butter") | says("errors")'
}

@test "filesystems: only the one that an error has stopped is read-only" {
    file_has refused 'Read-only file system'
    for each in strict lenient chosen butter; do health sound $each ok; done
    rows broken '[at("strict", "lenient", "chosen") | says("read-only")] == [true, false, false]'
}

@test "filesystems: btrfs has its space, and no share of inodes" {
    rows sound "$(cat usage) as \$df"' | at("butter") | (.space_used_pct | about($df | used_pct)) and .inodes_used_pct == null'
}

@test "nvme: temperature, wear and a critical warning" {
    rows known 'at("nvme0n1", "nvme1n1") | (.temperature_c | round) == 50 and .wear_pct == 0'
    health known nvme0n1 ok
    health known nvme1n1 warning
    rows known 'at("nvme0n1").health_detail == null'
}

@test "nvme: a drive is asked at the start, not for each sample, and not at all for -B" {
    is -s '.[1] == .[0] and .[2] > .[1] and .[3] == .[2]' asked
}

@test "nvme: without root its log is unknown, and it is not called well" {
    rows nobody 'of("nvme1n1") | length > 0 and all(.wear_pct == null and .health != "ok")'
}

@test "block_caches: dm-cache" {
    read -r _ _ _ _ _ _ _ hits misses _ _ _ _ dirty _ <cached.status
    ((hits > 0 && hits + misses == 200 && dirty > 0))
    rows caches "of(\"cached\") | [total(.block_cache_hits, .block_cache_misses)] == [$hits, $misses]"
    rows used "at(\"cached\").block_cache_dirty_kib == $dirty * 64"
    rows caches 'of("cached") | map(select(.block_cache_hits > 0)) |
        all(.block_cache_hit_pct - 100 * .block_cache_hits / (.block_cache_hits + .block_cache_misses) | fabs < 0.1)'
    rows idle 'at("cached") | .block_cache_hits == 0 and .block_cache_hit_pct == null'
}

@test "block_caches: dm-writecache" {
    rows caches 'of("written") | [total(.block_cache_hits, .block_cache_misses)] == [30, 70]'
    rows used 'at("written").block_cache_dirty_kib == 120'
}

@test "block_caches: bcache" {
    # Its totals may have moved while dmon was starting.
    grown=$(jq -cs '.[2] as $after | .[0:2] | map([$after[0] - .[0], $after[1] - .[1]])' bcache.before bcache.after)
    rows caches "of(\"bcache0\") | [total(.block_cache_hits, .block_cache_misses)] | .[0] > 0 and IN(${grown}[])"
    rows used "at(\"bcache0\").block_cache_dirty_kib == $(tr -d k <bcache.dirty)"
}

@test "block_caches: without root, dm's are unknown and bcache is known" {
    rows nobody 'of("cached", "written") | length > 0 and
        all(.block_cache_hits == null and .block_cache_dirty_kib == null and .health == null)'
    rows nobody 'at("bcache0").block_cache_dirty_kib > 0'
}

# grown MOUNT FILTER: the filter's value for the kernel's counters after the scene, less that before.
grown() {
    local each
    for each in after before; do jq -s "reduce .[] as \$line ({}; . * \$line) | .\"$1\" | $2" $each; done | jq -s '.[0] - .[1]'
}

@test "nfs_counts: each filesystem has one row, however often it is mounted" {
    rows known 'at("/mnt/v3") | .type == "nfs" and (.device | test("^nfs-[0-9]+$")) and .mount == .label and
        .id == "127.0.0.1:/export/served" and .state == "ok"'
    rows known 'at("/mnt/v4").id == "127.0.0.1:/served"'
    rows counts 'map(select(.type == "nfs") | .label) | unique == ["/mnt/idle", "/mnt/v3", "/mnt/v4"]'
    rows known "$(cat usage) as \$df"' | at("/mnt/v3", "/mnt/v4").space_used_pct | about($df | used_pct)'
}

@test "nfs_counts: reads, writes, commits and other calls are the kernel's" {
    other='.ops | del(.READ, .WRITE, .COMMIT) | map(.calls) | add'
    for mount in /mnt/v3 /mnt/v4; do
        (($(grown $mount .ops.READ.calls) == 10 && $(grown $mount .ops.COMMIT.calls) > 0))
        rows counts "of(\"$mount\") | [sum(.reads_s, .writes_s, .flushes_s, .read_kib_s, .write_kib_s)] == [10,
            $(grown $mount .ops.WRITE.calls), $(grown $mount .ops.COMMIT.calls), 40, $(grown $mount .written) / 1024]"
    done
    rows counts "of(\"/mnt/v3\") | sum(.other_calls_s) == $(grown /mnt/v3 "$other")"
    # Version 4 renews its lease when it likes.
    rows counts "of(\"/mnt/v4\") | sum(.other_calls_s) - $(grown /mnt/v4 "$other") | . <= 0 and . >= -2"
    rows counts 'of("/mnt/idle") | [sum(.reads_s, .writes_s, .other_calls_s)] == [0, 0, 0]'
}

@test "nfs_counts: so are their times" {
    for pair in '.reads_s * (.read_ms // 0):.ops.READ.ms' '.writes_s * (.write_ms // 0):.ops.WRITE.ms' \
        '.other_calls_s * (.other_call_ms // 0):.ops | del(.READ, .WRITE, .COMMIT) | map(.ms) | add'; do
        rows counts "of(\"/mnt/v3\") | sum(${pair%%:*}) - $(grown /mnt/v3 "${pair#*:}") | fabs <= 3"
    done
}

@test "nfs_counts: a call that waits is in flight, and is counted when it is sent again" {
    again=$(grown /mnt/v3 '.ops | map(.sent - .calls) | add')
    ((again > 0))
    rows counts "of(\"/mnt/v3\") | sum(.retransmits_s) == $again and any(.queue == 1) and last.queue == 0"
    rows counts 'of("/mnt/v4") | sum(.retransmits_s) == 0'
}

@test "nfs_counts: they are outside total, -p and the formats of gstat" {
    rows counts '(of("total") | sum(.writes_s)) == (of("vda") | sum(.writes_s))'
    rows physical 'map(.type) | unique == ["disk", "total"]'
    for each in gstat.txt gstat.csv; do
        file_has $each vda
        lacks "$(cat $each)" nfs
    done
}

@test "nfs_counts: a path selects its mount" {
    rows selected 'map(select(.type != "total") | .label) == ["/mnt/v4"]'
}

@test "nfs_counts: run has the mount among its devices" {
    is '.devices | map(select(.type == "nfs") | [.reads, .read_bytes]) == [[10, 40960]]' run.json
}

@test "nfs_counts: the mount's counters vouch for a probe" {
    for each in v3 v4; do
        is ".device == $(jq -s "map(select(.label == \"/mnt/$each\")) | last.device" known.json) and
            (.rows | length > 0 and all(.ops > 0 and .device_ops == .ops and .device_bytes == .bytes))" probe-$each.json
    done
    # Under emulation the server's threads may take the probe's CPU.
    for each in v3 v4 metadata latency; do
        is '(.trusted or (.verdict | test("off the CPU"))) and (.warnings | any(test("NFS server")))' probe-$each.json
    done
}

@test "nfs_stalls: a load of nothing but metadata is no stall" {
    rows busy 'of("/mnt/v3", "/mnt/v4") | sum(.other_calls_s) > 20 and all(.state != "stalled")'
}

@test "nfs_stalls: a frozen export stalls its mounts, until it thaws" {
    rows frozen 'at("/mnt/v3", "/mnt/v4") | .state == "stalled" and .queue > 0'
    rows thawed 'at("/mnt/v3", "/mnt/v4").state == "ok"'
    output=$("$DMON" report log.csv --json)
    is '.findings | any(.kind == "stall" and (.device | startswith("nfs-")) and (.text | test("cable") | not))'
}

@test "nfs_stalls: so does a server that has stopped" {
    rows stopped 'at("/mnt/v3", "/mnt/v4") | .state == "stalled" and .queue > 0'
}

@test "nfs_stalls: a path on a dead mount selects it" {
    rows selected 'map(select(.type != "total") | .label) == ["/mnt/v4"]'
}

@test "nfs_stalls: the space of a dead mount is stale, and a local one's stays fresh" {
    rows stopped 'at("/mnt/v3") | (.stale | test("space")) and .space_used_pct >= 0 and .health != "ok"'
    for each in beside late; do
        rows $each "$(cat usage) as \$df"' | at("local") | (.space_used_pct | about($df | used_pct)) and .stale == null'
    done
}

@test "nfs_stalls: dmon keeps its pace, and ends, while the server is dead" {
    rows late 'of("total") | length == 8 and (map(.interval_s) | sort[3]) < 0.5'
    rows late 'at("/mnt/v3").space_used_pct == null'
}

# on_volume PHASE FILTER: as `rows`, with the kernel's name for the volume "top" in $top.
on_volume() { rows "$1" "\"$(cat volume)\" as \$top | $2"; }

@test "cgroup_counts: each request counts once, at the top of its stack" {
    on_volume counts 'within("/shop.slice/db.service") | (map(.device | values) | unique) == [$top] and
        [sum(.reads_s, .read_kib_s, .writes_s, .write_kib_s)] == [40, 160, 7, 28]'
    on_volume counts 'within("/shop.slice/web.service") | [on($top, "vdf", "vdg") | sum(.reads_s)] == [2, 3, 5] and sum(.reads_s) == 10'
    rows counts 'within("/shop.slice/db.service") | last | .name == "db.service" and .counted_by == "kernel" and .limit == null'
}

@test "cgroup_counts: a parent has the sum of its children" {
    on_volume counts 'within("/shop.slice") | [on($top, "vdf", "vdg") | sum(.reads_s)] == [42, 3, 16] and sum(.writes_s) == 7'
}

@test "cgroup_counts: what a new cgroup did before it was first seen counts" {
    rows counts 'within("/shop.slice/late.service") | sum(.reads_s) == 11'
}

@test "cgroup_counts: the recording and the metrics have them" {
    output=$("$DMON" replay recording --view cgroups --json)
    is -s "$DEFINITIONS"' within("/shop.slice/db.service") | [sum(.reads_s, .writes_s)] == [40, 7]'
    output=$(metric counts.prom dmon_cgroup_read_bytes_total \
        "cgroup=\"/shop.slice/db.service\",name=\"db.service\",device=\"$(cat volume)\"")
    is 'near(163840; 0.001)'
}

# held CGROUP DEVICE WORDS: it has that limit, uses it up, and waits.
held() {
    on_volume limits "within(\"$1\") | on($2) | (last.limit | test(\"$3\")) and
        (map(.limit_pct | values) | max > 60 and add / length < 150) and (map(.pressure_some_pct) | max) > 30"
}

@test "cgroup_limits: a limit of its own" {
    held /alone '"vdg"' '20 '
    rows limits 'within("/alone") | map(select(.reads_s > 0)) | length > 0 and all(.limit_pct - 5 * .reads_s | fabs < 0.2)'
}

@test "cgroup_limits: an ancestor's limit" {
    held /held '"vdg"' '80 '
    held /held/child '"vdg"' '80 .*held'
}

@test "cgroup_limits: a limit on the disk under a volume" { held /under '$top' '20 .*vdf'; }

@test "cgroup_limits: a limit that is not used" {
    rows limits 'within("/roomy") | last | (.limit | test("1,?000 ")) and .limit_pct == 0 and .pressure_some_pct == 0'
}

@test "cgroup_limits: a probe that a limit holds does not grade the disk" {
    is '.trusted == false and (.verdict | test("limit"))' probe-under.json
    is '.warnings | any(test("limit: 20 reads/s on vdf, set on under"))' probe-under.json
    is '[.verdict, .warnings[]] | all(test("I/O limit|cgroup") | not)' probe-roomy.json
    is '(.verdict | test("cgroup") | not) and (.warnings | any(test("limit: 1,?000 writes/s on vdg")))' probe-unreached.json
}

@test "cgroup_limits: run names the limit" {
    is '(.limit | test("20 ")) and .limit_pct > 30 and .limit_pct < 150' run-under.json
    is '(.limit_pct // 0) == 0' run-roomy.json
    lacks "$(cat run-idle.txt)" limit
}

# Until some of the request has passed the limit, none of that is used, and the finding can only suggest it.
@test "cgroup_limits: a volume that stalls over an idle disk is not blamed on a cable" {
    for source in log.csv recording; do
        output=$("$DMON" report $source --json)
        is '.findings | map(select(.kind | IN("stall", "throttled"))) | length > 0 and all(.text | test("I/O limit") and (test("cable") | not))'
    done
}

@test "cgroup_burst: writes that a limit holds between two levels count once, and use it up meanwhile" {
    on_volume burst 'within("/writer") | [on($top) | sum(.write_kib_s)] == [4096] and sum(.write_kib_s) == 4096'
    rows burst 'within("/writer") | map(.limit_pct) | max <= 150 and (map(select(. >= 60)) | length >= 3) and last == 0'
}

# A large rate is rounded to whole kB/s, so its sum is exact to a page.
@test "cgroup_memory: cache and refaults against an ancestor's limit" {
    rows memory "$(cat child.stat) as \$stat"' | within("/small/child") | last.memory_limit_kib == 16384 and
        last.cached_kib == ($stat.file - $stat.shmem) / 1024 and last.cached_kib > 4096 and
        $stat.workingset_refault_file > 1000 and ((unique_by(.time) | sum(.refault_kib_s)) - 4 * $stat.workingset_refault_file | fabs < 4)'
}

@test "cgroup_memory: dirty data" {
    is '.file_dirty >= 4194304' writer.stat
    output=$(jq -s 'map(select(.cgroup == "/writer")) | last' memory.json)
    is ".dirty_kib == $(jq .file_dirty writer.stat) / 1024 and .memory_limit_kib == null"
}

@test "cgroup_uncounted: without the controller, its processes stand in" {
    rows uncounted 'within("/plain.slice/quiet.service") | all(.counted_by == "processes" and .reads_s == null) and
        sum(.read_kib_s) >= 400 and sum(.read_kib_s) == '"$(cat read_bytes) / 1024"
    rows uncounted 'within("/plain.slice") | all(.counted_by == "kernel") and sum(.read_kib_s) == '"$(cat read_bytes) / 1024"
}

@test "container: the top row has its own limits, and no neighbour shows" {
    rows inside 'map(.cgroup) | unique == ["/"]'
    rows inside 'on("vdg") | (last | (.limit | test("20 ")) and .memory_limit_kib == 204800) and (map(.limit_pct) | max) > 60'
}

@test "container: a probe in it knows of its limit" {
    is '.trusted == false and (.verdict | test("limit"))' probe.json
}

@test "cgroup_v1: requests, limits and cache, and no pressure" {
    on_volume old 'within("/old") | [on("vdg", $top) | sum(.reads_s, .read_kib_s)] == [40, 160, 9, 36] and sum(.reads_s) == 49'
    rows old 'within("/old") | on("vdg") | (last.limit | test("50 ")) and (map(.limit_pct) | max) > 20'
    rows old 'within("/free") | length > 0 and (all(.counted_by == "processes") or sum(.reads_s) == 3)'
    rows cached 'within("/old") | last | .cached_kib > 3500 and .cached_kib <= 4200 and .memory_limit_kib == 32768 and
        .pressure_some_pct == null'
}

@test "fixture_devices: it was recorded" { file_has sysroot/proc/1/mountstats 'fstype nfs4'; }
@test "fixture_cgroups: it was recorded" { file_has sysroot/sys/fs/cgroup/shop.slice/io.max 'riops=20'; }

@test "nfs_untouched: no look sends a program's dirty pages to the server" {
    (($(grown /mnt/v3 .ops.WRITE.calls) == 0))
    is '.size_bytes == 1000000 and .cached_bytes == null' files.json
    is -s 'map(.["/mnt/v3"].written | values) | add >= 1000000' closed
}

# The data blocks in use, of 64 KiB, by a status line of the pool.
pool_used() { sed 's|.* \([0-9]*\)/4096 .*|\1|' "$1.status"; }

@test "probe_pool: the check-up takes a quarter of the room, and says that the pool keeps it" {
    is ".error == null and .setup.working_set_bytes <= (3072 - $(pool_used roomy)) * 65536 / 4" roomy.json
    is '.warnings | any(test("^the thin pool pool, with [0-9]+ MB free, keeps the space .* until fstrim"))' roomy.json
}

@test "probe_pool: one who cannot see the pool's fill is refused" {
    file_has nobody.err 'will not write in /mnt/probed: pool looks like a thin pool'
    file_has timer.err 'will not write in /mnt/probed: pool looks like a thin pool'
}

@test "probe_pool: a probe whose overwrites eat the pool is stopped with room to spare" {
    file_has copying.err 'stopped before the thin pool pool fills'
    (($(pool_used copied) < 3072))
}

@test "probe_pool: on a pool that is 88% full it refuses, and writes nothing" {
    file_has tight.err 'too little room under /mnt/probed: the thin pool pool has 31 MB free'
    (($(pool_used refused) - $(pool_used tight) <= 2))
}

@test "probe_snapshot: a snapshot of the volume bounds the probe, and stays valid" {
    is '.error == null and .setup.working_set_bytes <= 16777216 and
        (.warnings | any(test("^the snapshot snapshot, .* the probe takes$")))' origin.json
    file_has large.err 'too little room under /mnt/origin: the snapshot snapshot has'
    file_has status ' snapshot [0-9]+/262144 '
}

@test "probe_quota: a user's quota bounds the probe" {
    is '.error == null and .setup.working_set_bytes == 8388608' sized.json
    file_has large.err '16 MB is left of the quota'
}

@test "waits: a cgroup's limit, swap, a freeze and a silent NFS server each have their class" {
    local class
    for class in io_limit swap frozen remote; do
        rows "$class" "any(.pid == $(cat "$class.pid") and .class == \"$class\" and .exact)"
    done
    rows io_limit 'any(.class == "io_limit" and .device == "vdg" and .threads > 0.5)'
    rows frozen 'any(.class == "frozen" and .threads > 0.9)'
    rows remote 'any(.class == "remote" and .threads > 0.9)'
}
