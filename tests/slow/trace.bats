#!/usr/bin/env bats
load ../rig/rig
bats_require_minimum_version 1.5.0

@test "a full map is counted, and the log says lost" {
    private_disk 256M
    filesystem ext4
    # More processes in one interval than the map of processes holds, each dirtying a new page.
    "$DMON" run --trace --log log.csv -I 1h --output report -- \
        sh -c "exec >$MNT/file; for _ in \$(seq 17000); do (printf %4096s x); done"
    file_has log.csv 'lost: [0-9]{3,} traced events'
}

# little_endian BYTES NUMBER, as bpftool takes it.
little_endian() { for ((i = 0; i < $1; i++)); do echo $(($2 >> 8 * i & 255)); done; }

@test "a request whose end was missed is not taken to be in flight" {
    known_disk 64
    start "$DMON" --trace --json -I 100ms "$NAME" >out.json
    eventually test -s out.json
    IFS=: read -r major minor <"/sys/block/$NAME/dev"
    bpftool=$(PATH=$PATH:/usr/sbin command -v bpftool)
    map=$(sed -n 's/^map_id:\s*//p' "/proc/$PID"/fdinfo/* | while read -r id; do "$bpftool" -j map show id "$id"; done |
        jq -s 'map(select(.name == "in_flight"))[0].id')
    # A flush that began at boot, at an address where no request is.
    # shellcheck disable=SC2046 # lists of bytes
    "$bpftool" map update id "$map" key $(little_endian 8 4096) \
        value $(little_endian 8 1) $(little_endian 4 $((major << 20 | minor))) $(little_endian 4 3)
    sleep 0.5
    run ! "$bpftool" map lookup id "$map" key 0 16 0 0 0 0 0 0
    kill "$PID" && wait "$PID"
    is -s "map(select(.device == \"$NAME\") | .oldest_ms) | length > 3 and max == 0" out.json
}
