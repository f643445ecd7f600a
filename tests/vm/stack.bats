# Judges what the guest left behind: guest/make-stack draws the stack, and guest/scenes says what
# ran on it. Counts are exact under emulation; times are only bounded from below.
# shellcheck disable=SC2016 # jq has variables of its own
load ../rig/rig

setup() { cd "$BUILD/${GUEST:-vm}/out" || return; }
teardown() { :; }

# log_is LOG FILTER, in which of(DEVICE) gives a device's rows and sum(COLUMN) adds up a rate.
log_is() {
    output=$("$DMON" replay "$1.csv" --json)
    is -s 'def of($name): map(select(.device == $name));
        def sum(rate): map((rate // 0) * .interval_s) | add | round;
        def counts($name): of($name) | [sum(.reads_s), sum(.writes_s)];'"$2"
}

is_5_10() { grep -q '^5\.10\.' release; }
need_traced_tasks() { ! is_5_10 || skip "needs Linux 5.15"; }

field_is() { is -s "map({(.device): .$1}) | add | del(.[] | nulls) == $2" devices.json; }
selects() { is -s "map(.device) | sort == (\"$2 total\" | split(\" \") | sort)" "selected-$1.json"; }

probe_is() {
    is ".device == \"$2\" and .trusted and (.rows | length > 0 and all(.ops > 0 and .device_ops == .ops and .device_bytes == .bytes))" "probe-$1.json"
}

@test "every scene ran to its end" {
    [ ! -e failed ] || { cat failed ../out.txt && false; }
}

@test "types" {
    is -s 'map({(.device): .type}) | add == {sda: "disk", sda1: "part",
        sdb: "disk", sdb1: "part", sdc: "disk", "dm-0": "dm", md0: "md", "dm-1": "dm", nvme0n1: "disk",
        nvme0n1p1: "part", nvme1n1: "disk", nvme1c1n1: "path", nvme1c2n1: "path", total: "total"}' devices.json
}

@test "parents" {
    field_is parents '{sda1: "sda", sdb1: "sdb", "dm-0": "sdb1", md0: "dm-0 sda1", "dm-1": "md0",
        nvme0n1p1: "nvme0n1", nvme1n1: "nvme1c1n1 nvme1c2n1"}'
}

@test "labels and identities, without udevd" {
    is -s 'INDEX(.device) | [.sda, .sdb, ."dm-0", ."dm-1", .nvme0n1p1, .nvme1n1] | map(.label) ==
        ["First", "Second", "slow", "vg-data", "/fast", "QEMU NVMe Ctrl"]' devices.json
    is -s 'INDEX(.device) | .sda.id == "naa.5000000000000001" and ."dm-1".id == "LVM-test" and
        (.md0.id | startswith("11111111")) and .nvme1n1.id == .nvme1c1n1.id and .nvme1n1.id != .nvme0n1.id' devices.json
}

@test "the tree shows an array under each member, and a head under its path" {
    names=$(sed -E '1,2d; s/.*\.[0-9]  //' tree.txt | tr ' \n' '.|')
    has "$names" '\|sda\|\.sda1\|\.\.md0\|\.\.\.dm-1\|'
    has "$names" '\|sdb\|\.sdb1\|\.\.dm-0\|\.\.\.md0\|\.\.\.\.dm-1\|'
    has "$names" '\|nvme1c1n1\|\.nvme1n1\|'
}

@test "a path selects the devices under it, and a name one device" {
    selects lost+found 'dm-1 md0 dm-0 sdb1 sdb sda1 sda'
    selects vg-data 'dm-1 md0 dm-0 sdb1 sdb sda1 sda'
    selects md0 'md0 dm-0 sdb1 sdb sda1 sda'
    selects fast 'nvme0n1p1 nvme0n1'
    selects nvme1n1 'nvme1n1 nvme1c1n1 nvme1c2n1'
    selects slow dm-0
    is -s 'map(.type) | unique == ["disk", "path", "total"]' selected--p.json
}

@test "each level of the stack has exact counts" {
    log_is counts 'counts("dm-1") == [100, 0] and counts("md0") == [100, 50]'
    log_is counts '[counts("sda1", "dm-0")] | transpose | map(add) == [100, 100]'
    log_is counts 'counts("sda") == counts("sda1") and counts("sdb") == counts("sdb1") and counts("sdb") == counts("dm-0")'
    log_is counts '[counts("nvme0n1", "nvme0n1p1", "sdc")] == [[30, 0], [30, 0], [7, 0]]'
    log_is counts 'of("dm-1") | sum(.read_kib_s) == 400'
}

@test "an idle mapper device is idle, although its iostats says 0" {
    log_is counts 'of("dm-1") | all(.ops_s != null) and any(.ops_s == 0)'
}

