#!/usr/bin/env bats
# The flight recorder: what it keeps, and what it promises when things go wrong.
load ../rig/rig
load ../rig/logs
bats_require_minimum_version 1.5.0

samples_in() { "$DMON" replay "$1" --view cache --csv 2>/dev/null | grep -c ,total, || true; }
has_samples() { [ "$(samples_in "$1")" -ge "$2" ]; }
is_compressed() { [ -z "$(find "$1" -name '*.open.csv')" ]; }
# table NAME: its rows in rec, as other programs read them.
table() { zcat -f rec/"$1"-*.csv* | grep -v '^time,' || true; }

# start_recording OPTIONS: into rec; returns once it has a sample.
start_recording() {
    start "$DMON" --quiet --record rec -I 100ms "$@" 2>>err
    RECORDER=$PID
    eventually has_samples rec 1
}

# Waits for two more samples, and ends it.
stop_recording() {
    eventually has_samples rec $(($(samples_in rec) + 2))
    kill "$RECORDER"
    wait "$RECORDER"
    eventually is_compressed rec
}

@test "a recording is a private folder of gzipped CSV, and gives back what was printed and logged" {
    private_disk 64M
    start dd if=/dev/zero of=/dev/null bs=512 status=none
    mkdir -m 755 rec
    "$DMON" --record rec --cmdline --log log.csv --top --view procs --json -n 4 -I 200ms >live.json
    eventually is_compressed rec
    [ "$(stat -c %a rec rec/* | sort -u | xargs)" = '600 700' ]
    [ "$(find rec -name '*.csv.gz' | sed 's,rec/,,; s/-.*//' | sort -u | xargs)" = 'cached cgroups curve disks events files latencies owners procs requests waits' ]
    for file in rec/*; do has "$(zcat "$file" | head -n 1)" '^time,interval_s,'; done
    "$DMON" replay rec --csv | cmp - log.csv
    own="select(.pid == $PID) | del(.read_bytes, .write_bytes)"
    "$DMON" replay rec --view procs --json | jq "$own" | cmp - <(jq "$own" live.json)
    is -s "map(select(.pid == $PID)) | length == 4 and all(.cmdline == \"dd if=/dev/zero of=/dev/null bs=512 status=none\" and
        .ppid == $BASHPID and .parent == \"$(cat /proc/$BASHPID/comm)\")" live.json
}

@test "--no-cmdline keeps a secret out, and a long command line is cut with a mark" {
    start dd if=/dev/zero of=/dev/null bs=512 status=none "of=/dev/$(printf './%.0s' {1..400})null"
    local copier=$PID
    start_recording --no-cmdline
    has_copier() { table procs | grep -q ",$copier,"; }
    eventually has_copier
    kill "$RECORDER" && wait "$RECORDER"
    lacks "$(zcat -f rec/*)" 'if=/dev/zero'
    run --separate-stderr "$DMON" --view procs --json -b -I 100ms
    is -s "map(select(.pid == $copier))[0].cmdline | test(\"^dd if.{500,}[.]{3}$\")"
}

@test "with more busy processes than it keeps, the sums stay true" {
    for i in {0..29}; do ln -s "$WORKLOAD" "busy$i"; done
    for i in {1..60}; do start "./busy$((i % 30))" mapper "$WORKLOAD"; done
    eventually grep -q busy "/proc/$PID/comm"
    "$DMON" --record rec --view procs --all --json -n 2 -I 700ms >live.json
    "$DMON" replay rec --view procs --all --json >kept.json
    sum=$(jq -s 'map(.app_read_kib_s + .app_write_kib_s) | add' live.json)
    is -s "(map(.app_read_kib_s + .app_write_kib_s) | add | near($sum; 1e-6)) and length <= 2 * 49 and
        (map(select(.command == \"(rest)\")) | length == 2)" kept.json
    is -s 'map(select(.app_read_kib_s > 0)) | length > 2 * 49' live.json
}

@test "a report makes one line of a hundred short runs, to the byte" {
    private_disk 64M
    start_recording --trace -I 500ms "$NAME"
    for _ in {1..100}; do dd if="$DEVICE" of=/dev/null bs=64k count=4 iflag=direct status=none; done
    stop_recording
    run "$DMON" report rec --json
    is '.programs | map(select(.command == "dd")) | length == 1 and (.[0] | (.read_bytes | near(26214400; 1e-4)) and
        .processes > 32 and .processes <= 100)'
    has "$("$DMON" report rec)" '^ +25M +0 +[0-9]+ +dd '
    "$DMON" report rec --html page.html
    file_has page.html '<h2>Programs</h2>'
    output=$(table requests | awk -F, -v name="$NAME" '$3 == name { sum += $2 * $7 } END { print sum }')
    is 'near(400; 0.005)' # the rates are rounded
    # Some kernels do not pass on every end of a request. Those count above, but have no time.
    output=$(table latencies | awk -F, -v name="$NAME" '$3 == name { n = split($7, counts, " "); while (n) sum += counts[n--] } END { print sum }')
    is '. > 380 and . <= 400'
}

@test "a traced process keeps its name and parent in the sample in which it ends" {
    private_disk 16M
    mkfifo go
    start_recording --cmdline --trace -I 300ms
    start dd if=go of="$DEVICE" bs=64k iflag=fullblock oflag=direct status=none
    exec 8>go
    head -c 64k /dev/zero >&8
    eventually sh -c "zcat -f rec/procs-* | grep ',$PID,root,dd,'"
    head -c 1M /dev/zero >&8
    exec 8>&-
    stop_recording
    run "$DMON" replay rec --view procs --json
    is -s "map(select(.pid == $PID)) | length > 1 and all(.user == \"root\" and (.cmdline | test(\"^dd if=go\")))"
}

@test "a report says who was busy during a finding, and not who was busy elsewhere" {
    private_disk 8G
    cp "$(command -v dd)" bystander
    start ./bystander if=/dev/zero of="$DEVICE" bs=512 oflag=direct status=none </dev/null &>/dev/null
    known_disk 64
    tune overhead_us=2000
    start dd if="$DEVICE" of=/dev/null bs=4k iflag=direct status=none
    reader=$PID
    start_recording
    tune hang=1
    eventually sh -c "'$DMON' replay rec --csv | grep ',$NAME,.*,stalled,'"
    tune hang=0
    stop_recording
    run "$DMON" report rec --json
    is ".findings | map(select(.device == \"$NAME\"))[0] | .kind == \"stall\" and (.programs | map(.pid) == [$reader])"
    has "$("$DMON" report rec)" "Busy meanwhile: dd\\[$reader\\] "
    has "$(table events)" ",stall,$NAME,"
}

@test "a second writer is refused, and a later one goes on" {
    start_recording
    refused 'another dmon is recording' --quiet --record rec -n 1
    stop_recording
    before=$(samples_in rec)
    "$DMON" --quiet --record rec -n 2 -I 20ms
    [ "$(samples_in rec)" = $((before + 2)) ]
}

@test "a file or a planted link is refused as the folder, and one with other uses keeps its mode" {
    need_root
    touch file
    refused 'Not a directory' --quiet --record file -n 1
    mkdir -m 755 used
    touch used/mine
    ln -s used planted && chown -h 65534 planted
    refused 'symlink that another user made' --quiet --record planted -n 1
    "$DMON" --quiet --record used -n 1 -I 10ms
    [ "$(stat -c %a used)" = 755 ]
}

# bats test_tags=long
@test "--keep bounds its size, and deletes nothing that dmon did not write" {
    mkdir rec
    old=20200102T030405.000Z
    echo precious | tee rec/notes.txt "rec/disks-$old.open.csv" "rec/events-$old.csv.gz.bak" | gzip >"rec/procs-$old.csv.gz"
    echo time,interval_s,pid >"rec/files-$old.csv"
    ln -s ../outside.csv "rec/latencies-$old.csv.gz"
    echo time,interval_s,device >outside.csv
    sums=$(cksum rec/*)
    "$DMON" --quiet --record rec --keep 200k -I 2ms -n 2000 --all
    [ "$(cksum rec/*"$old"* rec/notes.txt | sort)" = "$(sort <<<"$sums")" ]
    rm rec/*"$old"* rec/notes.txt
    eventually is_compressed rec
    # Without the directory itself, which keeps the size that it had when it was fullest.
    eventually sh -c "[ \$(du -ck rec/* | tail -n 1 | cut -f1) -le 200 ]"
    run --separate-stderr "$DMON" report rec --json
    # How many samples a segment holds depends on the machine's devices and processes.
    segments=(rec/disks-*)
    is "${#segments[@]} >= 2 and .samples >= ${#segments[@]} and .samples < 1500"
}

# bats test_tags=long
@test "--keep bounds its age" {
    "$DMON" --quiet --record rec --keep 1s -n 60 -I 50ms
    run --separate-stderr "$DMON" replay rec --json -f '^$'
    is -s '(map(.interval_s) | add) >= 0.75 and length <= 40'
}

@test "a wrong --keep is refused" {
    for value in 30 1x 1k 10ms 30d,3; do
        run -2 "$DMON" --quiet --record rec --keep "$value"
        has "$output" 'give an age'
    done
    run -2 "$DMON" -b --keep 30d
    has "$output" 'needs --record'
    [ ! -e rec ]
}

@test "a torn sample is not read, and the next start cuts it off" {
    "$DMON" --quiet --record rec -n 3 -I 20ms --all
    eventually is_compressed rec
    "$DMON" replay rec --csv -n 2 >whole.csv
    for file in rec/*.gz; do zcat "$file" >"${file%.csv.gz}.open.csv" && rm "$file"; done
    truncate -s -30 rec/disks-*
    torn=$(tail -n 2 rec/disks-* | head -n 1 | cut -d, -f1)
    run --separate-stderr "$DMON" replay rec --csv
    [ "$output" = "$(cat whole.csv)" ]
    [ -z "${stderr-}" ]
    "$DMON" --quiet --record rec -n 1 -I 20ms
    eventually is_compressed rec
    lacks "$(zcat rec/*)" "^${torn%+*}"
    [ "$(samples_in rec)" = 3 ]
}

@test "a killed writer is replaced, and a folder that is removed is made again" {
    start_recording
    kill -9 "$(pgrep -P "$RECORDER" -x dmon-record)"
    eventually has_samples rec $(($(samples_in rec) + 3))
    # At work, the writer could add a file while rm empties the folder.
    writer=$(pgrep -P "$RECORDER" -x dmon-record)
    kill -STOP "$writer"
    eventually grep -q '^State:.T' "/proc/$writer/status"
    rm -r rec
    kill -CONT "$writer"
    eventually has_samples rec 2
    stop_recording
}

@test "a full disk costs samples, says so in both places, and the log goes on" {
    mount_new -t tmpfs -o size=16m none
    ln -s "$MNT/rec" rec
    start_recording -I 20ms --log log.csv
    head -c 17M /dev/zero >"$MNT/filler" || true
    eventually grep -q 'No space left' err
    before=$(wc -l <log.csv)
    eventually awk -v n=$((before + 20)) 'END { exit NR < n }' log.csv
    rm "$MNT/filler"
    eventually sh -c "'$DMON' report rec | grep 'lost: [0-9]* samples'"
    stop_recording
    run --separate-stderr "$DMON" report rec/ --json
    lost=$(jq '.notes | map(.text | capture("^lost: (?<n>[0-9]+) sample").n | tonumber) | add' <<<"$output")
    is ".samples + $lost == $(grep -c ,total, log.csv)"
    [ -z "${stderr-}" ]
}

@test "a disk that is full from the start stops nothing either" {
    mount_new -t tmpfs -o nr_inodes=20 none
    touch "$MNT"/filler{1..20} 2>/dev/null || true
    start "$DMON" --quiet --record "$MNT/rec" --log log.csv -I 20ms 2>err
    eventually grep -q 'No space left' err
    eventually grep -q ,total, log.csv
    rm "$MNT"/filler*
    eventually sh -c "'$DMON' report $MNT/rec | grep 'lost: [0-9]* sample'"
}

@test "a hung disk stops neither the log nor the end, and nothing is lost that the buffer held" {
    known_disk 64
    filesystem ext4
    ln -s "$MNT/rec" rec
    start_recording --log log.csv
    fsfreeze -f "$MNT"
    said=0 ended=0
    eventually grep -q 'the recording is stalled' err || said=$?
    kill "$RECORDER"
    eventually is_gone "$RECORDER" || ended=$?
    fsfreeze -u "$MNT"
    [ "$said $ended" = '0 0' ]
    eventually has_samples rec "$(grep -c ,total, log.csv)"
    eventually is_compressed rec/
}

@test "an ordinary user's recording says what it lacks" {
    as_nobody
    mkdir home && chown 65534 home
    "${NOBODY[@]}" --quiet --record home/rec -n 2 -I 50ms
    has "$("$DMON" report home/rec)" "lost: other users' procs"
    "$DMON" --quiet --record rec -n 1 -I 10ms
    run -1 "${NOBODY[@]}" report rec
    has "$output" 'private, so try sudo'
}

@test "appending to a log with fewer columns says once which it cannot hold" {
    make_log 1 sda | cut -d, -f1-57 >log.csv
    run -0 "$DMON" --quiet --log log.csv -n 3 -I 10ms
    [ "${#lines[@]}" = 1 ]
    has "$output" 'cannot hold these columns: faulted_kib_s, top, note'
    run -0 "$DMON" --quiet --log new.csv -n 1 -I 10ms
    run -0 "$DMON" --quiet --log new.csv -n 1 -I 10ms
    [ -z "$output" ]
}
