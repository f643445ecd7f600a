#!/usr/bin/env bats
# The probes that qualify a volume, several jobs, and --require.
# shellcheck disable=SC2154 # run sets stderr
load ../rig/rig
bats_require_minimum_version 1.5.0

@test "mixed: each direction's requests are the device's, with jobs, and with threads in place of io_uring" {
    known_disk 64
    filesystem ext4 commit=600
    tune overhead_us=200 # or the jobs and the disk would fight for two CPUs
    for through in env "$WORKLOAD no-uring"; do
        # shellcheck disable=SC2086
        run -0 --separate-stderr "${AHEAD[@]}" $through "$DMON" probe mixed "$MNT" --size 8M --time 200ms --jobs 2 --depth 4 --json
        is '.rows | map(.step) == ["mixed-4k-read", "mixed-4k-write"] and all(.trusted and .jobs == 2 and .depth == 4 and .device_bytes == .bytes)'
        is '.rows | .[0].ops / (map(.ops) | add) | near(0.7; 0.1)'
        is '.summary == {read_ops_s: .rows[0].ops_s, write_ops_s: .rows[1].ops_s, read_p99_us: .rows[0].p99_us, write_p99_us: .rows[1].p99_us}'
    done
    is '.setup | .engine == "threads" and .read_pct == 70'
}

@test "mixed --mix 100, sustain and neighbour only read a device" {
    private_disk 64M
    probe mixed "$DEVICE" --mix 100 --time 50ms
    is '.summary | .read_ops_s > 0 and .write_ops_s == null'
    probe sustain "$DEVICE" --time 100ms
    is '.rows[0].step == "read-1" and .summary.sustained_kib_s > 0'
    probe neighbour "$DEVICE" --time 50ms
    is '.summary.slowdown_factor > 0 and (.rows | map(select(.ops != null).step) == ["alone", "beside-reader", "reader"])'
    [ "$(counter 5)" = 0 ]
}

@test "jobs share out the working set, so that no block comes twice in a pass" {
    private_disk 16M
    # LeakSanitizer cannot work under strace.
    ASAN_OPTIONS=detect_leaks=0 "${AHEAD[@]}" strace -ff -qq -s 0 -e trace=pread64 -P "$DEVICE" -o calls \
        "${AHEAD[@]}" "$DMON" probe latency "$DEVICE" --jobs 4 --rate 400 --time 200ms --json >out
    is '.rows[0] | .step == "read-4k-jobs-4" and .ops <= 81' out
    places=$(cat calls.* | sed -n 's/.*, 4096, \([0-9]*\)) .*/\1/p')
    [ "$(awk '{ print int($1 / 4194304) }' <<<"$places" | sort -u | xargs)" = '0 1 2 3' ]
    # But for the one that wakes the device.
    [ "$(sort <<<"$places" | uniq -d | wc -l)" -le 1 ]
}

@test "a filesystem can be unmounted as soon as a probe at depth has ended" {
    private_disk 64M
    filesystem ext4
    for _ in 1 2 3 4 5; do
        "${AHEAD[@]}" "$DMON" probe queue "$MNT" --size 1M --jobs 2 --depth 4 --time 10ms >/dev/null
        umount "$MNT"
        mount "$DEVICE" "$MNT"
    done
}

@test "no two blocks that jobs write at depth are alike" {
    known_disk 16
    filesystem ext4
    probe sustain "$MNT" --size 2M --block 64k --jobs 2 --depth 4 --time 600ms
    is '.rows | last.total_bytes > 2097152'
    umount "$MNT"
    # The filesystem's own blocks are mostly zeros; the probe's have none in a row.
    od -An -v -w4096 -tx8 "$DEVICE" | grep -v ' 0000000000000000' | sort | uniq -c | awk '{ print $1 }' | uniq -c >counts
    [ "$(xargs <counts)" = '512 1' ]
}