@test "a multipath head has the sum of its paths" {
    log_is counts '[counts("nvme1n1", "nvme1c1n1", "nvme1c2n1")] == [[200, 20], [100, 10], [100, 10]]'
}

@test "total counts each physical request once" {
    log_is counts 'counts("total") == [100 + 30 + 200 + 7, 2 * 50 + 20]'
    log_is counts 'of("total") | sum(.kib_s) == 4 * 457'
}

@test "report names the slow member, and no other" {
    is '.findings | map(select(.kind == "slow_member") | .device) | unique == ["dm-0"]' report.json
    # Linux 5.10 counts a volume's request when it begins, and its time when it ends.
    log_is slow "of(\"dm-0\") | map(.write_ms | values) | $(! is_5_10 || echo '.[1:] |') min >= 140"
}

@test "the counters vouch for a probe of the filesystem on the stack" { probe_is stack dm-1; }
@test "the counters vouch for a probe of a mapper name" { probe_is mapper dm-1; }
@test "the counters vouch for a queued probe of the array" { probe_is queue md0; }
@test "the paths vouch for a probe of the multipath head" { probe_is head nvme1n1; }

@test "files works with or without cachestat, and without it says that dirty bytes are unknown" {
    dirty=0
    ! grep -Eq '^(5|6\.[0-4])\.' release || dirty=null
    is ".size_bytes == 4194304 and .cached_bytes == 0 and .dirty_bytes == $dirty and .extents > 0" files-cold.json
    is '.cached_bytes == 4194304 and .cached_pct == 100' files-warm.json
    is '.cached_bytes == 0' files-evicted.json
}

@test "run follows a command through the stack" {
    is '.storage_read_bytes == 102400 and (.devices | INDEX(.device) | ."dm-1".reads == 25 and .md0.reads == 25)' run.json
}

@test "this kernel takes every tracing program, or says what it lacks and leaves that unknown" {
    if is_5_10; then
        [ "$(cat trace.csv.err)" = 'dmon: tracing cannot give processes, files or the cache (they need Linux 5.15)' ]
        log_is trace 'all(.asked_kib_s == null and .fetched_kib_s == null and .throttled_ms == null and .sequential_pct == null)'
        log_is trace 'map(.note | values) | length == 1 and (.[0] | startswith("lost: the timing of waits"))'
        file_has run-stack.err 'cannot trace a command: that needs Linux 5.15'
    else
        lacks "$(cat trace.csv.err)" .
        log_is trace 'length > 0 and all(.note == null)'
    fi
}

@test "dm and md have percentiles, with the delay that the disk below does not see" {
    log_is trace '[of("dm-0", "md0", "dm-1") | map(.write_p99_ms | values) | length > 0 and min >= 40] | all'
    log_is trace 'of("sdb") | map(.p50_ms | values) | length > 0 and min < 40'
}

@test "NVMe disks, partitions, paths and heads have percentiles" {
    log_is trace '[of("nvme0n1", "nvme0n1p1", "nvme1c1n1", "nvme1c2n1", "nvme1n1") | any(.read_p99_ms > 0)] | all'
}

@test "asked and fetched bytes are exact" {
    need_traced_tasks
    log_is trace '[of("dm-1", "total") | [sum(.asked_kib_s), sum(.fetched_kib_s)]] == [[8192, 4096], [8192, 4096]]'
}

@test "top names the process at each level" {
    need_traced_tasks
    log_is trace '[of("dm-1", "md0", "total") | any(.top // "" | test("^workload\\[[0-9]+\\] r=[1-9]"))] | all'
    log_is trace '[of("dm-0", "sda", "sdb", "nvme1n1", "nvme1c1n1") | any(.top // "" | test("dd\\["))] | all'
}

@test "flushes are unknown on partitions, dm and md, and a head has those of its paths" {
    log_is multipath 'of("sda1", "md0", "dm-1") | all(.flushes_s == null)'
    log_is multipath '[of("nvme1n1", "total") | sum(.flushes_s)] == [1, 1]'
}

@test "after an fsync, an idle multipath head has no old request, and has timed the flush" {
    log_is multipath 'of("nvme1n1") | (.[-4:] | all(.oldest_ms == 0)) and any(.flush_p99_ms > 0)'
    log_is multipath 'all(.note == null)'
}

@test "run times a request once, where it enters the stack" {
    need_traced_tasks
    is '.requests == 10 and .p50_ms > 40' run-stack.json
    is '.requests == 2' run-head.json
}

# The guest's programs are in memory, so all that is counted is the file's.
all_missed() { need_traced_tasks && is '[.asked_bytes, .fetched_bytes, .hit_pct] == [4194304, 4194304, 0]' "run-$1.json"; }

