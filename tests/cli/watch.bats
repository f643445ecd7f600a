#!/usr/bin/env bats
# Printed samples of the live machine.
load ../rig/rig

@test "without a terminal it prints one sample, or -n of them" {
    [ "$("$DMON" -I 20ms | grep -c '^dT: ')" = 1 ]
    [ "$("$DMON" -I 20ms -n 3 | grep -c '^dT: ')" = 3 ]
}

@test "total carries the machine's memory" {
    run "$DMON" --json -n 1 -I 20ms
    is -s "last | .device == \"total\" and .host == \"$(uname -n)\" and .cached_kib > 0 and .dirty_limit_kib > .dirty_background_kib"
    run "$DMON" --json -n 1 -I 20ms --view cache
    is '.memory_kib > .free_kib and .programs_kib > 0 and .dirtied_kib_s >= 0'
}

@test "a known load adds up exactly in the log" {
    private_disk 64M
    start_logging "$NAME"
    dd if="$DEVICE" of=/dev/null bs=4k count=1000 iflag=direct status=none
    dd if=/dev/zero of="$DEVICE" bs=64k count=300 oflag=direct status=none
    stop_logging
    [ "$(logged_sum reads_s)" = 1000 ]
    [ "$(logged_sum read_kib_s)" = 4000 ]
    [ "$(logged_sum writes_s)" = "$(counter 5)" ]
    [ "$(logged_sum write_kib_s)" = 19200 ]
}

@test "a stopped process gives one long interval and no false rate" {
    private_disk 64M
    start_logging "$NAME"
    kill -STOP "$LOGGER"
    dd if="$DEVICE" of=/dev/null bs=4k count=500 iflag=direct status=none
    sleep 0.6
    kill -CONT "$LOGGER"
    stop_logging
    is -s "map(select(.reads_s > 0 and .device == \"$NAME\")) | length == 1 and .[0].interval_s > 0.6" log.json
    [ "$(logged_sum reads_s)" = 500 ]
}

@test "an unused device is hidden, unless it is named or --all is given" {
    private_disk 16M
    lacks "$("$DMON" -b -I 10ms)" "$NAME"
    has "$("$DMON" -b -I 10ms --all)" "  $NAME\$"
    has "$("$DMON" -b -I 10ms "$NAME")" "  $NAME\$"
    lacks "$("$DMON" -b -I 10ms -a --all)" "$NAME"
    lacks "$("$DMON" -b -I 10ms -p --all)" "$NAME"
}