@test "commit: each record is appended and flushed, at any size, by one writer and by several" {
    known_disk 64
    filesystem ext4
    tune flush_us=8000
    probe commit "$MNT" --block 777 --time 400ms
    is '.trusted and (.rows | map([.step, .jobs]) == [["commit-777", 1], ["commit-777-jobs-8", 8]] and all(.bytes == 777 * .ops))'
    is '.rows[0].device_flushes >= .rows[0].ops and .rows[1].flushes_per_op < .rows[0].flushes_per_op'
    is '.summary.commits_s == .rows[0].ops_s and .summary.parallel_commits_s == .rows[1].ops_s'
    # An append needs the journal's two flushes, and an overwrite one.
    is '(.summary | .p50_us > 15500 and .max_us >= .p99_us) and (.verdict | test("is over the 10 ms that etcd"))'
    probe commit "$MNT" --jobs 2 --time 100ms
    is '(.rows | length) == 1 and .summary.commits_s == .rows[0].ops_s and .summary.parallel_commits_s == null'
}

@test "commit says when no flush made its records safe" {
    private_disk 64M
    filesystem ext4 nobarrier
    probe commit "$MNT" --jobs 1 --time 100ms
    is '.verdict | test("got no flush")'
}

@test "queue --write and latency --write keep writes in flight" {
    known_disk 64
    filesystem ext4
    tune overhead_us=5000
    probe queue "$MNT" --write --depth 1,8 --size 4M --time 200ms
    # The rate times a request's time is how many were in flight, however slow the machine.
    is '.trusted and (.rows[1] | .ops_s * .mean_us / 1e6 > 4) and .rows[1].device_bytes >= .rows[1].bytes and (.verdict | test("^Random writes"))'
    probe latency "$MNT" --write --depth 4 --size 4M --time 100ms
    is '.trusted and (.rows[0] | .step == "write-4k-depth-4" and .device_flushes > 0)'
}

@test "sustain says what it may write, stays within half the free space, and has a row for each slice" {
    known_disk 16
    filesystem ext4
    free=$(($(df --output=avail "$MNT" | tail -n 1) * 1024))
    probe sustain "$MNT" --time 900ms
    has "$(xargs <<<"$stderr")" 'writes for 900 ms into a scratch file of up to [0-9.]+ MB, of the [0-9.]+ MB that are free'
    is ".setup.working_set_bytes <= $free / 2 and .rows[-1].total_bytes > .setup.working_set_bytes and .rows[-1].total_bytes == (.rows | map(.bytes) | add)"
    is '.rows | length > 5 and map(.elapsed_s) == (map(.elapsed_s) | sort) and all(.device_bytes >= .bytes)'
}

@test "where overwrites are copied, a probe that makes them leaves room for that" {
    private_disk 300M
    filesystem btrfs
    free=$(($(df --output=avail "$MNT" | tail -n 1) * 1024))
    probe mixed "$MNT" --time 50ms
    is ".setup.working_set_bytes <= $free / 4"
    has "$(xargs <<<"$stderr")" 'on btrfs overwritten data can take twice its size'
    run -1 "$DMON" probe neighbour "$MNT" --size $((free * 6 / 10))
    has "$output" 'as much again for its overwrites'
}

@test "a step too short for its depth is warned of" {
    known_disk 16
    tune overhead_us=2000 channels=1
    probe queue "$DEVICE" --depth 128 --time 200ms
    is '.warnings | any(test("queue starts empty"))'
    probe queue "$DEVICE" --depth 2 --time 800ms
    is '.warnings | all(test("queue starts empty") | not)'
}

# bats test_tags=long
@test "sustain draws as it goes, and an error or a hang leaves its finished rows" {
    known_disk 256
    filesystem ext4
    tune kib_s=40960 channels=1
    terminal 80 24
    enter "$DMON probe sustain $MNT --time 6s"
    shows '^\[[0-9]+/15\] [^ ]{2,} [0-9.]+ MB/s; [0-9.]+ MB so far'
    tune hang=1
    keys C-c
    shows '^write-2 '
    shows 'was cancelled'
    tune hang=0
    start "$DMON" probe sustain "$MNT" --time 6s --jobs 2 --depth 2 --json >out 2>err
    eventually counter_reaches 7 $(($(counter 7) + 80000))
    tune fail=1
    status=0
    wait "$PID" || status=$?
    [ "$status" = 1 ]
    file_has err 'the step write failed on .*(Input/output error|Read-only)'
    is '.trusted == false and .rows[0].kib_s > 0 and .summary.sustained_kib_s == null' out
}

