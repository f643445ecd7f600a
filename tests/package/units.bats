#!/usr/bin/env bats
# The systemd units. A test cannot count on a running systemd, so it runs their commands itself,
# within the limits that they set.
# shellcheck source=tests/rig/rig.bash
source "$BATS_TEST_DIRNAME/../rig/rig.bash"

setup() {
    rig_setup
    make -s -C "$ROOT" BUILD="$BUILD" --assume-old="$BUILD/dmon" PREFIX="$WORK/usr" install >/dev/null
    UNITS=$WORK/usr/lib/systemd/system
}

setting() { sed -n "s/^$2=//p" "$UNITS/$1"; }

system_calls() {
    local each
    for each; do
        [[ $each == @* ]] || { echo "$each" && continue; }
        # shellcheck disable=SC2046 # a list of names
        system_calls $(systemd-analyze syscall-filter "$each" | sed -n 's/^ \+\([@a-z_][^ ]*\)$/\1/p')
    done
}

# confined UNIT OPTIONS: its command, with its capabilities, and with only $WORK/root writable.
confined() {
    need_root
    local command capabilities
    mkdir -p root/{var/log/dmon,var/lib/dmon,run/dmon}
    command=$(setting "$1" ExecStart | sed -E "s# /(var|run)/# $WORK/root/\\1/#g; s#%f#$WORK/root/data#; s#%i#data#; s#\\\$[A-Z_]+#$2#")
    capabilities=$(setting "$1" CapabilityBoundingSet | xargs | sed 's/ *CAP_/,+/g' | tr '[:upper:]' '[:lower:]')
    run unshare --mount sh -ec "mount --rbind $WORK/root $WORK/root
        mount -o remount,bind,ro $(stat -c %m "$WORK")
        exec ${AHEAD[*]} strace -f -qq -o $WORK/root/calls setpriv --no-new-privs --inh-caps=-all --bounding-set=-all$capabilities $command"
}

# The calls that dmon made, from its exec on, and that the unit's filter would have refused.
refused_calls() {
    # shellcheck disable=SC2046 # a list of names
    system_calls $(setting "$1" SystemCallFilter | grep -v '^~') |
        grep -vxF "$(setting "$1" SystemCallFilter | sed -n 's/^~//p' | tr ' ' '\n')" >allowed
    # cachestat is newer than some systemd and strace releases; dmon falls back to mincore.
    sed -n '/execve.*bin\/dmon/,$ s/^[0-9]* *\([a-z_0-9]*\)(.*/\1/p' root/calls | sort -u >used
    grep -qx exit_group used || echo "nothing was traced"
    grep -vxFf allowed used | grep -vxE 'cachestat|syscall_0x1c3' || true
}

@test "systemd-analyze has nothing to say about the units" {
    run env MANPATH="$WORK/usr/share/man" SYSTEMD_UNIT_PATH="$UNITS:" systemd-analyze verify \
        dmon.service dmon-probe@srv-data.service dmon-probe@srv-data.timer
    [ "$status" = 0 ]
    lacks "$output" dmon
}

@test "systemd rates the services as well confined" {
    cp "$UNITS/dmon-probe@.service" dmon-probe@srv.service
    systemd-analyze security --offline=true --threshold=35 "$UNITS/dmon.service" ./dmon-probe@srv.service
}

# A private filesystem that belongs to another user.
foreign_directory() {
    private_disk 256M
    filesystem ext4
    chown 65534:65534 "$MNT"
    chmod 700 "$MNT"
}

@test "the service names another user's process, and bounds its log" {
    foreign_directory
    start setpriv --reuid=65534 --regid=65534 --clear-groups \
        dd if=/dev/zero of="$MNT/file" bs=512 oflag=sync status=none
    confined dmon.service "--interval 200ms -n 25 --log-size 4k $NAME"
    [ "$status" = 0 ]
    has "$(cat root/var/log/dmon/*)" "dd\\[$PID\\] r="
    [ "$(cd root/var/log/dmon && echo *)" = 'dmon.csv dmon.csv.1' ]
    file_has root/run/dmon/dmon.prom "^dmon_device_info\\{device=\"$NAME\",label=\"$MNT\""
    lacks "$(refused_calls dmon.service)" .
}

@test "the service records another user's process where replay and report look for it" {
    foreign_directory
    head -c 2M /dev/zero >"$MNT/cached" && chown 65534 "$MNT/cached"
    start setpriv --reuid=65534 --regid=65534 --clear-groups \
        sh -c "exec dd if=/dev/zero of=$MNT/file bs=512 oflag=sync status=none 7<$MNT/cached"
    confined dmon.service "--interval 200ms -n 25"
    [ "$status" = 0 ]
    lacks "$(refused_calls dmon.service)" .
    run unshare --mount sh -c "mount --bind root/var/lib /var/lib && '$DMON' report $NAME && '$DMON' replay --view procs --csv"
    has "$output" " dd +$PID "
    has "$output" ",$PID,nobody,dd,.*,dd \.\.\.,"
    has "$(zcat -f root/var/lib/dmon/recording/cached-*)" "$MNT/cached,2097152,[1-9]"
}

@test "the regular probe works in another user's directory" {
    foreign_directory
    mkdir root
    ln -s "$MNT" root/data
    confined dmon-probe@.service '--time 200ms'
    [ "$status" = 0 ]
    file_has root/var/lib/dmon/probe-data.prom '^dmon_probe_timestamp_seconds\{probe="latency"'
    lacks "$(refused_calls dmon-probe@.service)" .
}

@test "the sandbox allows --trace" {
    private_disk 64M
    confined dmon.service "--trace --interval 100ms -n 3 --all $NAME"
    [ "$status" = 0 ]
    file_has root/run/dmon/dmon.prom '^# TYPE dmon_request_duration_seconds histogram'
    lacks "$(refused_calls dmon.service)" .
}