@test "a path selects the devices under it, and the filter matches labels" {
    private_disk 200M
    disk=$NAME
    addpart "$DEVICE" 1 2048 300000
    DEVICE=${DEVICE}p1
    filesystem btrfs
    run "$DMON" --json -n 1 -I 10ms "$MNT"
    is -s "map([.device, .type, .parents, .label]) ==
        [[\"$disk\", \"loop\", null, null], [\"${disk}p1\", \"part\", \"$disk\", \"$MNT\"], [\"total\", \"total\", null, null]]"
    [ "$("$DMON" --csv -n 1 -I 10ms --columns device -f "$MNT" | xargs)" = "device ${disk}p1 total" ]
    has "$("$DMON" -b -I 10ms -c "$DEVICE")" "0   ${disk}p1\$"
    [ "$("$DMON" --csv -n 1 -I 10ms --columns device --sort -device "$MNT" | xargs)" = "device ${disk}p1 $disk total" ]
}

@test "a path on no device is an error" {
    mount_new -t tmpfs none
    run "$DMON" -b "$MNT"
    [ "$status" = 1 ]
    has "$output" 'is on no block device'
}

@test "a device that comes is new, one that is made again is reset, and a mount changes the label" {
    private_disk 64M
    start_logging --all -f "^$NAME"
    addpart "$DEVICE" 1 2048 100000
    dd if="${DEVICE}p1" of=/dev/null bs=4k count=50 iflag=direct status=none
    eventually grep -q "${NAME}p1,.*,ok," log.csv
    kill -STOP "$LOGGER"
    delpart "$DEVICE" 1
    addpart "$DEVICE" 1 2048 100000
    kill -CONT "$LOGGER"
    eventually grep -q ',reset,' log.csv
    DEVICE=${DEVICE}p1
    filesystem ext4
    stop_logging
    is -s "map(select(.device == \"${NAME}p1\")) | .[0].state == \"new\" and .[0].reads_s == null and last.label == \"$MNT\"
        and (map(select(.state == \"reset\")) | length == 1 and .[0].reads_s == null)" log.json
}

@test "frozen counters are unknown, and a changed read-ahead shows with the next I/O" {
    private_disk 16M
    start_logging "$NAME"
    blockdev --setra 2048 "$DEVICE"
    dd if="$DEVICE" of=/dev/null bs=4k count=5 iflag=direct status=none
    stop_logging
    is -s "map(select(.device == \"$NAME\")) | last.read_ahead_kib == 1024" log.json
    echo 0 >"/sys/block/$NAME/queue/iostats"
    output=$("$DMON" --json -n 1 -I 10ms "$NAME" 2>said)
    file_has said "$NAME: its I/O is unknown, not 0"
    is -s '.[0] | .reads_s == null and .busy_pct == null'
}

@test "a hung device is stalled, and the report finds it once" {
    known_disk 16
    start_logging "$NAME"
    tune hang=1
    start dd if="$DEVICE" of=/dev/null bs=4k count=1 iflag=direct status=none
    eventually grep -q ',stalled,' log.csv
    tune hang=0
    stop_logging
    is -s 'map(select(.state == "stalled"))[0] | .queue == 1 and .ops_s == 0 and .read_ms == null and .avg_queue == null' log.json
    run "$DMON" report log.csv --json
    is "[.findings[] | select(.device == \"$NAME\") | .kind] == [\"stall\"]"
}

@test "a partition's flushes are unknown, live and in run" {
    private_disk 64M -P
    addpart "$DEVICE" 1 2048 100000
    eventually test -b "${DEVICE}p1"
    "$DMON" run --json --output run.json -- dd if=/dev/zero of="${DEVICE}p1" bs=4k count=1 conv=fsync status=none
    is ".devices | INDEX(.device) | .$NAME.flushes >= 1 and (.${NAME}p1 | .writes >= 1 and .flushes == null)" run.json
    run "$DMON" --json -b -I 10ms "$NAME" "${NAME}p1"
    is -s '.[:2] | map(.flushes_s) == [0, null]'
}

# Only the name of a kernel thread tells where an ext4 journal is.
# bats test_tags=alone
@test "a path selects every member of its filesystem" {
    selected() { "$DMON" --json -b -I 10ms "$MNT" | jq -r .device | sort | xargs; }
    both() { printf '%s\n' "${first#/dev/}" "$NAME" total | sort | xargs; }
    for type in btrfs xfs ext4; do
        private_disk 320M
        first=$DEVICE
        private_disk 320M
        case $type in
        btrfs) mkfs.btrfs -q -K "$first" "$DEVICE" >/dev/null && mount_new "$first" -o "device=$DEVICE" ;;
        xfs) mkfs.xfs -q -K -l "logdev=$DEVICE,size=64m" "$first" && mount_new "$first" -o "logdev=$DEVICE" ;;
        ext4) mke2fs -q -b 4096 -O journal_dev "$DEVICE" && mkfs.ext4 -q -b 4096 -J "device=$DEVICE" "$first" && mount_new "$first" ;;
        esac
        [ "$(selected)" = "$(both)" ]
    done
}

@test "with -a, an idle device keeps its counters in the metrics" {
    private_disk 16M
    start "$DMON" -a -I 20ms --quiet --prometheus m.prom --log log.csv "$NAME"
    eventually test -s m.prom
    before=$(counter 1)
    for _ in 1 2; do
        dd if="$DEVICE" of=/dev/null bs=4k count=100 iflag=direct status=none
        eventually grep -x "dmon_device_reads_total{device=\"$NAME\"} $(($(counter 1) - before))" m.prom
        await_logged 3
    done
}