# bats test_tags=long
@test "neighbour sets the worst of its company beside the reads alone" {
    known_disk 128
    filesystem ext4
    tune overhead_us=500 kib_s=102400 channels=1
    probe neighbour "$MNT" --size 16M --time 300ms
    is '.trusted and (.rows | map(.step) == ["alone", "beside-reader", "reader", "beside-writer", "writer", "beside-both", "both-reader", "both-writer"])'
    is '.summary.beside_p99_us == ([.rows[1, 3, 5].p99_us] | max) and .summary.slowdown_factor > 0'
    is '.rows[3].device_ops == .rows[3].ops and .rows[4].device_bytes >= .rows[4].bytes and .rows[1].device_ops == null'
}

@test "--require: exit 4 and a line for each condition that fails, and nothing unknown or untrusted passes" {
    known_disk 64
    tune overhead_us=2000
    run -0 --separate-stderr "${AHEAD[@]}" "$DMON" probe latency "$DEVICE" --time 100ms --require 'p50_us>1500' --require ' p99_us < 9000000.5 '
    lacks "$stderr" 'not met'
    run -4 --separate-stderr "${AHEAD[@]}" "$DMON" probe latency "$DEVICE" --time 100ms --require 'p50_us<1500' --require 'min_us>1' --require 'max_us>9000000' --json
    is '.trusted'
    [ "$(grep -c 'is not met' <<<"$stderr")" = 2 ]
    has "$stderr" '^dmon: p50_us<1500 is not met: p50_us is [0-9.]+$'
    run -4 --separate-stderr "${AHEAD[@]}" "$DMON" probe mixed "$DEVICE" --mix 100 --time 50ms --require 'write_p99_us<1000000'
    has "$stderr" 'write_p99_us is unknown'
    mount_new -t tmpfs none
    run -4 --separate-stderr "${AHEAD[@]}" "$DMON" probe commit "$MNT" --time 20ms --require 'commits_s>1'
    has "$stderr" 'commits_s is [0-9.]+, but the result cannot be trusted'
    run -1 "${AHEAD[@]}" "$DMON" probe commit "$DEVICE" --require 'commits_s>1'
}

@test "--compare marks the summary's noise, by the spread of each figure's own row" {
    known_disk 64
    filesystem ext4
    tune overhead_us=5000
    printf '%s\n' probe,step,ops_s,spread_pct,read_ops_s,write_ops_s,read_p99_us,write_p99_us \
        mixed,mixed-4k-read,10,1,10,10,1,9000000 mixed,mixed-4k-write,10,9000,10,10,1,9000000 >old.csv
    probe mixed "$MNT" --size 4M --depth 4 --time 500ms --compare old.csv
    is '.change == {read_ops_s: "faster", write_ops_s: "noise", read_p99_us: "slower", write_p99_us: "faster"}'
    "${AHEAD[@]}" "$DMON" probe commit "$MNT" --jobs 1 --time 200ms --csv |
        awk -F, -v OFS=, 'NR == 1 { while ($++n != "spread_pct"); } NR > 1 { $n = 9000 } 1' >old.csv
    run "${AHEAD[@]}" "$DMON" probe commit "$MNT" --jobs 1 --time 200ms --compare old.csv
    has "$output" '^  p50_us +[0-9.]+, was [0-9.]+ +[-+][0-9]+% noise$'
    "${AHEAD[@]}" "$DMON" probe commit "$MNT" --time 50ms --csv >old.csv
    probe commit "$MNT" --jobs 8 --time 50ms --compare old.csv
    is '.was == {} and .rows[0].was_ops_s > 0 and (.warnings | any(test("summary is of another step")))'
}

@test "a probe's CSV has the first release's columns in their places" {
    private_disk 16M
    old=$(head -n 1 "$FIXTURES/probe-format-1.csv")
    name=$(sed -n 2p "$FIXTURES/probe-format-1.csv" | cut -d, -f2)
    has "$("$DMON" probe "$name" "$DEVICE" --time 10ms --csv 2>/dev/null | head -n 1)" "^$old,jobs,"
    has "$("$DMON" probe queue "$DEVICE" --time 10ms --depth 1 --csv 2>/dev/null | head -n 1)" ',note,knee_depth,peak_ops_s,kernel,.*,engine,jobs,.*,limited_by$'
}
