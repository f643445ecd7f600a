# What the incidents share. A test's name begins with the kind that it stages, or with "no" and the kind
# whose nearest healthy neighbour it is. Each looks only at its own disks, so the files can run at once.
# shellcheck disable=SC2034 # the variables are for the tests
# shellcheck source=tests/rig/rig.bash
source "$BATS_TEST_DIRNAME/../rig/rig.bash"
# shellcheck source=tests/rig/postgres.bash
source "$BATS_TEST_DIRNAME/../rig/postgres.bash"
# shellcheck source=tests/incidents/judge.bash
source "$BATS_TEST_DIRNAME/judge.bash"

# INCIDENT_RETRIES=0 gives the score of first tries.
setup() {
    rig_setup
    BATS_TEST_RETRIES=${INCIDENT_RETRIES:-1}
    LOOPS=()
}

teardown() {
    local each
    [ -z "${INCIDENT_VERDICTS-}" ] || printf '%s\n' "== $BATS_TEST_DESCRIPTION" "$(jq -r .verdict <<<"${output-}")" >>"$INCIDENT_VERDICTS"
    # Thawing waits for whoever holds the filesystem, on a hung disk too.
    release_disks
    for each in "${MOUNTED[@]}"; do fsfreeze --unfreeze "$each" 2>/dev/null || true; done
    for each in "${LOOPS[@]}"; do kill -9 -- "-$each" 2>/dev/null || true; done
    stop_postgres
    rig_teardown
}

# disk [MIB] [FILESYSTEM] [MOUNT OPTIONS]: a disk of known speed with a filesystem, and in it the file `data`.
disk() {
    known_disk "${1:-320}"
    filesystem "${2:-ext4}" "${3-}"
    cold_file "$MNT/data" 32
}

# load NAME ARGUMENTS: rig/load under that name. Sets PID.
load_as() {
    ln -sf "$BUILD/rig/load" "$WORK/$1"
    start "$WORK/$1" "${@:2}" 2>/dev/null
}

# again SCRIPT: runs it over and over, in a process group of its own. Sets PID.
again() {
    start setsid sh -c "while :; do $1; done" >/dev/null 2>&1
    LOOPS+=("$PID")
}

# ask [OPTIONS]: the shortest watch that is promised, of the disk NAME unless ABOUT says otherwise.
# shellcheck disable=SC2086,SC2120 # ABOUT is a list of words, and most tests give no options
ask() { output=$("$DMON" why --json --time 7s "$@" ${ABOUT:-$NAME}); }

# begin_asking [OPTIONS] returns 2.5 s into the watch; `answer` waits for its end.
# shellcheck disable=SC2086,SC2120 # likewise
begin_asking() {
    start "$DMON" why --json --time 7s "$@" ${ABOUT:-$NAME} >"$WORK/answer.json"
    ASKER=$PID
    eventually pgrep -P "$ASKER" -x dmon-scan
    sleep 2.5
}

answer() {
    wait "$ASKER"
    output=$(cat "$WORK/answer.json")
}

# commits DATABASE: one sqlite3 that commits a row at a time. Sets PID.
commits() {
    sqlite3 "$1" 'pragma journal_mode=wal; create table t(x)' >/dev/null
    seq -f 'insert into t values(%g);' 200000 >commits.sql
    start sqlite3 "$1" 'pragma synchronous=full' '.read commits.sql'
    eventually test -s "$1-wal"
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

# postgres SCALE [SETTINGS]: on a disk of its own.
postgres() {
    disk 1000
    start_postgres "$1" -c max_wal_size=600MB "${@:2}"
    sync -f "$MNT"
}
