#!/usr/bin/env bats
# Paths and outputs on a disk that hangs.
load ../rig/rig
bats_require_minimum_version 1.5.0

# A filesystem of which nothing is cached, so that any look into it reaches the disk.
cold_tree() {
    known_disk 64
    filesystem ext4
    mkdir -p "$MNT/d/e"
    umount "$MNT"
    mount -o noatime,no_prefetch_block_bitmaps "$DEVICE" "$MNT"
}

@test "a path that hangs selects the disk on which it does, through a symlink and when relative" {
    cold_tree
    ln -s "$MNT/d/e" link
    tune hang=1
    for path in ./link "${MNT#"$WORK/"}/d/e"; do
        run -0 --separate-stderr "$DMON" --json -b -I 10ms "$path"
        is -s "map(.device) == [\"$NAME\", \"total\"]"
        has "${stderr-}" 'does not answer'
    done
}

@test "with stdout and stderr in a file that hangs, the log goes on, a signal ends it, and nothing is lost" {
    known_disk 64
    filesystem ext4
    start "$DMON" --csv -I 20ms --log log.csv "$NAME" >"$MNT/out" 2>&1
    eventually grep -q ,total, "$MNT/out"
    fsfreeze -f "$MNT"
    before=$(wc -l <log.csv)
    went_on=0 ended=0
    eventually awk -v n=$((before + 40)) 'END { exit NR < n }' log.csv || went_on=$?
    kill "$PID"
    eventually is_gone "$PID" || ended=$?
    fsfreeze -u "$MNT"
    [ "$went_on $ended" = '0 0' ]
    eventually cmp "$MNT/out" log.csv
}

@test "a full disk under stdout is an error" {
    mount_new -t tmpfs -o size=4k none
    run -1 sh -c "'$DMON' --csv -I 1ms >$MNT/out"
    has "$output" 'cannot write to stdout: No space left'
}

@test "a metrics file that hangs is said so, and a signal does not wait for it" {
    cold_tree
    tune hang=1
    start "$DMON" --quiet -I 100ms --prometheus "$MNT/d/e/m.prom" 2>err
    eventually grep -q 'm.prom: its disk does not answer' err
    kill "$PID"
    eventually is_gone "$PID"
}

@test "nor does q" {
    cold_tree
    tune hang=1
    terminal 100 24
    enter "$DMON -I 100ms --prometheus $MNT/d/e/m.prom; echo status \$?"
    shows 'does not answer'
    pid=$(pgrep -x dmon -P "$(tmux -S "$WORK/tmux" display -p '#{pane_pid}')")
    keys q
    eventually is_gone "$pid"
}
