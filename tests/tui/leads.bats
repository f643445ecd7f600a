#!/usr/bin/env bats
# From anything to its cause, and the probes' form and results.
load ../rig/rig
load ../rig/screen
export LC_ALL=C.UTF-8

reader() {
    known_disk 128
    filesystem ext4
    cold_file "$MNT/data" 64
    tune overhead_us=5000
    start "${AHEAD[@]}" dd if="$MNT/data" of=/dev/null bs=4k iflag=direct status=none </dev/null &>/dev/null
}

@test "the first screen names the busy disk, its process, its file and the cause, without a key" {
    private_disk 16M
    local idle=$NAME
    reader
    WIDTH=120 open "$DMON" -I 200ms "$idle" "$NAME"
    shows "^┌ $NAME "
    shows "^│ dd if=.* r +[0-9]+k/s .*││ .*/data +advances"
    shows "^ serial.*$NAME"
    keys Home && shows "^┌ $idle "
    hides '^│ dd '
}

@test "Enter leads from a device to a process, its file and back to the device, paused too, and Esc back" {
    reader
    WIDTH=120 open "$DMON" -I 200ms --trace "$NAME"
    shows "^│ dd .*││ .*/data +r "
    keys Space && shows 'paused at'
    kill "$PID"
    keys Enter && shows "process +$PID dd "
    keys Enter && shows '\[3 Processes\]'
    shows "^ +$PID [^ ]+ +dd "
    shows "file +$MNT/data"
    keys Enter && shows '\[5 Files\]'
    shows "process +$PID dd "
    keys Down Enter && shows '\[1 Disks\]'
    shows 'who uses it'
    keys Escape && shows '\[5 Files\]'
    keys Escape && shows '\[3 Processes\]'
    keys Escape && shows 'who uses it'
    keys Escape && shows '^┌ processes'
}

@test "a process's files are still there after a pause further on" {
    reader
    WIDTH=120 open "$DMON" -I 100ms --view procs -f '^dd$' --log log.csv
    shows "$PID root +dd "
    keys Enter && shows '^ r .* 64M .*/data'
    keys End Enter && shows 'Active in'
    await_logged 4
    keys Space Escape && shows '^ r .* 64M .*/data'
}

@test "a recording leads from a finding to its device, a process, its cgroup, and that one's processes" {
    WIDTH=120 HEIGHT=40 open "$DMON" replay "$FIXTURES/recording-screenshots" --view events -I 1h
    shows contention
    hides 'read [0-9]+%'
    keys Enter && shows '! contention on loop3801. postgres waits behind tar'
    shows '^│ postgres \(3\) +r +[0-9]+k/s +waits'
    keys Enter && shows 'process +[0-9]+ tar -c'
    keys Enter && shows 'cgroup +/'
    keys End Enter && shows 'Active in /'
    shows '^ +[0-9]+ .*postgres: '
}

@test "live, Events pauses at a mark, and Esc plays on" {
    open "$DMON" -I 50ms --log log.csv
    keys m Enter 7 && shows ' mark +here'
    keys Enter && shows 'paused at'
    shows '^ mark: here'
    keys Escape && hides 'paused at'
    shows '\[7 Events\]'
}

@test "the probes aim at the chosen device, start on the check-up, take the form, and keep their results" {
    private_disk 16M
    local first=$DEVICE
    private_disk 64M
    filesystem ext4
    WIDTH=120 open "${AHEAD[*]}" "$DMON" -I 1h --log log.csv "${first#/dev/}" "$NAME" --sort device
    keys 4 && shows 'checkup has not run yet'
    keys '[' && shows 'Target: /'
    screen | grep -q "Target: $first" || keys ']'
    shows "Target: $first"
    keys Home E 8M Enter soon Enter && shows "The time cannot be 'soon'"
    keys 50ms Enter 4k,64k Enter Enter 2 Enter
    shows 'size \[8M\] +time \[0.05s\] +block \[4k,64k\] +depth \[usual\] +jobs \[2\]'
    hides 'mix \['
    keys Enter && shows 'seqread: done'
    [ "$(screen | grep -Ec '^ +(4k|64k|512|1M) ')" = 2 ]
    hides 'Before, at'
    keys Escape Enter && shows 'seqread: done'
    shows "^ Before, at [0-9:]+ on $first: "
    shows '^ +64k .* was [0-9.]+[kMG]/s [-+][0-9]+% (faster|slower|noise)'
    keys Escape Down 1 && shows '\[1 Disks\]'
    keys 4 Up R && shows '^ +64k .* was '
}
