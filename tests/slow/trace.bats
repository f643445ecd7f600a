#!/usr/bin/env bats
load ../rig/rig

@test "a full map is counted, and the log says lost" {
    private_disk 256M
    filesystem ext4
    # More processes in one interval than the map of processes holds, each dirtying a new page.
    "$DMON" run --trace --log log.csv -I 1h --output report -- \
        sh -c "exec >$MNT/file; for _ in \$(seq 17000); do (printf %4096s x); done"
    file_has log.csv 'lost: [0-9]{3,} traced events'
}
