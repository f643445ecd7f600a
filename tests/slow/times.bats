#!/usr/bin/env bats
# Times and rates within a tolerance, which only an idle machine can show. What is exact in the same
# scenes is in tests/cli and tests/trace.
load ../rig/rig
bats_require_minimum_version 1.5.0

@test "seqread tells the cost per request from the bandwidth" {
    known_disk 64
    tune overhead_us=10000
    probe seqread "$DEVICE" --time 100ms --block 4k,16k,64k
    is '.summary.limited_by == "requests" and (.verdict | test("cost per request"))'
    tune overhead_us=0 kib_s=4096
    probe seqread "$DEVICE" --time 200ms --block 64k,128k,256k
    is '.summary.limited_by == "bandwidth" and (.summary.peak_kib_s | near(4096; 0.4))'
}

@test "queue adds jobs when one thread is the limit, unless they were given, and says so" {
    [ "$(nproc)" -gt 1 ] || skip "needs two CPUs"
    private_disk 16M
    probe queue "$DEVICE" --mode warm --size 1M --depth 8 --time 300ms
    is '.rows[1].step == "depth-8-jobs-2"'
    probe queue "$DEVICE" --mode warm --size 1M --depth 8 --time 300ms --jobs 1
    is '(.rows | length) == 1 and .summary.limited_by == "cpu" and (.verdict | test("one thread used a whole CPU"))'
}

@test "the timer does not drift" {
    run --separate-stderr "$DMON" --json -n 50 -I 20ms --columns device,interval_s -f '^$'
    # A tick that a busy machine misses starts the grid anew, so the median is what counts.
    is -s 'length == 50 and (map(.interval_s) | sort | .[25] | near(0.02; 0.05))'
}

@test "a tail leaves the median alone, in a probe and traced" {
    known_disk 64
    tune overhead_us=1000 slow_every=25 slow_us=60000
    probe latency "$DEVICE" --time 1s
    is '.summary.p50_us < 20000'
    start dd if="$DEVICE" of=/dev/null bs=4k iflag=direct status=none
    run "$DMON" --trace --json -n 1 "$NAME"
    is -s '.[0].p50_ms < 15'
}

@test "a step that is far slower than before is called so" {
    known_disk 16
    tune overhead_us=5000
    printf 'probe,step,ops_s,spread_pct\nseqread,read-4k,190,95\nseqread,read-16k,1000000,1\n' >old.csv
    probe seqread "$DEVICE" --block 4k,16k --time 1s --compare old.csv
    is '[.rows[].change] == ["noise", "slower"]'
}

@test "writes at depth 8 are over four times as quick, and a neighbour slows reads threefold" {
    known_disk 128
    filesystem ext4
    tune overhead_us=5000
    probe queue "$MNT" --write --depth 1,8 --size 4M --time 500ms
    is '.rows[1].ops_s > 4 * .rows[0].ops_s'
    tune overhead_us=500 kib_s=102400 channels=1
    probe neighbour "$MNT" --size 16M --time 500ms
    is '.summary.slowdown_factor > 3'
}

@test "a reader's rate and the time of its requests are the disk's, by process and by file" {
    known_disk 256
    filesystem ext4
    cold_file "$MNT/file" 64
    tune overhead_us=20000
    start dd if="$MNT/file" of=/dev/null bs=64k iflag=direct status=none
    run "$DMON" --view procs --json -n 2 "$NAME"
    is -s "map(select(.pid == $PID)) | last.read_kib_s | near(3100; 0.3)"
    run "$DMON" --view procs --json -n 1 --trace "$NAME"
    is -s "map(select(.pid == $PID)) | last | (.ops_s | near(49; 0.3)) and .op_ms < 40"
    run --separate-stderr "$DMON" --view files --json -n 2 "$NAME"
    is -s 'last.advance_kib_s | near(3100; 0.3)'
}

@test "a sync takes no longer than its flushes, on each filesystem" {
    for type in ext4 xfs btrfs; do
        known_disk 400
        filesystem $type
        tune flush_us=20000
        "$DMON" run --trace --json --output run.json -- sh -c "for i in 1 2 3; do echo >>$MNT/log && sync $MNT/log && sleep 0.1; done"
        is ".files[] | select(.path == \"$MNT/log\") | .sync_ms < 99" run.json
    done
}

@test "a signal and q end dmon within four seconds, although its metrics file hangs" {
    known_disk 64
    filesystem ext4
    mkdir "$MNT/cold"
    umount "$MNT" && mount -o noatime "$DEVICE" "$MNT"
    tune hang=1
    start "$DMON" --quiet -I 100ms --prometheus "$MNT/cold/m.prom" 2>err
    terminal 100 24
    enter "$DMON -I 100ms --prometheus $MNT/cold/m.prom"
    eventually grep -q 'does not answer' err
    shows 'does not answer'
    on_screen=$(pgrep -x dmon -P "$(tmux -S "$WORK/tmux" display -p '#{pane_pid}')")
    kill "$PID"
    keys q
    timeout 4 sh -c "tail --pid=$PID -s 0.1 -f /dev/null; tail --pid=$on_screen -s 0.1 -f /dev/null"
}
