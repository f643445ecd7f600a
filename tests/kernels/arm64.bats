# Judges what init-arm64 left behind.
load ../rig/rig

setup() { cd "$BUILD/arm64/out" || return; }
teardown() { :; }

@test "the guest is arm64" { file_has machine.txt '^aarch64$'; }

@test "a command's requests are counted and timed" {
    is '.requests == 100 and .p50_ms > 0 and (.devices[] | select(.device == "vda") | .reads == 100)' direct.json
}

@test "the registers give the file of a direct read, and tell a read from a fault" {
    is '.files[] | select(.path == "/mnt/file") | .read_bytes == 409600' direct.json
    is '.fetched_bytes == 4194304' buffered.json
}

@test "asked bytes are exact, or unknown with the reason" {
    if [ -s trace.err ]; then
        file_has trace.err '^dmon: tracing cannot give asked bytes and hits \([^,]*$'
        lacks "$(cat trace.err)" 'Unknown error'
        is '.asked_bytes == null and .hit_pct == null' buffered.json
    else
        is '.asked_bytes == 4194304' buffered.json
    fi
}

@test "the counters vouch for a queued probe" {
    is '.trusted and .setup.engine == "io_uring" and (.rows | length > 1 and all(.ops > 0 and .device_bytes == .bytes))' probe.json
}

@test "a recording opens" { is '.devices | any(.device == "vda")' report.json; }
@test "why blames nothing on an idle machine" { is '[.causes[].kind] == ["not_storage"]' why.json; }
