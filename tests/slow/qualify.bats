#!/usr/bin/env bats
# Cliffs and quotas on the disk of known speed, and the manual's fio commands beside the probes.
load ../rig/rig
bats_require_minimum_version 1.5.0

# A quota gives each request its turn by the clock, so the speed holds however late a thread wakes.
disk_with_quota() {
    known_disk 512
    filesystem ext4
    tune quota_kib_s=40960 spent_kib_s=10240
}

finds_cliff() {
    tune burst_kib=65536
    probe sustain "$@" --time 4s
    is '.trusted and (.summary | (.burst_kib_s | near(40960; 0.15)) and (.sustained_kib_s | near(10240; 0.15))
        and (.cliff_bytes | near(67108864; 0.15)))'
}

@test "sustain finds a cliff in writes" {
    disk_with_quota
    finds_cliff "$MNT"
}

@test "sustain finds a cliff at depth" {
    disk_with_quota
    finds_cliff "$MNT" --depth 2 --jobs 2
}

@test "sustain finds a cliff in reads" {
    disk_with_quota
    finds_cliff "$DEVICE"
}

@test "sustain finds no cliff on a steady disk, or in a stall" {
    disk_with_quota
    probe sustain "$MNT" --time 3s
    is '.trusted and (.summary | .cliff_bytes == null and (.sustained_kib_s | near(40960; 0.15)))'
    start sh -c "sleep 1.5; echo hang=1 >$SERVER/control; sleep 1.5; echo hang=0 >$SERVER/control"
    probe sustain "$MNT" --time 4s
    is '.summary.cliff_bytes == null and (.verdict | test("not steady"))'
}

# limit_is JSON SETTINGS
limit_is() {
    known_disk 256
    tune "${@:2}"
    probe queue "$DEVICE" --depth 1,4,16,32 --time 600ms
    is ".trusted and .summary.limited_by == $1"
}

@test "queue names a quota on a quick device" { limit_is '"quota"' overhead_us=500 quota_ops_s=300; }
@test "queue names a quota on a slow device" { limit_is '"quota"' overhead_us=6000 kib_s=4096 quota_ops_s=400; }
@test "queue names bandwidth" { limit_is '"bandwidth"' overhead_us=500 quota_kib_s=4096; }
@test "queue names no limit where a device and a cap look the same" { limit_is null overhead_us=8000 channels=2; }

@test "queue names the device's own limit, and no quota" {
    limit_is '"device"' overhead_us=4000 kib_s=2048 channels=4
    lacks "$output" 'quota'
}

@test "the check-up takes at most 30 seconds on a slow disk, with commits and mixed load, and names its bars" {
    known_disk 512
    filesystem ext4
    tune overhead_us=8000 kib_s=51200 channels=1 flush_us=10000
    started=$SECONDS
    run -0 --separate-stderr "${AHEAD[@]}" "$DMON" probe "$MNT"
    ((SECONDS - started <= 30))
    has "$(xargs -0 <<<"$output" | tr '\n' ' ')" 'Bad at .*mixed load .*commits .*over the 10 ms that etcd'
    has "$output" 'Bars: ops/s, log scale'
    lacks "$output" '^.{81}'
}

# Each of the manual's commands on one line, as ARGUMENTS:ROWS:COMMAND.
fio_commands() {
    sed -n '/^.Sh THE SAME WITH FIO/,/^.Ed/p' "$ROOT/man/dmon-probe.1" | sed -n '/^[#f ]/p' |
        awk '/^#/ { printf "%s:", substr($0, 3); next } sub(/\\e$/, "") { printf "%s", $0; next } { print }'
}

@test "the manual has a fio command for each probe" {
    [ "$(fio_commands | sed 's/[ :].*//' | uniq | xargs) like checkup" = "$("$DMON" probe --list | cut -d' ' -f1 | xargs)" ]
}

# run_both ARGUMENTS ROWS COMMAND: adds the rates of one run of each to the file `rates`.
run_both() {
    local rows=${2# }
    mkdir "$MNT/fio"
    # shellcheck disable=SC2086 # a command and its arguments
    (cd "$MNT/fio" && "${AHEAD[@]}" $3 --output-format=json --output="$WORK/fio.json" >/dev/null)
    rm -r "$MNT/fio"
    sync -f "$MNT"
    # shellcheck disable=SC2086
    probe $1 "$MNT" --size 32M --time "${TIME_MS}ms" </dev/null
    [[ $rows != *'and on' ]] || rows=$(jq -r '.rows[1].step' <<<"$output")
    jq -c --arg rows "$rows" --slurpfile fio fio.json '{$rows, fio: ($fio[0].jobs[0] | .read.iops + .write.iops),
        dmon: ([.rows[] | select(.step | IN($rows | split(" ")[])).ops_s] | add)}' <<<"$output" >>rates
}

# shellcheck disable=SC2016 # jq has variables of its own
runs_agree() { is -s 'def median: sort[1]; (map(.fio) | median) as $fio | map(.dmon) | median | near($fio; 0.1)' rates; }

# matches_fio PATTERN: the commands of the probes that match, cut to TIME_MS, give the rows' rate within 10%.
# Each runs three times, in turns, and the medians are compared.
matches_fio() {
    known_disk 512
    filesystem ext4
    tune overhead_us=2000 kib_s=102400 channels=4 flush_us=2000
    # Else where a large request is split, and so its speed, depends on how its buffer lies in memory.
    echo 512 >"/sys/block/$NAME/queue/max_sectors_kb"
    local arguments rows command compared=0
    while IFS=: read -r arguments rows command; do
        command=$(sed -E "s/--size=[0-9]+[MG]/--size=32M/; s/--runtime=[0-9]+/--runtime=${TIME_MS}ms/" <<<"$command")
        : >rates
        for _ in 1 2 3; do run_both "$arguments" "$rows" "$command"; done
        runs_agree
        compared=$((compared + 1))
    done < <(fio_commands | grep -E "^($1)")
    ((compared > 0))
}

@test "mixed is within 10% of the manual's fio command, in each direction's rate and tail" {
    TIME_MS=3000 matches_fio mixed
    for op in read write; do
        is ".summary.${op}_ops_s | near($(jq ".jobs[0].$op.iops" fio.json); 0.1)"
        is ".summary.${op}_p99_us | near($(jq ".jobs[0].$op.clat_ns.percentile[\"99.000000\"] / 1000" fio.json); 0.3)"
    done
}

@test "commit and sustain are within 10% of the manual's fio commands" {
    TIME_MS=2000 matches_fio 'commit|sustain'
}

@test "neighbour is within 10% of the manual's fio command" {
    TIME_MS=2000 matches_fio neighbour
}

@test "the other probes are within 10% of the manual's fio commands" {
    TIME_MS=600 matches_fio 'seq|latency|overhead|layers|metadata|readahead|queue'
}

@test "a step that a hung disk holds is said to be overdue" {
    known_disk 16
    start "$DMON" probe seqread "$DEVICE" --time 300ms >out 2>err
    eventually grep -q 'writes nothing' err
    tune hang=1
    eventually grep -q 'long overdue' err
    tune hang=0
    eventually is_gone "$PID"
    [ "$(grep -c overdue err)" = 1 ]
    file_has out '^ +1M '
}
