#!/usr/bin/env bats
# A probe fills nothing that lies under its target. Thin pools and snapshots are in the storage guest.
# shellcheck disable=SC2154 # run sets stderr
load ../rig/rig
bats_require_minimum_version 1.5.0

# sparse_on_small SIZE TYPE: MNT is a filesystem of 2 GB in a sparse file on SMALL, which has that size.
sparse_on_small() {
    private_disk "$1"
    filesystem ext4
    SMALL=$MNT
    truncate -s 2G "$SMALL/image"
    attach "$SMALL/image" --direct-io=on
    mkfs."$2" -q "$DEVICE" >/dev/null
    mount_new "$DEVICE" -o "${3:-noatime}"
    sync -f "$MNT"
}

free_mib() { df -BM --output=avail "$1" | tr -dc 0-9; }

# The image's loop device keeps SMALL busy.
teardown() {
    if [ -n "${SMALL-}" ]; then
        eventually umount "$MNT"
        losetup -d "$DEVICE"
        eventually remove_loop "${NAME#loop}"
        unset 'ATTACHED[-1]'
    fi
    rig_teardown
}

@test "a probe is sized by the filesystem under a sparse loop file, and says that it keeps the space" {
    sparse_on_small 256M ext4
    free=$(free_mib "$SMALL")
    probe latency "$MNT" --time 20ms
    is ".error == null and (.setup.working_set_bytes / 1048576 | . >= 8 and . <= ($free - 64) / 4)"
    has "$(xargs <<<"$stderr")" "sparse file of $NAME, with [0-9]+ MB free, keeps the space that the probe takes until fstrim"
    probe latency "$MNT" --size 100M
    [ "$status" = 1 ]
    has "$stderr" "too little room under $MNT: the filesystem under the sparse file of $NAME has"

    fallocate -l $(($(free_mib "$SMALL") - 60))M "$SMALL/other"
    as_nobody
    chmod 777 "$MNT"
    run -1 "${NOBODY[@]}" probe "$MNT"
    has "$output" 'a probe may take nothing'
}

@test "a probe stops when the room under it goes, whoever takes it" {
    sparse_on_small 256M ext4
    start "$DMON" probe sustain "$MNT" --size 4M --time 1h 2>err >/dev/null
    eventually grep -q 'scratch file' err
    fallocate -l $(($(free_mib "$SMALL") - 70))M "$SMALL/other"
    eventually is_gone "$PID"
    file_has err "stopped before the filesystem under the sparse file of $NAME fills"
}

@test "a subvolume's quota bounds the scratch file" {
    private_disk 300M
    filesystem btrfs
    btrfs -q quota enable "$MNT"
    btrfs -q subvolume create "$MNT/limited"
    btrfs -q qgroup limit 21M "$MNT/limited"
    probe latency "$MNT/limited" --time 20ms
    is '.error == null and .setup.working_set_bytes == 10485760'
    probe latency "$MNT/limited" --size 30M
    has "$stderr" 'is left of the quota'
}

@test "no step on an overlay over tmpfs is trusted, even if its layers cannot be found" {
    mount_new tmpfs -t tmpfs
    cd "$MNT"
    mkdir lower upper work
    mount_new overlay -t overlay -o lowerdir=lower,upperdir=upper,workdir=work
    cd "$WORK"
    probe metadata "$MNT" --time 10ms
    [ "$status" = 3 ]
    is '(.rows | all(.trusted | not)) and (.verdict | test("in memory"))'
}

@test "a step of the check-up that is not trusted loses its own grade alone" {
    private_disk 128M --direct-io=on
    filesystem ext4 data=journal # which ignores O_DIRECT
    probe "$MNT" --time 30ms --size 8M
    [ "$status" = 3 ]
    is '.verdict | split(" The figures for ") | (.[0] | test(" at .*commits") and (test("streaming reads") | not))
        and (.[1] | test("^streaming reads, .* cannot be trusted: .*O_DIRECT"))'
}