@test "a cold read through io_uring has no hits" { all_missed uring && all_missed retried; }
@test "sendfile asks for what it fetches" { all_missed sendfile; }
@test "btrfs over dm fetches once" { all_missed btrfs; }

@test "reads that io.max delays are no hits, and are timed" {
    need_traced_tasks
    all_missed limited
    is '.requests == (.devices[] | select(.device == "nvme0n1") | .reads)' run-limited.json
    is '.requests == 30 and .real_s > 1' run-limited-direct.json
}

untrusted() { is ".trusted == false and (.verdict | test(\"$2\"))" "probe-$1.json"; }

@test "load on a sibling volume spoils a probe" {
    is .trusted probe-alone.json
    untrusted sibling 'foreign I/O .* disks under it'
}

@test "so does an array's check, however slow" { untrusted check 'md0 was busy with a check'; }

@test "zram, and a volume of zeros, are no disks" {
    untrusted zram 'zram0 is memory'
    untrusted nothing 'stands on no device'
}

@test "a volume stays selected under a new number, and the one that took its old number is not" {
    is '.devices[:-1] | map([.device, .earlier_names, .label, .reads]) == [["dm-3", "dm-2", "orders", 12]]' volumes.json
}

@test "a removed disk leaves, and returns as new" {
    log_is unplugged '(of("sdc") | length) < (of("total") | length)'
    log_is unplugged 'of("sdc") | map(select(.state == "new")) | length == 1 and .[0].ops_s == null'
    log_is unplugged 'of("sdc") | last.label == "Spare" and sum(.reads_s) == 11'
}

@test "a disk replaced between two samples is reset, and has no false rate" {
    log_is replugged 'of("sdc") | any(.state == "reset") and sum(.reads_s) == 0'
}

@test "an array that loses a member and a head that loses a path say so" {
    log_is degraded 'of("md0") | first.parents == "dm-0 sda1" and last.parents == "sda1"'
    log_is degraded 'counts("nvme1n1") == [40, 0] and (of("nvme1n1") | last.parents == "nvme1c1n1")'
}

@test "files are named once, at the top of a stack, where each filesystem is a module" {
    need_traced_tasks
    for type in ext4 xfs btrfs; do
        output=$(jq '.files | map({(.path | ltrimstr("/files/")): .}) | add' "run-files-$type.json")
        is '[.buffered, .mapped, .direct, .["gone (deleted)"]] | all((.read_bytes | near(2097152; 0.05)) and (.device | startswith("dm-")))'
        is '.buffered.asked_bytes == 2097152 and (.["gone (deleted)"].write_bytes | near(2097152; 0.05))'
        is '.log | .syncs == 1 and .sync_ms > 0 and .write_bytes == 12288'
        lacks "$(cat "run-files-$type.err")" dmon:
    done
}

@test "CAP_BPF and CAP_PERFMON are enough, also for a module's syncs" {
    need_traced_tasks
    [ ! -s run-capabilities.err ]
    is '.files[] | select(.path == "/files/log") | .syncs == 1 and .write_bytes == 12288' run-capabilities.json
}

@test "a writer's wait is its share, and traced its requests are timed once" {
    # Untraced, it is unknown in a sample whose one look finds the writer running.
    is -s 'length == 4 and (map(.wait_pct | values) | length > 0 and all(. > 70))' writer.json
    is_5_10 || is -s 'last | .device == "dm-1" and .op_ms > 45 and (.write_kib_s / .ops_s | near(4; 0.15))' writer-traced.json
}

@test "why names the slow member and its victim, and a recording names the writer" {
    is '.causes[0] | .kind == "slow_member" and .device == "dm-0" and (.victims | any(startswith("dd[")))' why.json
    is '.programs | any(.command == "dd")' recorded.json
}

@test "the curve is within 10 points of a cgroup's real hits, at three sizes" {
    need_traced_tasks
    for pattern in ${CURVES:-uniform tiers zipf loop}; do
        for mb in 16 32 48; do
            output=$(jq "{real: .hit_pct, verdict: .cache_verdict, said: (.cache_curve | min_by(.cache_bytes - $mb * 1048576 | fabs).hit_pct)}" "run-curve-$pattern-$mb.json")
            echo "# $pattern, $mb MB: the curve $(jq .said <<<"$output"), the cgroup $(jq '.real | round' <<<"$output")" >&3
            is '.said - .real | fabs < 10'
        done
    done
    is '.cache_verdict | test("memory limit")' run-curve-uniform-16.json
}

@test "reads of more than the machine's memory are told how much more would do" {
    need_traced_tasks
    has "$(xargs <beyond.txt)" 'go over (59|60|61)[0-9] MB. With [123][0-9]{2} MB more cache, misses would fall from 100% to 20%'
}
