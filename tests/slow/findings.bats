#!/usr/bin/env bats
# Findings on real devices, each beside its nearest healthy neighbour.
load ../rig/rig

kinds() { "$DMON" report log.csv --json | jq -r "[.findings[] | select(.device == \"$NAME\") | .kind] | join(\" \")"; }

@test "a sync-heavy workload is flush_bound" {
    known_disk 64
    filesystem ext4
    tune flush_us=20000
    start_logging -I 500ms "$NAME"
    timeout 4 dd if=/dev/zero of="$MNT/file" bs=1k oflag=dsync status=none || true
    stop_logging
    [ "$(kinds)" = flush_bound ]
}

@test "a disk that is 100% busy, and a large copy that is not held, give no finding" {
    known_disk 512
    filesystem ext4
    cold_file "$MNT/file" 160
    tune overhead_us=1000 kib_s=102400 channels=1
    start_logging --trace -I 250ms "$NAME"
    cp "$MNT/file" "$MNT/copy"
    sync "$MNT/copy"
    stop_logging
    is -s "map(select(.device == \"$NAME\" and .busy_pct > 80)) | length > 4" log.json
    [ "$(kinds)" = "" ]
}
