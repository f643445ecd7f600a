#!/usr/bin/env bats
# Where a program's time goes: each class, at each level of evidence.
load ../rig/rig
load ../rig/loads
bats_require_minimum_version 1.5.0

teardown() {
    stop_loads
    rig_teardown
}

# waits_in CLASS [MORE OF THE FILTER]: the process PID is seen so, timed and by a look.
waits_in() {
    local level
    for level in --waits ''; do
        start "$DMON" --view waits --json -I 100ms ${level:+"$level"} >"waits$level.json"
        eventually jq -se "any(.pid == $WAITER and .class == \"$1\" and .threads > 0.3 and .exact == $([ -n "$level" ] && echo true || echo false)
            ${level:+${2-}})" "waits$level.json"
        kill "$PID"
    done
}

phases_on() {
    disk 320 "$1"
    tune overhead_us=2000
    keep_program_cached "$BUILD/rig/phases"
    # A request that ends while its program is still in the queue for a CPU is no wait.
    "$DMON" run --waits --json --output account.json -- "${AHEAD[@]}" "$BUILD/rig/phases" "$MNT/data" "$MNT/new" 40 >own.json
    output=$(jq -c --slurpfile own own.json '{own: $own[0], seen: .accounts[] | select(.program == "phases").seconds}' account.json)
    # tests/slow/waits.bats holds them to 5 points.
    is '.seen.read > .own.read / 2 and .seen.page_fault > .own.page_fault / 2 and .seen.sync > .own.sync / 2 and
        .seen.other > .own.other / 2 and .seen.cpu > 0 and .seen.swap + .seen.remote == 0'
}

@test "reads, faults, syncs and sleep are told apart, on ext4" { phases_on ext4; }
@test "reads, faults, syncs and sleep are told apart, on XFS" { phases_on xfs; }
@test "reads, faults, syncs and sleep are told apart, on btrfs" { phases_on btrfs; }

@test "run opens with where the time went, and counts the syncs" {
    disk
    tune overhead_us=5000
    "$DMON" run --waits --output report -- dd if=/dev/zero of="$MNT/orders.db" bs=4k count=40 oflag=dsync status=none
    has "$(head -n 1 report)" '^[0-9.]+ m?s: [0-9]+% CPU, [0-9]+% waiting for 40 syncs of orders.db'
}

@test "a wait that has not ended counts, with its device and its file" {
    disk
    tune hang=1
    load_as reader read "$MNT/data" 4 1
    WAITER=$PID waits_in read "and .device == \"$NAME\" and .file == \"$MNT/data\""
}

@test "a program that waits for AIO or io_uring waits for storage" {
    disk
    tune overhead_us=20000
    load_as innodb aio "$MNT/data" 4 1
    WAITER=$PID waits_in async "and .device == \"$NAME\""
}

@test "a file's lock names its holder, and so does flock" {
    disk
    tune overhead_us=1000 kib_s=4000
    start dd if=/dev/zero of="$MNT/data" bs=1M oflag=direct,append conv=notrunc status=none
    holder=$PID
    load_as query read "$MNT/data" 4 1
    WAITER=$PID waits_in lock "and .waits_for == \"dd[$holder]\""
    start flock -F lock sleep 600
    holder=$PID
    eventually grep -q "FLOCK.* $holder " /proc/locks
    start flock lock true
    WAITER=$PID waits_in lock "and .waits_for == \"sleep[$holder]\""
}

@test "a frozen filesystem and a hung FUSE daemon have their classes" {
    disk
    fsfreeze --freeze "$MNT"
    start touch "$MNT/new"
    WAITER=$PID waits_in frozen
    tune hang=1
    start dd if="$SERVER/disk" of=/dev/null bs=4k count=1 iflag=direct
    waiter=$PID
    WAITER=$PID waits_in remote
    is '.causes | any(.kind == "blocked" and (.text | test("file server")))' <("$DMON" why --pid "$waiter" --time 1s --json)
}

@test "waits are recorded and replayed, and each cgroup's add up in the metrics" {
    disk
    tune overhead_us=5000
    load_as reader read "$MNT/data" 4 1
    "$DMON" --waits --view waits --csv -n 5 -I 100ms --record rec --prometheus m.prom --columns time,pid,class,device,threads >live.csv
    grep ",$PID,read," live.csv >own.csv
    diff own.csv <("$DMON" replay rec --view waits --csv --columns time,pid,class,device,threads | grep ",$PID,read,")
    file_has m.prom '^dmon_cgroup_wait_seconds_total\{cgroup="/[^"]*",class="read"\} 0\.[0-9]+'
}

# bats test_tags=alone
@test "a program whose waits could not be read is not said to wait for nothing" {
    local worker pid
    private_disk 16M
    start sleep 600
    start "$DMON" why --json --time 1h --pid "$PID" --record rec "$NAME" >live.json
    for worker in dmon-scan dmon-waits; do
        eventually pgrep -P "$PID" -x $worker
        pid=$(pgrep -P "$PID" -x $worker)
        STARTED+=("$pid")
        kill -STOP "$pid"
    done
    samples_in() { zcat -f rec/"$1"-* | cut -d, -f1 | sort -u | wc -l; }
    is_mostly_unseen() { (($(samples_in disks) > 2 * $(samples_in waits) + 4)); }
    eventually is_mostly_unseen
    kill "$PID" && wait "$PID"
    is '.verdict | test("^What sleep.* waits for cannot be told")' live.json
}

# bats test_tags=alone
@test "why gives the same answer from its recording, and the report and the screen agree with it" {
    disk
    tune overhead_us=1000 kib_s=10000 channels=1
    load_as reader read "$MNT/data" 4 1
    reader=$PID
    start "$DMON" why --json --time 1h --record rec "$MNT" >live.json
    asker=$PID
    samples_reach() { (($("$DMON" report rec --json | jq .samples) >= $1)); }
    eventually samples_reach 3
    load_as backup read "$MNT/data" 512 1
    eventually samples_reach $(($("$DMON" report rec --json | jq .samples) + 7))
    kill "$asker" && wait "$asker"
    local same='del(.verdict, .causes[]["text", "advice", "command", "undo"])'
    diff <(jq "$same" live.json) <("$DMON" why --json --input rec | jq "$same")
    is ".causes[0] | .kind == \"contention\" and .culprits == [\"backup[$PID]\"] and .victims == [\"reader[$reader]\"] and
        .command == \"kill -STOP $PID\"" live.json
    is '.causes[0].command == null' <("$DMON" why --json --input rec)
    local what='[.kind, .device, .start, .end, .culprits, .victims, .lost_s]'
    diff <("$DMON" report rec --json "$NAME" | jq -c ".findings[] | $what") <(jq -c ".causes[0] | $what" live.json)
    terminal 100 30
    enter "$DMON replay rec $NAME -I 1h --view events"
    shows "contention +$NAME"
    hides 'read [0-9]+%'
    # On a crowded machine, a note of lost events can stand above the finding.
    local above
    above=$("$DMON" replay rec --view events --json | jq -s 'sort_by(.start) | reverse | map(.kind) | index("contention")')
    keys Home
    for ((; above > 0; above--)); do keys Down; done
    keys Enter w
    shows 'Why, .*: contention'
    shows "backup\[$PID\]"
    run -1 "$DMON" why --time 1s --record rec
    has "$output" 'holds a recording already'
}
