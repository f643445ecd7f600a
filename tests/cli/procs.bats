#!/usr/bin/env bats
# Who is using the disk, without tracing.
load ../rig/rig
bats_require_minimum_version 1.5.0

@test "a direct reader is named with its disk, its rate and its wait" {
    known_disk 256
    filesystem ext4
    cold_file "$MNT/file" 64
    tune overhead_us=20000
    start "${AHEAD[@]}" dd if="$MNT/file" of=/dev/null bs=16k iflag=direct status=none </dev/null &>/dev/null
    eventually counter_reaches 1 $(($(counter 1) + 2))
    run "$DMON" --view procs --json -n 3 -I 400ms --top --log log.csv
    is -s "map(select(.pid == $PID)) | length == 3 and any(.waiting_on == \"a read\") and (last | .command == \"dd\" and
        .user == \"root\" and (.device | test(\"$NAME\")) and .read_kib_s > 0 and .app_read_kib_s > 0 and .write_kib_s == 0)"
    file_has log.csv "dd\[$PID\] r=[0-9.]+ w=0"
}

@test "a throttled writer is shown as such" {
    known_disk 256
    filesystem ext4
    limit_dirty_data
    tune kib_s=2048
    start dd if=/dev/zero of="$MNT/file" bs=64k count=3000 status=none
    eventually sh -c "'$DMON' --view procs --csv -n 1 -I 100ms | grep ',$PID,.*throttled for dirty data'"
}

@test "a reaped child is no burst of its parent" {
    private_disk 64M
    mkfifo go
    start bash -c "read -r <go; dd if=$DEVICE of=/dev/null bs=1M iflag=direct status=none; read -r <go; :"
    parent=$PID
    start "$DMON" --view procs --json --all -I 100ms >out
    eventually grep -q "\"pid\":$parent," out
    echo >go
    eventually sh -c "grep -q '^read_bytes: 6' /proc/$parent/io"
    seen=$(grep -c "\"pid\":$parent," out)
    eventually sh -c "[ \$(grep -c '\"pid\":$parent,' out) -gt $((seen + 2)) ]"
    kill "$PID"
    wait "$PID"
    is -s "map(select(.pid == $parent)) | all(.read_kib_s < 2000 and .app_read_kib_s < 2000)" out
}

@test "a name with a newline, an escape, a formula or invalid UTF-8 stays text" {
    name=$'=a\n\e[1m\xff;b'
    cp "$(command -v dd)" "$name"
    start "./$name" if=/dev/zero of=/dev/null bs=1 status=none
    run --separate-stderr "$DMON" --view procs --json -n 1 -I 200ms
    is -s "map(select(.pid == $PID)) | length == 1 and (.[0].command | test(\"^=a[ -~]*;b$\"))"
    run --separate-stderr "$DMON" --view procs --csv -n 1 -I 200ms
    has "$output" ",$PID,[^,]*,'=a[ -~]*;b,"
}

@test "for an ordinary user, others' figures are unknown and not 0" {
    as_nobody
    start dd if=/dev/zero of=/dev/null bs=1 status=none
    run --separate-stderr "${NOBODY[@]}" --view procs --json -n 1 -I 200ms
    is -s "map(select(.pid == $PID))[0] | .command == \"dd\" and .app_read_kib_s == null and .read_kib_s == null"
    # shellcheck disable=SC2154 # run sets it
    has "$stderr" 'run as root'
}

@test "under hidepid it works, and says that there is more" {
    as_nobody
    run --separate-stderr unshare -m sh -c 'mount -t proc -o hidepid=2 proc /proc && exec "$@"' - "${NOBODY[@]}" --view procs --all --json -n 1 -I 100ms
    [ "$status" = 0 ]
    is -s 'length > 0 and all(.user == "nobody")'
    has "$stderr" 'run as root'
}

@test "a killed scanner is started again" {
    start "$DMON" --view procs --all --csv -I 100ms >out 2>/dev/null
    eventually pgrep -P "$PID" -x dmon-scan
    kill -9 "$(pgrep -P "$PID" -x dmon-scan)"
    start sleep 60
    eventually grep -q ",$PID,[^,]*,sleep," out
}

