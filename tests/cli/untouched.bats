#!/usr/bin/env bats
# Looking at another program's file has no effect on it.
load ../rig/rig
bats_require_minimum_version 1.5.0

# holder REDIRECTION FILE [COMMAND]: a process keeps the file open as descriptor 7. Sets PID.
holder() {
    start sh -c "exec 7$1'$2'; ${3:-:}; exec sleep 600"
    eventually grep -qx sleep "/proc/$PID/comm"
}

# The calls of a command that give it a new descriptor, each with its file, go to the end of `opens`.
# LeakSanitizer cannot work under strace.
TRACED=(env "ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0" strace -f -qq -y --seccomp-bpf -e "trace=open,openat,openat2" -A -o opens)

@test "a file that is being rewritten is measured, but never opened, since the close would flush it" {
    for type in ext4 xfs btrfs; do
        private_disk 300M
        filesystem $type
        cold_file "$MNT/out" 1
        holder '>' "$MNT/out" 'head -c 2M /dev/urandom >&7'
        start "${TRACED[@]}" sh -c "echo \$\$ >pid; exec '$DMON' --record $type --view files --json -I 100ms $NAME" >/dev/null
        eventually sh -c "find $type -name '*cached*' -exec zcat -f {} + | grep -q /out,2097152,2097152,"
        kill "$(cat pid)"
        wait "$PID"
        run -0 "${TRACED[@]}" "$DMON" files --json "$MNT"
        is '.cached_bytes == 2097152'
        has "$(cat opens)" "= [0-9]+<$MNT>"
        lacks "$(grep -v O_PATH opens)" "<$MNT/out>"
    done
}

@test "a look changes no time of access, also where it takes a mapping" {
    private_disk 64M
    filesystem ext4 relatime
    mkdir "$MNT"/{lower,upper,work}
    upper=$MNT/upper
    mount_new overlay -t overlay -o "relatime,lowerdir=$MNT/lower,upperdir=$upper,workdir=$MNT/work"
    mkdir "$MNT/folder"
    holder '<>' "$MNT/folder/held" 'head -c 2M /dev/urandom >&7'
    head -c 1M /dev/urandom >"$MNT/folder/closed"
    touch -a -d @1000000000 "$MNT"/folder/{held,closed,}
    run -0 --separate-stderr "$DMON" files --json "$MNT/folder"
    is -s 'sort_by(.path) | map(.cached_bytes) == [1048576, null]'
    "$DMON" --view files --json -n 2 -I 100ms >/dev/null
    [ "$(stat -c %X "$upper"/folder/{held,closed,} | sort -u)" = 1000000000 ]
}

@test "a locked file's descriptor is not borrowed, and a file on FUSE is not opened" {
    known_disk 16
    filesystem ext4
    holder '>' "$MNT/locked" 'flock 7; echo data >&7'
    run -0 --separate-stderr "$DMON" files --json "$MNT/locked" "$SERVER/disk"
    is -s 'map([.size_bytes, .cached_bytes]) == [[5, null], [16777216, null]]'
    has "${stderr-}" 'open for writing'
    has "${stderr-}" 'on FUSE'
}
