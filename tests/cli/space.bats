# Space and errors on real filesystems. The guests stage the rest; see tests/vm/storage.bats.
load ../rig/rig

bats_require_minimum_version 1.5.0

row() { output=$("$DMON" --json -n 1 -I 20ms "$NAME" | grep -v '"total"'); }

@test "space and inodes are df's, and a filesystem without either is full" {
    private_disk 32M
    filesystem ext4
    cold_file "$MNT/data" 8
    read -r used free inodes all_inodes < <(df -k --output=used,avail,iused,itotal "$MNT" | tail -n 1)
    row
    is ".mount == \"$MNT\" and .health == \"ok\" and .space_free_kib == $free and .errors == null and
        (.space_used_pct | near(100 * $used / ($used + $free); 0.001)) and (.inodes_used_pct | near(100 * $inodes / $all_inodes; 0.05))"
    run -1 dd if=/dev/zero of="$MNT/all" bs=64k oflag=direct
    row
    is '.health == "full" and .space_used_pct == 100 and (.health_detail | test("no space"))'
    rm "$MNT/all"
    sync -f "$MNT"
    run -123 sh -c "cd '$MNT' && seq $all_inodes | xargs touch 2>/dev/null"
    row
    is '.health == "full" and .inodes_used_pct == 100 and (.health_detail | test("no inodes"))'
}

@test "a mount that another covers does not get that one's space" {
    private_disk 32M
    filesystem ext4
    MOUNTED+=("$MNT")
    mount -t tmpfs none "$MNT"
    row
    is '.space_used_pct == null and .space_free_kib == null'
}

@test "ext4 is read-only after an error, and only has a warning once it is mounted again" {
    private_disk 32M
    filesystem ext4 errors=remount-ro
    echo test >"/sys/fs/ext4/$NAME/trigger_fs_error"
    row
    is '.health == "read-only"'
    umount "$MNT"
    sleep 2 # the error's time is in whole seconds
    mount -o errors=remount-ro "$DEVICE" "$MNT"
    row
    is ".health == \"warning\" and (.health_detail | test(\"noted $(cat "/sys/fs/ext4/$NAME/errors_count") error\"))"
}

@test "with tracing, failed requests are counted exactly and named" {
    known_disk 16
    start_logging --trace "$NAME"
    tune fail=1
    for block in 1 2 3 4 5 6 7; do run -1 dd if="$DEVICE" of=/dev/null bs=4k count=1 skip=$block iflag=direct; done
    tune fail=0
    dd if="$DEVICE" of=/dev/null bs=4k count=5 iflag=direct status=none
    stop_logging
    is -s "map(select(.device == \"$NAME\")) | (map(.errors) | add == 7) and last.health == \"errors\" and
        all(.errors == 0 or (.error_name | test(\"^EIO\")))" log.json
}

@test "gstat's formats ask no source, and start no worker" {
    start "$DMON" -B -I 20ms >batch.txt
    eventually awk '/^dT/ { n++ } END { exit n < 3 }' batch.txt
    lacks "$(ps -o comm= --ppid "$PID")" 'dmon-(health|cgroups|scan)'
    start "$DMON" -B -I 20ms --columns device,health >wide
    eventually pgrep -P "$PID" dmon-health
}

@test "an old ext4 error under a mount that is read-only by choice is only a warning" {
    private_disk 32M
    filesystem ext4
    umount "$MNT"
    debugfs -w -f - "$DEVICE" <<<$'ssv error_count 2\nssv last_error_time 20210101000000'
    mount -o ro "$DEVICE" "$MNT"
    row
    is '.health == "warning"'
}

@test "a disk that works and counts no failures is not called ok" {
    known_disk 16
    filesystem ext4
    start_logging "$NAME"
    tune fail=1
    run -1 dd if="$DEVICE" of=/dev/null bs=4k count=1 iflag=direct
    tune fail=0
    stop_logging
    is -s "map(select(.device == \"$NAME\")) | last | .health == null and (.health_detail | test(\"only tracing\"))" log.json
    has "$("$DMON" report log.csv)" 'failed requests were not counted'
}

@test "read-ahead that fails is no error, and the read that follows it is one" {
    known_disk 16
    start_logging --trace "$NAME"
    tune fail=1
    run -1 dd if="$DEVICE" of=/dev/null bs=4k count=1 skip=100
    tune fail=0
    stop_logging
    is -s "map(select(.device == \"$NAME\").errors) | add == 1" log.json
}

# Repeats a script until it is killed.
keep_trying() { start sh -c "while :; do $1; sleep 0.05; done" 2>/dev/null; }

@test "full: its victims are those whose calls fail, and a deleted file that holds the space is named" {
    private_disk 64M
    filesystem ext4
    cold_file "$MNT/table" 1
    touch "$MNT/log"
    start sh -c "exec 3>$MNT/old.log && rm $MNT/old.log && { cat /dev/zero >&3; touch filled; exec sleep 600; }" 2>/dev/null
    holder=$PID
    eventually grep -q sleep "/proc/$holder/comm"
    keep_trying "dd if=/dev/zero of=$MNT/log bs=1M count=8"
    keep_trying "cat $MNT/table >/dev/null"
    local full=$MNT
    mount_new -t tmpfs -o size=64k none
    keep_trying "head -c 128k /dev/zero >$MNT/of-a-stranger"
    is ".causes[0] | .kind == \"full\" and (.victims | length > 0 and all(startswith(\"dd\"))) and
        (.text | contains(\"$full/old.log is deleted\") and contains(\"sleep[$holder]\"))" <("$DMON" why --json --time 2s "$full")
}

# bats test_tags=alone
@test "full: a refused call counts on any filesystem, at any fill" {
    mount_new -t tmpfs -o size=64k none
    keep_trying "dd if=/dev/zero of=$MNT/log bs=64k count=2"
    is ".causes[0] | .kind == \"full\" and (.text | startswith(\"$MNT (tmpfs) has no room\"))" <("$DMON" why --json --time 2s --pid "$PID")
    kill "$PID"
    private_disk 320M
    filesystem btrfs
    btrfs quota enable "$MNT"
    btrfs subvolume create "$MNT/home"
    btrfs qgroup limit 1M "$MNT/home"
    keep_trying "dd if=/dev/zero of=$MNT/home/log bs=1M count=2 conv=notrunc"
    is ".causes | any(.kind == \"full\" and .device == \"$NAME\" and (.text | test(\"^A quota\")))" <("$DMON" why --json --time 2s --pid "$PID")
}

@test "full: each filesystem without a device is named with its own victim" {
    local said
    for victim in logger cacher; do
        mount_new -t tmpfs -o size=64k none
        ln -s "$(command -v dd)" "$victim"
        keep_trying "./$victim if=/dev/zero of=$MNT/log bs=64k count=2"
    done
    said=$("$DMON" why --json --time 2s | jq -r '.causes[] | select(.kind == "full").text')
    has "$said" "${MOUNTED[0]} \(tmpfs\) has no room. [0-9]+ calls of logger"
    has "$said" "${MOUNTED[1]} \(tmpfs\) has no room. [0-9]+ calls of cacher"
    private_disk 16M
    is '.causes | map(.kind) == ["not_storage"]' <("$DMON" why --json --time 1s "$NAME")
}

@test "btrfs's read-ahead is its own, not the device's" {
    private_disk 320M
    filesystem btrfs
    blockdev --setra 32 "$DEVICE"
    echo 512 >"/sys/fs/btrfs/$(blkid -p -o value -s UUID "$DEVICE")/bdi/read_ahead_kb"
    row
    is '.read_ahead_kib == 512'
}
