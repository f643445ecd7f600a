#!/usr/bin/env bats
# The bundle where nothing is installed, and the programs that were built on other releases.
# shellcheck disable=SC2154,SC2016 # run sets stderr; a root's own shell expands
load ../rig/rig
bats_require_minimum_version 1.5.0

ENTER=$BATS_TEST_DIRNAME/enter
# A colon would split a list of paths.
PLACE='/odd place:1'

bundle() { echo "$BUILD/dmon-$("$DMON" --version | cut -d' ' -f2)-linux-$(uname -m).tar.gz"; }
inside() { "$ENTER" "$WORK/root" "$MNT" "$@"; }

new_root() {
    private_disk 64M
    filesystem ext4 commit=600
    chmod 1777 "$MNT"
    cold_file "$MNT/file" 4
    mkdir -p root/{bin,etc} "root$WORK"
    ln disk0.img "root$WORK/" # a probe writes only if it can see the room under a loop device
}

busybox_root() {
    new_root
    cp "$(command -v busybox)" root/bin/
    for applet in sh dd env readlink; do ln -s busybox "root/bin/$applet"; done
}

debian_root() {
    new_root
    rmdir root/bin
    tar -x -f "$BUILD/systems/$1-bare.tar" -C root
}

unpack_bundle() {
    mkdir "root$1"
    tar -x -f "$(bundle)" -C "root$1" --strip-components=1
    PROGRAM=$1/dmon
}

probes() {
    run --separate-stderr inside "$PROGRAM" probe queue /disk --size 4M --depth 1,4 --jobs 1 --time 100ms --json
    is ".device == \"$NAME\" and .trusted and .setup.engine == \"io_uring\" and (.rows | length >= 2 and all(.ops > 0 and .device_bytes == .bytes))"
}

traces() {
    inside "$PROGRAM" run --trace --json --output /run.json -- /bin/dd if=/disk/file of=/dev/null bs=4k count=50 iflag=direct
    is '.requests == 50 and .p50_ms > 0 and (.files[] | select(.path | endswith("/file")) | .read_bytes == 204800)' root/run.json
}

# In a locale that the root lacks.
draws() {
    terminal 80 24
    enter "LC_ALL=en_US.UTF-8 TERM=tmux-256color $ENTER $WORK/root $MNT '$PROGRAM' -I 100ms $NAME; echo status \$?"
    shows "$NAME"
    shows '─'
    [ "$(pgrep -c -x dmon -P "$(tmux -S "$WORK/tmux" display -p '#{pane_pid}')")" = 1 ]
    keys q
    shows '^status 0'
}

names_processes() {
    start dd if="$DEVICE" of=/dev/null bs=512 iflag=direct
    run --separate-stderr inside "$PROGRAM" --view procs --json -n 1 -I 100ms -f '^dd$'
    is ".pid == $! and .command == \"dd\" and .ppid == $BASHPID and .user == \"root\" and .read_kib_s > 0"
}

@test "the bundle is under 6 MB, and has a licence for each of its libraries" {
    [ "$(stat -c %s "$(bundle)")" -lt 6000000 ]
    mkdir root
    unpack_bundle /bundle
    for library in root/bundle/lib/lib*; do
        package=$(dpkg-query -S "*/$(uname -m)-linux-gnu/${library##*/}" | sed -n '1s/:.*//p')
        [ -s "root/bundle/share/licences/$package" ]
        file_has root/bundle/share/licences/README "^$package "
    done
    [ -s root/bundle/share/licences/common-licenses/LGPL-2.1 ]
}

@test "with only busybox, the bundle draws, probes and traces" {
    busybox_root
    unpack_bundle /bundle
    draws
    probes
    traces
}

@test "on Debian 11, from an odd path, the bundle draws, probes, traces and names users" {
    debian_root bullseye
    unpack_bundle "$PLACE"
    draws
    probes
    traces
    names_processes
}

@test "anyone can run the bundle, through a link or from its own directory" {
    busybox_root
    unpack_bundle "$PLACE"
    ln -s "$PROGRAM" root/bin/dmon
    AS_USER=65534:65534 run -0 inside /bin/sh -c "PATH=/bin; dmon -x $NAME 0.1 1 && cd '$PLACE' && sh dmon --version"
    has "$output" "^$NAME .* ok "
    has "$output" '^dmon [0-9]'
}

@test "a command under the bundle's run gets the environment that it would get without" {
    busybox_root
    unpack_bundle /bundle
    given=(/bin/env -i LANG=en_US.UTF-8 LOCPATH=/own TERM=xterm)
    plain=$(inside "${given[@]}" /bin/sh -c 'exec /bin/env' | sort)
    [ "$(inside "${given[@]}" "$PROGRAM" run -- /bin/env 2>/dev/null | sort)" = "$plain" ]
}

built_on() {
    debian_root "$1"
    tar -x -f "$BUILD/systems/$1-built.tar" -C root --keep-directory-symlink 2>/dev/null
    PROGRAM=/dmon
}

@test "built on Debian 11, it probes and names processes, and says that it cannot trace" {
    built_on bullseye
    probes
    names_processes
    run -0 inside "$PROGRAM" --view cache --json -n 1 -I 10ms
    is '.cached_kib > 0 and .cached_kib < .memory_kib'
    run -1 inside "$PROGRAM" -b --trace
    has "$output" libbpf
}

@test "built on Debian 13, it probes, names processes and traces" {
    built_on trixie
    probes
    traces
    names_processes
}
