#!/usr/bin/env bats
# dmon why, live, where what it cannot see or reach is the point. Incidents are replayed in tests/cli.
load ../rig/rig
load ../rig/loads
load ../incidents/judge
bats_require_minimum_version 1.5.0

ask() { output=$("$DMON" why --json "$@"); }

@test "wrong questions get one line that says what to try" {
    run -2 "$DMON" why --time 100ms
    has "$output" '^dmon: --time is too short'
    run -2 "$DMON" why --pid 1 --cgroup x
    run -1 "$DMON" why --pid 4194999
    has "$output" '^dmon: there is no process 4194999'
    run -1 "$DMON" why --cgroup no-such.service --time 1s
    has "$output" "^dmon: there is no cgroup 'no-such.service'"
    run ! "$DMON" why no-such-disk
    has "$output" '^dmon: .*no-such-disk'
}

@test "an interrupt ends the watch with an answer, in lines that fit" {
    disk
    tune overhead_us=5000
    load_as reader read "$MNT/data" 4 1
    start "$DMON" why --time 1h "$MNT" >answer
    eventually pgrep -P "$PID" -x dmon-scan
    sleep 2
    kill "$PID"
    wait "$PID"
    has "$(xargs -d '\n' <answer)" '^reader\[[0-9]+\] .*one request at a time'
    file_has answer '^Try: '
    file_has answer '^Ruled out: '
    lacks "$(cat answer)" '.{80}'
}

@test "a cause is not said to be that of a program whose device cannot be seen" {
    disk
    tune overhead_us=5000
    load_as reader read "$MNT/data" 4 1
    as_nobody
    output=$("${NOBODY[@]}" why --json --time 7s --pid "$PID")
    says "^reader\[$PID\] waits for a device that cannot be seen"
}

@test "a disk is asked about with the filesystem on its partition, and a path without its neighbours" {
    private_disk 160M --partscan
    addpart "$DEVICE" 1 2048 131072 && addpart "$DEVICE" 2 133120 131072
    eventually test -b "${DEVICE}p2"
    DEVICE=${DEVICE}p1 filesystem ext4
    sound=$MNT
    DEVICE=${DEVICE}p2 filesystem ext4
    fsfreeze --freeze "$MNT"
    start touch "$MNT/new"
    "$DMON" why --json --time 3500ms "$NAME" >whole.json
    ask --time 3500ms "$sound"
    fsfreeze --unfreeze "$MNT"
    cause not_storage
    output=$(cat whole.json)
    cause blocked "${NAME}p2"
}

@test "slowdown: it began before the watch, and the service's recording knows better days" {
    disk
    tune overhead_us=2000
    load_as reader read "$MNT/data" 4 1
    mkdir -p lib/dmon
    "$DMON" --quiet --record lib/dmon/recording -I 500ms -n 6 "$NAME"
    tune overhead_us=20000
    ask --time 4s "$NAME"
    cause serial "$NAME"
    output=$(unshare --mount sh -c "mount --bind lib /var/lib && '$DMON' why --json --time 4s $NAME")
    cause slowdown "$NAME"
}

@test "it ends on time when the service's recording is on the disk that hangs" {
    disk
    mkdir "$MNT/dmon"
    "$DMON" --quiet --record "$MNT/dmon/recording" -I 100ms -n 2
    eventually umount "$MNT"
    mount "$DEVICE" "$MNT"
    tune hang=1
    output=$(timeout 8 unshare --mount sh -c "mount --bind $MNT /var/lib && exec '$DMON' why --json --time 3s $NAME")
    cause stall "$NAME"
    is '.unseen | any(test("recording was not read in time"))'
}

@test "the screen, its Events view, a recording's report and its replay all name the backup" {
    disk 512
    cold_file "$MNT/archive" 350
    blockdev --setra 2048 "$DEVICE"
    tune overhead_us=1000 kib_s=20000 channels=1
    load_as reader read "$MNT/data" 4 1
    reader=$PID
    terminal 80 24
    enter "$DMON --trace -I 500ms --record rec $NAME"
    shows "$NAME"
    keys w
    shows "Why, .*: serial"
    sleep 3
    start tar -cf /dev/zero "$MNT/archive" 2>/dev/null
    shows "tar\[$PID\]"
    keys 7
    shows "contention +$NAME +reader"
    keys q
    shows 'shell> *$'
    output=$("$DMON" report rec --json)
    is ".findings | map([.kind, .process, .file, .victims]) == [[\"contention\", \"tar[$PID]\", \"$MNT/archive\", [\"reader[$reader]\"]]]"
    enter "$DMON replay rec --view events"
    shows "contention +$NAME"
    keys Enter w
    shows "Why, .*: contention"
}