@test "one printed sample waits for its scan, and a named device leaves out others' processes" {
    private_disk 16M
    start dd if=/dev/zero of=/dev/null bs=1 status=none
    run "$DMON" --view procs --json -b -I 1ms --all
    is -s "any(.pid == $PID)"
    run "$DMON" --view procs --json -b -I 50ms --all "$NAME"
    lacks "$output" "\"pid\":$PID,"
}

# row_of OPTIONS: the row of PID, over half a second.
row_of() { output=$("$DMON" --view procs --json -b -I 500ms "$@" | jq "select(.pid == $PID)"); }

@test "what short-lived threads read is their process's" {
    private_disk 64M
    filesystem ext4
    cold_file "$MNT/file" 1
    start "$WORKLOAD" threads "$MNT/file"
    row_of
    is '.read_kib_s > 0'
}

@test "an open directory puts a process on its disk, and the disk's name selects those on its partitions" {
    private_disk 64M -P
    disk=$NAME
    addpart "$DEVICE" 1 2048 100000
    eventually test -b "${DEVICE}p1"
    DEVICE=${DEVICE}p1 filesystem ext4
    start sh -c "exec dd if=/dev/zero of=/dev/null bs=1 status=none 7<$MNT"
    row_of "$disk"
    is ".device | test(\"${disk}p1\")"
}

@test "writes that are deleted before they reach the disk are undone, and make no busy process" {
    private_disk 128M
    filesystem ext4
    start "$WORKLOAD" churn "$MNT/file"
    row_of --top --log log.csv
    # A sample can fall between a file's writing and its deletion.
    is '.write_kib_s > 0 and ((.write_kib_s - .cancelled_kib_s) * .interval_s | fabs) < 2200'
    lacks "$(cat log.csv)" "\\[$PID\\] r=[0-9.]+ w=[0-9]{5}"
    "$DMON" run --json --output run.json -- sh -c "head -c 4M /dev/zero >$MNT/once && rm $MNT/once"
    is '.cancelled_bytes | near(4194304; 0.05)' run.json
}

@test "mapped data is on its disk, also under /usr, and a program's code is not" {
    private_disk 64M
    filesystem ext4
    cold_file "$MNT/data" 1
    start unshare -m sh -c "mount --bind $MNT /usr/src && exec '$WORKLOAD' mapper /usr/src/data" </dev/null &>/dev/null 4>&-
    eventually grep -q /usr/src/data "/proc/$PID/maps"
    row_of
    is ".device == \"$NAME\""
}

@test "a process in another mount namespace keeps its device on btrfs, traced or not" {
    known_disk 300
    filesystem btrfs
    cold_file "$MNT/file" 32
    umount "$MNT"
    start unshare -m sh -c "mount $DEVICE $MNT && exec dd if=/dev/zero of=$MNT/new bs=4k oflag=dsync status=none" </dev/null &>/dev/null 4>&-
    tune overhead_us=1000
    eventually grep -qx dd "/proc/$PID/comm"
    row_of
    is ".device == \"$NAME\""
    row_of --trace
    is ".device == \"$NAME\" and .write_kib_s > 0"
}

@test "a wait in io_uring for a pipe is no wait for storage, though it counts as I/O pressure" {
    mkfifo pipe
    exec 8<>pipe
    start "$WORKLOAD" uring pipe
    eventually grep -q io_cqring "/proc/$PID/wchan"
    is '.causes[0].kind == "not_storage" and .accounts[0].seconds.async == 0' <("$DMON" why --pid "$PID" --time 1s --json)
    exec 8>&-
}

@test "top obeys the selection" {
    known_disk 64
    tune overhead_us=1000
    start "${AHEAD[@]}" dd if="$DEVICE" of=/dev/null bs=4k iflag=direct status=none
    busy=$NAME
    private_disk 16M
    lacks "$("$DMON" --top --csv -n 2 -I 200ms "$NAME")" "\\[$PID\\]"
    has "$("$DMON" --top --csv -n 2 -I 200ms "$busy")" "dd\\[$PID\\]"
}

