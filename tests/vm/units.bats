# Judges what the units did under a running systemd; guest/units says what was tried.
load ../rig/rig

setup() { cd "$BUILD/vm/units" || return; }
teardown() { :; }

@test "the package installs, and starts nothing" {
    file_has installed 'Setting up dmon-disk'
    [ "$(xargs <active)" = 'active inactive' ]
}

@test "a service without I/O accounting has its processes' figures" {
    is -s 'map(select(.name == "plain.service")) | last |
        .cgroup == "/system.slice/plain.service" and .counted_by == "processes" and .read_kib_s > 0' plain.json
}

@test "a service has the limit that systemd set, and uses it up" {
    is -s 'map(select(.name == "limited.service" and .device == "sda")) |
        (last | .counted_by == "kernel" and .limit == "20 reads/s on sda") and (map(.limit_pct) | max) > 60' limited.json
    is -s 'any(.cgroup == "/system.slice/limited.service" and .read_kib_s > 0)' limited-procs.json
}

@test "a thin pool that udevd announces gets its name and its space" {
    is -s 'map(select(.label == "pool")) | last | .space_used_pct == 25 and .health == "ok"' plugged.json
}

@test "the service's sandbox allows space, temperature and cgroups, and leaves pools and wear unknown" {
    file_has traced.prom '^dmon_device_space_used_ratio\{device="nvme0n1"'
    file_has traced.prom '^dmon_device_temperature_celsius\{device="nvme0n1"'
    file_has traced.prom '^dmon_cgroup_read_bytes_total\{.*name="recorded.service",device="sda"'
    lacks "$(cat traced.prom)" 'dmon_device_(pool_metadata|wear)|health="read-only"'
    is -s 'any(.name == "recorded.service" and .limit != null)' replayed.json
}

@test "with the manual's drop-in, the service has those too" {
    file_has privileged.prom '^dmon_device_space_used_ratio\{device="dm-2"\} 0.25'
    file_has privileged.prom '^dmon_device_wear_ratio\{device="nvme0n1"\} 0'
}

@test "the regular probe works in every directory, the root and the homes among them" {
    [ "$(wc -l <probes)" = 8 ]
    lacks "$(grep -v ' 0 1$' probes)" . || { cat journal && false; }
}

@test "it can write nowhere else, unless it probes the root, and then not to the system or the homes" {
    [ "$(sort writable | xargs -d '\n' printf '%s;')" = '/ /;/ /srv/data;/home /home;/root /root;/srv/data /srv/data;' ]
}

@test "as shipped, the service times waits, and has them by cgroup" {
    file_has waits.prom '^dmon_cgroup_wait_seconds_total\{.*waiter.service",class="io_limit"'
    is -s 'any(.command == "dd" and .class == "io_limit" and .exact)' waits.json
}

@test "each kind of advised command has its effect, and its undoing takes that back" {
    [ "$(xargs <advice-pause)" = 'running paused running' ]
    [ "$(xargs <advice-limit)" = 'none rbps=some none' ]
    [ ! -s advice-lasting ]
    [ "$(xargs <advice-thaw)" = 'frozen thawed frozen' ]
    [ ! -e injected ]
    [ "$(xargs <advice-resume)" = 'Suspended Active Suspended' ]
    has "$(xargs <advice-window)" '^2048 [0-9]{2,3} 2048$'
}

@test "the service's sandbox allows --trace" {
    file_has traced.prom '^dmon_request_duration_seconds_count'
}

@test "the service records into a private folder, which report finds by itself" {
    [ "$(xargs <modes)" = '755 /var/lib/dmon 700 /var/lib/dmon/recording' ]
    is '.samples > 0 and (.devices | length > 1)' report.json
}
