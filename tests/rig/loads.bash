# Disks with a load on them, for `why`. Load it after rig.bash, and call stop_loads in teardown.
# shellcheck disable=SC2034 # the variables are for the tests
LOOPS=()

stop_loads() {
    local each
    # Thawing waits for whoever holds the filesystem, on a hung disk too.
    release_disks
    for each in "${MOUNTED[@]}"; do fsfreeze --unfreeze "$each" 2>/dev/null || true; done
    for each in "${LOOPS[@]}"; do kill -9 -- "-$each" 2>/dev/null || true; done
}

# disk [MIB] [FILESYSTEM] [MOUNT OPTIONS]: a disk of known speed with a filesystem, and in it the file `data`.
disk() {
    known_disk "${1:-320}"
    filesystem "${2:-ext4}" "${3-}"
    cold_file "$MNT/data" 32
}

# load_as NAME ARGUMENTS: rig/load under that name. Sets PID.
load_as() {
    ln -sf "$BUILD/rig/load" "$WORK/$1"
    start "$WORK/$1" "${@:2}" 2>/dev/null
}

# again SCRIPT: runs it over and over, in a process group of its own. Sets PID.
again() {
    start setsid sh -c "while :; do $1; done" >/dev/null 2>&1
    LOOPS+=("$PID")
}

# commits DATABASE: one sqlite3 that commits a row at a time. Sets PID.
commits() {
    sqlite3 "$1" 'pragma journal_mode=wal; create table t(x)' >/dev/null
    seq -f 'insert into t values(%g);' 200000 >commits.sql
    start sqlite3 "$1" 'pragma synchronous=full' '.read commits.sql'
    # Until its log has its full size, each commit needs the journal too.
    eventually sh -c "test \$(stat -c %s '$1-wal') -gt 4000000"
}

# tree DIRECTORIES: so many in MNT/tree, each with a few empty files, and none of it cached.
tree() {
    mkdir "$MNT/tree"
    (cd "$MNT/tree" && seq "$1" | xargs mkdir && seq -f %g/file "$1" | xargs touch)
    umount "$MNT"
    # A neighbour's mount namespace may have a copy of the mount, which keeps the caches alive.
    eventually test ! -e "/sys/fs/ext4/$NAME"
    mount -o noatime "$DEVICE" "$MNT"
}
