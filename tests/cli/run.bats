#!/usr/bin/env bats
# dmon run.
load ../rig/rig
bats_require_minimum_version 1.5.0

account() { "$DMON" run --json --output account.json "$@"; }

@test "the command keeps its stdin, its stdout and its exit status" {
    run --separate-stderr "$DMON" run -- sh -c 'cat; exit 7' <<<hello
    [ "$status" = 7 ]
    [ "$output" = hello ]
    # shellcheck disable=SC2154 # run sets it
    has "$stderr" 'real [0-9.]+ s, user .*exit status 7'
    run -139 "$DMON" run sh -c 'kill -SEGV $$'
    run -127 "$DMON" run -- ./missing
    run -126 "$DMON" run -- /dev/null
    run -125 "$DMON" run --bogus -- true
    run -125 "$DMON" run --output /missing/report -- touch ran
    [ ! -e ran ]
}

@test "the command gets its signals and descriptors as dmon got them" {
    look='grep -E "^Sig(Ign|Blk)" /proc/self/status; ls /proc/self/fd'
    [ "$(trap '' HUP && account --log log.csv sh -c "$look")" = "$(trap '' HUP && sh -c "$look")" ]
    start "$DMON" run -- sh -c 'trap "exit 9" TERM; touch ready; while :; do sleep 0.05; done' 2>/dev/null
    eventually test -e ready
    kill "$PID"
    status=0
    wait "$PID" || status=$?
    [ "$status" = 9 ]
}

@test "a command's and its children's reads are counted exactly" {
    private_disk 64M
    account --log log.csv -- sh -c "dd if=$DEVICE of=/dev/null bs=64k count=100 iflag=direct status=none; :"
    is "(.app_read_bytes | near(6553600; 0.02)) and .app_write_bytes == 6553600 and .storage_read_bytes >= 6553600 and
        (.devices[] | select(.device == \"$NAME\") | .reads == 100 and .read_bytes == 6553600 and .writes == 0 and .other_io == false)" account.json
    "$DMON" replay log.csv --json >log.json
    file_has log.csv 'mark: run sh ended'
    [ "$(logged_sum reads_s)" = 100 ]
}

# bats test_tags=alone
@test "wasted read-ahead shows as the disk reading several times what the program did" {
    private_disk 256M
    filesystem ext4
    cold_file "$MNT/file" 96
    blockdev --setra 8192 "$DEVICE"
    run "$DMON" run -- "$WORKLOAD" strided "$MNT/file"
    has "$(xargs <<<"$output")" "The program read .* and the disk $NAME .*: [4-8](\.[0-9]+)? times as much"
}

# bats test_tags=alone
@test "--sync includes the delayed writes" {
    private_disk 64M
    filesystem ext4
    account --sync -- dd if=/dev/zero of="$MNT/file" bs=1M count=8 status=none
    is ".sync_s > 0 and (.devices[] | select(.device == \"$NAME\") | .write_bytes | near(8388608; 0.05))" account.json
}

# bats test_tags=alone
@test "other I/O on a device is pointed out" {
    known_disk 64
    tune overhead_us=1000
    start dd if="$DEVICE" of=/dev/null bs=4k iflag=direct status=none
    export -f counter && export NAME
    # shellcheck disable=SC2016 # for the inner shell
    run "$DMON" run -- bash -c 'first=$(counter 1); until (($(counter 1) > first + 300)); do sleep 0.1; done'
    has "$(tr '\n' ' ' <<<"$output")" "Other I/O ran on [^.]*$NAME"
}

# A neighbour's sync would write the loop device's file, and so make the disk under it the command's too.
# bats test_tags=alone
@test "traced, the ratio is of a disk that the command used, and otherwise it says that it guesses" {
    private_disk 128M
    other=$DEVICE other_name=$NAME
    private_disk 64M
    mkfifo go over
    for traced in --trace ''; do
        start sh -c "cat go; dd if=/dev/zero of=$other bs=1M count=32 oflag=direct status=none; echo >over"
        run "$DMON" run $traced -- sh -c "echo >go; dd if=/dev/zero of=$DEVICE bs=1M count=8 oflag=direct status=none; cat over"
        said=$(tr '\n' ' ' <<<"$output")
        if [ -n "$traced" ]; then
            has "$said" "The program wrote .* the disk $NAME .*: 1.0 times"
            lacks "$said" "the disk $other_name |busiest"
        else
            has "$said" 'only --trace proves'
        fi
    done
}

@test "untraced, a command is not set against a stranger's disk that moved far more" {
    private_disk 64M
    own=$DEVICE
    private_disk 64M
    mkfifo go gone
    start sh -c "cat go; dd if=/dev/zero of=$DEVICE bs=1M count=16 oflag=direct status=none; echo >gone"
    "$DMON" run --output report -- sh -c "echo >go; dd if=/dev/zero of=$own bs=4k count=100 oflag=direct status=none; cat gone"
    lacks "$(xargs <report)" "the disk $NAME"
}