@test "--top says so when its scan cannot start" {
    need_root
    cp "$DMON" dmon
    # LeakSanitizer needs a process of its own too.
    run --separate-stderr env ASAN_OPTIONS=detect_leaks=0 setpriv --reuid=54321 --regid=54321 --clear-groups \
        prlimit --nproc=1 ./dmon --top --csv -n 2 -I 20ms
    has "$stderr" '^dmon: --top names no process: cannot start'
}

# bats test_tags=long
@test "wait_pct tells who waits all the time, half of it, and never" {
    known_disk 64
    filesystem ext4
    cold_file "$MNT/file" 32
    tune overhead_us=5000
    start dd if="$MNT/file" of=/dev/null bs=4k iflag=direct status=none
    always=$PID
    start "$WORKLOAD" halting "$MNT/file"
    half=$PID
    start dd if=/dev/zero of=/dev/null bs=1 status=none
    run "$DMON" --waits --view procs --json -n 5 -I 600ms
    # The first sample may have only the start of a process.
    mean() { echo "(map(select(.pid == $1).wait_pct)[-4:] | select(length == 4 and all(. != null)) | add / 4)"; }
    is -s "$(mean "$always") > $(mean "$half") and $(mean "$half") > 0 and $(mean "$half") < 75 and $(mean "$PID") == 0"
}

# bats test_tags=long
@test "with tracing a process has its requests, their time and its syncs" {
    known_disk 64
    filesystem ext4
    cold_file "$MNT/file" 32
    tune overhead_us=10000
    start "${AHEAD[@]}" dd if="$MNT/file" of=/dev/null bs=4k iflag=direct status=none
    row_of --trace
    # One request can be on its way at either end of the sample.
    is '.ops_s > 0 and .op_ms > 10 and .syncs_s == 0 and ((.read_kib_s / 4 - .ops_s) * .interval_s | fabs) < 1.5'
    start "${AHEAD[@]}" dd if=/dev/zero of="$MNT/log" bs=4k oflag=dsync status=none
    row_of --trace
    is '.syncs_s > 0 and .wait_pct > 70'
}

# Prints the processes into out until stop_logging.
watch_processes() { start_printing out --view procs -I 200ms "$@"; }

@test "with tracing, a process of a few milliseconds leads to the script that ran it" {
    private_disk 64M
    chmod 666 "$DEVICE"
    echo "dd if=$DEVICE of=/dev/null bs=64k count=1 iflag=direct status=none; :" >nightly
    watch_processes --trace "$NAME"
    setpriv --reuid=65534 --regid=65534 --clear-groups sh nightly --full
    stop_logging
    is -s "map(select(.command == \"dd\"))[0] | (.cmdline | startswith(\"dd if=$DEVICE \")) and .user == \"nobody\" and .ended and
        .parent == \"sh\" and .parent_cmdline == \"sh nightly --full\" and .read_bytes == 65536 and (.cgroup | startswith(\"/\"))" out
    watch_processes --trace --no-cmdline "$NAME"
    sh nightly --secret
    stop_logging
    is -s 'map(select(.command == "dd"))[0] | .cmdline == null and .parent_cmdline == null and .parent == "sh"' out
}

@test "with tracing, a process that has become another program since the last scan has its new name" {
    private_disk 16M
    mkfifo go
    start sh -c "read -r _ <go; exec dd if=$DEVICE of=/dev/null bs=64k count=1 iflag=direct status=none"
    local reader=$PID
    watch_processes --trace --all
    eventually grep -q "\"pid\":$reader," out
    STARTED+=("$(pgrep -P "$LOGGER" -x dmon-scan)")
    kill -STOP "${STARTED[-1]}"
    await_logged 2
    echo >go
    eventually is -s "any(.pid == $reader and .read_bytes >= 65536 and .device == \"$NAME\")" out
    is -s "map(select(.pid == $reader and .device == \"$NAME\")) | all(.command == \"dd\" and (.cmdline | startswith(\"dd \")))" <(head -n -1 out)
}

