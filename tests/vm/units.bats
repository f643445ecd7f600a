# Judges what the units did under a running systemd; guest/units says what was tried.
load ../rig/rig

setup() { cd "$BUILD/vm/units" || return; }
teardown() { :; }

@test "the regular probe works in every directory, the root and the homes among them" {
    [ "$(wc -l <probes)" = 8 ]
    lacks "$(grep -v ' 0 1$' probes)" . || { cat journal && false; }
}

@test "it can write nowhere else, unless it probes the root, and then not to the system or the homes" {
    [ "$(sort writable | xargs -d '\n' printf '%s;')" = '/ /;/ /srv/data;/home /home;/root /root;/srv/data /srv/data;' ]
}

@test "--trace without its drop-in stops restarting, and says what to add" {
    [ "$(head -n 1 without-drop-in)" = failed ]
    file_has without-drop-in 'cannot trace.*systemctl edit'
}

@test "with the lines that it names, the service traces" {
    file_has traced.prom '^dmon_request_duration_seconds_count'
}

@test "the service records into a private folder, which report finds by itself" {
    [ "$(xargs <modes)" = '755 /var/lib/dmon 700 /var/lib/dmon/recording' ]
    is '.samples > 0 and (.devices | length > 1)' report.json
}
