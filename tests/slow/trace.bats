#!/usr/bin/env bats
load ../rig/rig
bats_require_minimum_version 1.5.0

@test "processes that a map has no room for are counted in the rest" {
    private_disk 256M
    filesystem ext4
    # More processes in one interval than the map of processes holds, each dirtying a new page.
    start_printing out --trace --view procs "$NAME"
    kill -STOP "$LOGGER"
    sh -c "exec >$MNT/file; for _ in \$(seq 17000); do (printf %4096s x); done"
    kill -CONT "$LOGGER"
    stop_logging
    is -s 'def bytes: map(.write_kib_s * .interval_s * 1024) | add;
        (bytes | near(17000 * 4096; 0.02)) and (map(select(.command == "(rest)")) | bytes > 600 * 4096)' out
}

resident_kb() { for pid in "$1" $(pgrep -P "$1"); do cat "/proc/$pid/status"; done | awk '/^RssAnon/ { kb += $2 } END { print kb }'; }

@test "a flood of files and processes leaves memory flat" {
    private_disk 2G
    filesystem xfs
    cold_file "$MNT/file" 1
    flood() {
        mkdir "$MNT/$1" && "$WORKLOAD" litter "$MNT/$1" 40000 && rm -r "${MNT:?}/$1"
        sh -c "for _ in \$(seq 4000); do (printf %4096s x >>$MNT/file); done"
    }
    start "$DMON" --trace --view procs --json -I 250ms --record rec >/dev/null
    flood 1 && flood 2
    before=$(resident_kb "$PID")
    for round in 3 4 5 6 7 8; do flood $round; done
    echo "# $before kB after 80,000 files and 8,000 processes, and $(resident_kb "$PID") kB after four times as many" >&3
    [ "$(resident_kb "$PID")" -lt $((before * 3 / 2)) ]
}

# little_endian BYTES NUMBER, as bpftool takes it.
little_endian() { for ((i = 0; i < $1; i++)); do echo $(($2 >> 8 * i & 255)); done; }

# plant_unseen_end PID OWN: gives that dmon a flush of the device NAME, begun at boot, at an address where no
# request is. Sets MAP.
plant_unseen_end() {
    local major minor rest
    IFS=: read -r major minor <"/sys/block/$NAME/dev"
    BPFTOOL=$(PATH=$PATH:/usr/sbin command -v bpftool)
    MAP=$(sed -n 's/^map_id:\s*//p' "/proc/$1"/fdinfo/* | while read -r id; do "$BPFTOOL" -j map show id "$id"; done |
        jq -s 'map(select(.name == "in_flight"))[0].id')
    # The first 34 bytes of a struct in_flight, and then zeros.
    rest=$(("$("$BPFTOOL" -j map show id "$MAP" | jq .bytes_value)" - 34))
    # shellcheck disable=SC2046 # lists of bytes
    "$BPFTOOL" map update id "$MAP" key $(little_endian 8 4096) \
        value $(little_endian 8 1) $(little_endian 8 1) $(little_endian 4 $((major << 20 | minor))) \
        $(little_endian 4 $((major << 20 | minor))) $(little_endian 8 0) 3 "$2" $(little_endian "$rest" 0)
}

@test "a request whose end was missed is not taken to be in flight" {
    known_disk 64
    start "$DMON" --trace --json -I 100ms "$NAME" >out.json
    eventually test -s out.json
    plant_unseen_end "$PID" 0
    sleep 0.5
    run ! "$BPFTOOL" map lookup id "$MAP" key 0 16 0 0 0 0 0 0
    kill "$PID" && wait "$PID"
    is -s "map(select(.device == \"$NAME\") | .oldest_ms) | length > 3 and max == 0" out.json
}

# run_with_unseen_end OWN [OPTIONS]: reports on a command that only waits, in the file `report`.
run_with_unseen_end() {
    rm -f begun planted
    start "$DMON" run --trace --output report "${@:2}" -- sh -c ': >begun; until [ -e planted ]; do sleep 0.05; done'
    eventually test -e begun
    plant_unseen_end "$PID" "$1"
    touch planted
    wait "$PID"
}

@test "run counts a request of the command's whose end was missed, and says that the tail lacks it" {
    known_disk 64
    run_with_unseen_end 0 --json
    is '.untimed_requests == 0' report
    run_with_unseen_end 1 --json
    is '.untimed_requests == 1 and .requests >= 1' report
    run_with_unseen_end 1
    file_has report '^ +1 of them not timed'
}