# bats test_tags=long
@test "totals keep hundreds of processes that have ended, to the byte, and groups add them up" {
    private_disk 64M
    for group in name user cgroup; do
        watch_processes --trace --group $group --sort read_bytes "$NAME"
        for _ in {1..150}; do dd if="$DEVICE" of=/dev/null bs=64k count=1 iflag=direct status=none; done
        eventually is -s 'last | .count == 150 and .read_bytes == 150 * 65536 and .read_kib_s == 0 and .pid == null' out
        stop_logging
    done
    is -s 'last | .command == "dd" and .user == "root"' out
}

@test "without tracing, a process keeps its total once it has ended" {
    private_disk 64M
    echo text | dd of="$DEVICE" bs=4k conv=sync oflag=direct status=none
    watch_processes --sort read_bytes
    start bash -c "exec 7<$DEVICE; read -r -n 1 <&7; exec sleep 600"
    eventually is -s "any(.pid == $PID and .read_bytes > 0)" out
    kill "$PID"
    eventually is -s "map(select(.pid == $PID)) | last | .ended and .read_bytes > 0 and .read_kib_s == 0" out
    stop_logging
}

# bats test_tags=long
@test "--threads tells the thread that reads from the one that sleeps" {
    known_disk 64
    filesystem ext4
    cold_file "$MNT/file" 1
    tune overhead_us=15000 # the wait is told from one look, which must not fall between two reads
    start "${AHEAD[@]}" "$WORKLOAD" pair "$MNT/file"
    row_of --threads
    is -s "length == 1 and (.[0] | .command == \"reader\" and .tid > .pid and .read_kib_s > 100 and .wait_pct > 70)"
    row_of --threads --trace
    is -s "length == 1 and (.[0] | .command == \"reader\" and .ops_s > 25)"
    row_of --threads --all
    is -s "length == 2 and (last | .tid == .pid and .wait_pct == 0 and .read_kib_s == 0)"
    row_of
    is '.tid == null and .wait_pct > 70'
}

# bats test_tags=long
@test "whoever made the data dirty is first while it is written, traced or not" {
    known_disk 256
    filesystem ext4
    for option in --trace --top; do
        tune kib_s=0
        watch_processes $option "$NAME"
        start bash -c "exec 7>$MNT/file$option; printf %32000000s >&7; exec sleep 60"
        eventually grep -q "\"pid\":$PID," out
        await_logged 3
        tune kib_s=24000 channels=1
        before=$(wc -l <out)
        sync -f "$MNT"
        stop_logging
        output=$(tail -n +$((before + 1)) out)
        is -s "group_by(.time) | map(.[0] | select(.pid == $PID and .write_kib_s == 0)) | length >= 2"
        [ $option != --trace ] || is -s "map(select(.pid == $PID) | .writeback_kib_s * .interval_s) | add | near(31250; 0.05)"
    done
}

@test "idle processes and dmon's own workers are left out, unless --all is given" {
    # It must not fork, since a parent that is caught in vfork is listed as waiting.
    mkfifo never
    start bash -c 'while :; do read -r -t 0.05; echo; done <>never >/dev/null'
    idle=$PID
    watch_processes
    stop_logging
    lacks "$(cat out)" "\"pid\":$idle,|\"p?pid\":$PID,"
    watch_processes --all
    stop_logging
    is -s "any(.pid == $idle) and any(.command == \"dmon-log\" and .ppid == $PID)" out
    run -2 "$DMON" --group name --threads
    run -2 "$DMON" --group name --view cache
}

@test "a process on an overlay whose layers have relative paths is on their disk" {
    private_disk 64M
    filesystem ext4
    mkdir "$MNT"/{lower,upper,work}
    echo text >"$MNT/lower/file"
    store=${MNT##*/}
    mount_new -t overlay -o "lowerdir=$store/lower,upperdir=$store/upper,workdir=$store/work" none
    start sh -c "exec sleep 600 <$MNT/file"
    eventually grep -q sleep "/proc/$PID/comm"
    is -s "any(.pid == $PID)" <("$DMON" --view procs --json --all -n 1 -I 50ms "$NAME")
}
