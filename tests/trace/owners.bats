#!/usr/bin/env bats
# The tables of requests and of their owners, as --waits records them.

load ../rig/rig

start_recording() {
    start_logging --waits --record rec "$NAME"
    await_logged 1
}

# Gives requests.json and owners.json, where each row also has its count `n`, its `kib` and its `busy_ms`.
stop_recording() {
    local table
    stop_logging
    for table in requests owners; do
        zcat -f rec/"$table"-* | jq -Rn '[inputs | split(",")] | .[0] as $keys | .[] | select(. != $keys) |
            [$keys, .] | transpose | map({(.[0]): (.[1] | if . == "" then null else tonumber? // . end)}) | add |
            .n = .requests_s * .interval_s | .kib = .kib_s * .interval_s | .busy_ms = (.device_pct // 0) * .interval_s * 10' >"$table.json"
    done
}

# sum_of TABLE CONDITION FIELD
sum_of() { jq -s "map(select($2).$3) | add // 0" "$1.json"; }
# adds_up_to TABLE CONDITION FIELD TRUTH: within the rounding of the rates.
adds_up_to() { output=$(sum_of "$1" "$2" "$3") && is "near($4; 0.01)"; }
# part_of WHOLE PART FIELD: sets $output to the part of those owners' sum.
part_of() {
    jq -c "select($1) | [.time, .command, .op, .work, .$3]" owners.json # shown if the test fails
    output=$(jq -n "$(sum_of owners "($1) and ($2)" "$3") / $(sum_of owners "$1" "$3")")
}

# named NAME PROGRAM: the program, as ./NAME.
named() { ln -s "$(command -v "$2")" "$1"; }
read_directly() { "$1" if="$DEVICE" of=/dev/null iflag=direct status=none "${@:2}"; }
in_flight_is() { [ "$(counter 9)" = "$1" ]; }

# bats test_tags=alone
@test "requests are counted by size and by depth, and a lone one has the device's own time" {
    known_disk 64
    tune overhead_us=2000
    start_recording
    read_directly dd bs=4k count=50
    read_directly dd bs=128k count=20
    tune hang=1
    for each in 1 2 3 4; do
        start read_directly dd bs=16k count=1 skip=$((each * 100))
        eventually in_flight_is "$each"
    done
    tune hang=0
    eventually in_flight_is 0
    stop_recording
    adds_up_to requests '.size_kib == 4 and .depth == 1' n 50
    adds_up_to requests '.size_kib == 256 and .depth == 1' kib 2560
    adds_up_to requests '.size_kib == 16 and .depth == 1' n 1
    adds_up_to requests '.size_kib == 16 and .depth == 2' n 1
    adds_up_to requests '.size_kib == 16 and .depth == 4' n 2
    is -s 'all(.op == "read") and (map(.op_ms | values) | min) >= 2' requests.json
    adds_up_to owners '.command == "dd" and .work == "own"' n 74
}

# bats test_tags=alone
@test "requests from before tracing began do not make the next ones look lone" {
    known_disk 64
    tune hang=1 kib_s=40 # so that the smaller one ends first
    start read_directly dd bs=4k count=1
    eventually in_flight_is 1
    start_recording
    start read_directly dd bs=16k count=1 skip=100
    eventually in_flight_is 2
    tune hang=0
    eventually in_flight_is 0
    tune kib_s=0
    read_directly dd bs=64k count=10
    stop_recording
    adds_up_to requests '.size_kib == 16 and .depth == null' n 1
    adds_up_to requests '.size_kib == 64 and .depth == 1' n 10
}

@test "the device's time goes to each owner by its gaps, not by its count" {
    known_disk 64
    tune overhead_us=1000 kib_s=25600 channels=1
    named small dd && named large dd
    start_recording
    start read_directly ./large bs=512k count=20
    read_directly ./small bs=4k count=20
    wait "$PID"
    stop_recording
    adds_up_to owners '.command == "small"' n 20
    adds_up_to owners '.command == "large"' kib 10240
    part_of true '.command == "large"' busy_ms
    is '. > 0.7'
}

# Another test's request can take the slot of one of these, which then has no owner.
writeback_is_the_dirtiers_on() {
    private_disk 320M
    filesystem "$1"
    named writer dd && named syncer dd
    start_recording
    ./writer if=/dev/zero of="$MNT/left" bs=1M count=6 status=none
    ./writer if=/dev/zero of="$MNT/synced-by-another" bs=1M count=2 status=none
    ./syncer if=/dev/zero of="$MNT/own" bs=1M count=3 conv=fsync status=none
    sync "$MNT/synced-by-another"
    sync -f "$MNT"
    stop_recording
    adds_up_to owners '.command == "writer" and .work == "writeback"' kib 8192
    adds_up_to owners '.command == "syncer" and .work == "own"' kib 3072
    adds_up_to owners '.command == "sync" and (.work == "own" or .work == "writeback")' kib 0
    adds_up_to owners true kib "$(sum_of requests true kib)"
}

# bats test_tags=alone
@test "writeback is the dirtier's, and what one syncs of one's own is one's own, on ext4" { writeback_is_the_dirtiers_on ext4; }
# bats test_tags=alone
@test "writeback is the dirtier's, and what one syncs of one's own is one's own, on XFS" { writeback_is_the_dirtiers_on xfs; }
# bats test_tags=alone
@test "writeback is the dirtier's, and what one syncs of one's own is one's own, on btrfs" { writeback_is_the_dirtiers_on btrfs; }

@test "data from before tracing began is its writer's if that still has the file, and never a reader's" {
    private_disk 320M
    filesystem ext4
    named writer dd
    mkfifo feed
    dd if=/dev/zero of="$MNT/left" bs=1M count=2 status=none
    start sleep 600 <"$MNT/left"
    start ./writer if=feed of="$MNT/held" bs=1M iflag=fullblock status=none
    exec 8>feed
    head -c 6M /dev/zero >&8
    eventually sh -c "[ \$(stat -c %s $MNT/held) = 6291456 ]"
    start_recording
    sync -f "$MNT"
    stop_recording
    adds_up_to owners '.command == "writer" and .work == "writeback"' kib 6144
    adds_up_to owners '.command == null and .work == "writeback"' kib 2048
}

journal_is_the_changers_on() {
    private_disk 320M
    filesystem "$1"
    named victim dd
    start_recording
    (cd "$MNT" && seq 4000 | xargs touch)
    ./victim if=/dev/zero of="$MNT/log" bs=300 count=1 conv=fsync status=none
    fsfreeze -f "$MNT" && fsfreeze -u "$MNT" # it writes the metadata too
    # The first sync may have shared a commit's flush. This one needs no commit.
    ./victim if=/dev/zero of="$MNT/log" bs=300 count=1 conv=fdatasync,notrunc status=none
    stop_recording
    part_of '.work == "journal" and .op == "write"' '.command == "touch"' kib
    is '. > 0.8'
    part_of '.work == "metadata" and .op == "write"' '.command == "touch"' kib
    is '. > 0.8'
    is -s 'any(.command == "victim" and .op == "flush" and .work == "own")' owners.json
}

@test "the journal and its checkpoint are the changer's, not the syncer's, on ext4" { journal_is_the_changers_on ext4; }
@test "the journal and its checkpoint are the changer's, not the syncer's, on XFS" { journal_is_the_changers_on xfs; }

@test "a commit that takes many samples is the changer's to its end" {
    known_disk 320
    filesystem ext4 commit=600
    echo 64 >"/sys/block/$NAME/queue/max_sectors_kb"
    start_recording
    (cd "$MNT" && seq 4000 | xargs touch)
    tune kib_s=1500 channels=1
    dd if=/dev/zero of="$MNT/log" bs=300 count=1 conv=fsync status=none
    tune kib_s=0
    stop_recording
    is -s 'map(select(.work == "journal" and .op == "write").time) | unique | length >= 2' owners.json
    part_of '.work == "journal" and .op == "write"' '.command == "touch"' kib
    is '. > 0.8'
}

@test "changes from before tracing began have no owner, whoever syncs them" {
    private_disk 320M
    filesystem ext4 commit=600
    named victim dd
    (cd "$MNT" && seq 4000 | xargs touch)
    start_recording
    ./victim if=/dev/zero of="$MNT/log" bs=300 count=1 conv=fsync status=none
    stop_recording
    part_of '.work == "journal"' '.command == null' kib
    is '. > 0.9'
}

@test "a deferred discard is the deleter's, and a requested one its sender's" {
    private_disk 320M
    filesystem ext4 discard
    named victim dd
    fallocate -l 48M "$MNT/backup" && sync -f "$MNT"
    start_recording
    rm "$MNT/backup"
    ./victim if=/dev/zero of="$MNT/log" bs=300 count=1 conv=fsync status=none
    umount "$MNT"
    blkdiscard -f -l 8M "$DEVICE" 2>/dev/null
    stop_recording
    adds_up_to owners '.op == "discard" and .command == "rm"' kib 49152
    adds_up_to owners '.op == "discard" and .command == "blkdiscard"' kib 8192
    adds_up_to owners '.op == "discard"' kib $(($(counter 14) / 2)) # ext4 adds free space beside it
}

@test "the requests of many small owners are added up by name" {
    private_disk 16M
    start_recording
    for each in {1..60}; do read_directly dd bs=4k count=2 & done
    eventually sh -c "[ \$(awk '{ print \$1 }' /sys/block/$NAME/stat) -ge 120 ]"
    stop_recording
    adds_up_to owners '.command == "dd" or .command == "(rest)"' n 120
    is -s 'group_by(.time) | all(length <= 14)' owners.json
}
