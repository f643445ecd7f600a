# Shared by the end-to-end tests: private disks, the disk of known speed, and assertions. Whatever a
# test makes through these functions is removed afterwards, also when it fails.
# shellcheck disable=SC2034 # the variables are for the tests

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
DMON=${DMON:-$BUILD/dmon}
WORKLOAD=$BUILD/rig/workload
FIXTURES=$ROOT/tests/fixtures
export LC_ALL=C.UTF-8

# Runs a command ahead of all ordinary work, where that is allowed. It is for what waits on a disk, never for what spins.
AHEAD=(chrt --fifo 1)
"${AHEAD[@]}" true 2>/dev/null || AHEAD=(env)

rig_setup() {
    WORK=$(mktemp -d "${TMPDIR:-/var/tmp}/dmon-test.XXXXXX")
    chmod 755 "$WORK"
    STARTED=() MOUNTED=() ATTACHED=() SERVED=()
    export XDG_CONFIG_HOME=$WORK/config # not the user's dmonrc
    cd "$WORK" || return
}

# It fails while a last reader has the device open.
remove_loop() { "$WORKLOAD" loops remove "$1" 1 && [ ! -e "/sys/block/loop$1" ]; }

release_disks() {
    local each
    for each in "${SERVED[@]}"; do echo 'hang=0 fail=0 overhead_us=0 kib_s=0 flush_us=0 quota_ops_s=0 quota_kib_s=0 slow_every=0 burst_kib=0' >"$each/control"; done
}

rig_teardown() {
    local each
    cd /
    release_disks
    if each=$(tmux -S "$WORK/tmux" display -p '#{pane_pid}' 2>/dev/null); then
        # Not by a hang-up, whose SIGCONT can leave LeakSanitizer spinning for ever at exit.
        pkill -9 -P "$each" || true
        tmux -S "$WORK/tmux" kill-server 2>/dev/null || true
    fi
    for each in "${STARTED[@]}"; do { kill -9 "$each" && wait "$each"; } 2>/dev/null || true; done
    for ((each = ${#MOUNTED[@]} - 1; each >= 0; each--)); do
        ! mountpoint -q "${MOUNTED[each]}" || eventually umount "${MOUNTED[each]}" || umount -l "${MOUNTED[each]}"
    done
    for each in "${ATTACHED[@]}"; do losetup -d "$each"; done
    for each in "${ATTACHED[@]}"; do eventually remove_loop "${each#/dev/loop}"; done
    for each in "${SERVED[@]}"; do eventually umount "$each" || umount -l "$each"; done
    # A worker finishes what it was handed, also once dmon has left.
    eventually rm -rf "$WORK"
}

setup() { rig_setup; }
teardown() { rig_teardown; }

need_root() { [ "$(id -u)" = 0 ] || skip "needs root, for loop devices and mounts"; }

# Runs a command in the background, and sets PID.
start() {
    "$@" 3>&- &
    PID=$!
    STARTED+=("$PID")
}

# Waits until a command succeeds. The limit, PATIENCE in seconds, only ends a test that has failed.
eventually() {
    local deadline=$((SECONDS + ${PATIENCE:-60}))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || { "$@"; return; }
        sleep 0.05
    done
}

# A loop device of its own, since an old one keeps its counters and settings. Sets DEVICE and NAME.
attach() {
    local number
    until number=$((2000 + RANDOM % 8000)) && "$WORKLOAD" loops add "$number" 1; do
        [ -e "/sys/block/loop$number" ] || return
    done
    NAME=loop$number DEVICE=/dev/loop$number
    eventually test -b "$DEVICE"
    ATTACHED+=("$DEVICE")
    losetup "$DEVICE" "$@"
}

# private_disk SIZE [LOSETUP OPTIONS]
private_disk() {
    need_root
    local file=$WORK/disk${#ATTACHED[@]}.img
    truncate -s "$1" "$file"
    attach "$file" "${@:2}"
}

# known_disk SIZE_MIB [LOSETUP OPTIONS]: full speed until `tune` says otherwise; see slowdisk.c.
known_disk() {
    need_root
    SERVER=$WORK/server${#SERVED[@]}
    mkdir "$SERVER"
    "${AHEAD[@]}" "$BUILD/rig/slowdisk" "$SERVER" "$1" 3>&- >/dev/null 2>&1 &
    eventually test -e "$SERVER/disk"
    SERVED+=("$SERVER")
    attach "$SERVER/disk" --direct-io=on "${@:2}"
}

tune() { echo "$*" >"$SERVER/control"; }

# filesystem ext4|xfs|btrfs [MOUNT OPTIONS]: makes and mounts one on DEVICE. Sets MNT.
filesystem() {
    case $1 in
    ext4) mkfs.ext4 -q -b 4096 -E lazy_itable_init=0,lazy_journal_init=0,nodiscard "$DEVICE" ;;
    xfs) mkfs.xfs -q -K "$DEVICE" ;;
    btrfs) mkfs.btrfs -q -K "$DEVICE" >/dev/null ;;
    esac
    # A few seconds after the mount, ext4 would read its bitmaps in the middle of a count.
    local options=noatime
    [ "$1" != ext4 ] || options+=,no_prefetch_block_bitmaps
    mount_new "$DEVICE" -o "$options${2:+,$2}"
    sync -f "$MNT"
}

# mount_new SOURCE [MOUNT ARGUMENTS]. Sets MNT.
mount_new() {
    need_root
    MNT=$WORK/mnt${#MOUNTED[@]}
    mkdir "$MNT"
    MOUNTED+=("$MNT")
    mount "$@" "$MNT"
}

# Gives the device NAME a small limit of its own on dirty data, so that its writers are held.
limit_dirty_data() {
    local bdi
    bdi=/sys/class/bdi/$(cat "/sys/block/$NAME/dev")
    echo 1 >"$bdi/strict_limit"
    echo 4000000 >"$bdi/max_bytes"
}

# cold_file PATH MIB: random data, on the disk and not in the cache.
cold_file() { dd if=/dev/urandom of="$1" bs=1M count="$2" iflag=fullblock oflag=direct conv=fsync status=none; }

# The kernel's own counter number N of the device NAME: 1 reads, 3 sectors read, 5 writes, 7 sectors written.
counter() { awk -v n="$1" '{ print $n }' "/sys/class/block/$NAME/stat"; }

counter_reaches() { (($(counter "$1") >= $2)); }

# Sets NOBODY to a command that runs dmon as that user, from a copy that it may read.
as_nobody() {
    need_root
    cp "$DMON" "$WORK/dmon"
    NOBODY=(setpriv --reuid=65534 --regid=65534 --clear-groups "$WORK/dmon")
}

# A probe rightly distrusts a step for which it had to share the CPU, so it does not have to.
probe() { run --separate-stderr "${AHEAD[@]}" "$DMON" probe "$@" --json; }

# keep_cached FILE BYTES: so much of its start is cached until let_go. A virtual machine may reclaim with
# memory to spare.
keep_cached() {
    rm -f "$WORK/pinned"
    start "$WORKLOAD" pin "$@" >"$WORK/pinned"
    PINNER=$PID
    eventually test -s "$WORK/pinned"
}

# Reading a program's own pages back would count as its requests.
keep_program_cached() {
    local file program
    program=$(command -v "$1")
    for file in "$program" /etc/ld.so.cache $(ldd "$program" | grep -o '/[^ ]*'); do
        keep_cached "$file" "$(stat -Lc %s "$file")"
    done
    LC_ALL=C # which has no files
}

let_go() { kill "$PINNER" && { wait "$PINNER" || true; }; }

# is [-s] FILTER [FILE]: the jq filter gives true, and nothing else, for each JSON value in the file or
# in $output. In jq null is less than any number, so the lesser side of each comparison is multiplied by
# 1, which makes a missing figure an error. Write comparisons with a space on either side.
is() {
    local options=(-e -n) filter
    [ "$1" != -s ] || { options+=(-s) && shift; }
    local json=${output-}
    [ $# -lt 2 ] || json=$(cat "$2")
    filter=$(sed -E 's/ (<=?) / * 1 \1 /g; s/ (>=?) / \1 1 * /g' <<<"$1")
    jq "${options[@]}" "def near(\$truth; \$share): (. - \$truth | fabs) <= \$truth * \$share;
        [inputs | [$filter]] | all(length > 0 and all(. == true))" <<<"$json" >/dev/null &&
        [ -n "$json" ] && return
    echo "not true: $1" >&2
    echo "of: ${json:0:3000}" >&2
    return 1
}

# has TEXT PATTERN: the text matches the extended regex.
has() { grep -Eq -- "$2" <<<"$1" || { printf 'no match for %s in:\n%s\n' "$2" "$1" >&2 && return 1; }; }
lacks() { ! grep -Eq -- "$2" <<<"$1" || { printf 'a match for %s in:\n%s\n' "$2" "$1" >&2 && return 1; }; }
file_has() { has "$(cat "$1")" "$2"; }
is_gone() { [[ $(cut -d' ' -f3 "/proc/$1/stat" 2>/dev/null) =~ ^Z?$ ]]; }

# Starts dmon logging to log.csv, and returns once it has taken a sample.
start_logging() {
    start "$DMON" --quiet --log "$WORK/log.csv" -I 100ms "$@"
    LOGGER=$PID
    eventually grep -q ',total,' "$WORK/log.csv"
}

# start_printing FILE OPTIONS: the same, and it prints JSON into the file.
start_printing() {
    rm -f "$WORK/log.csv"
    start "$DMON" --json --log "$WORK/log.csv" "${@:2}" >"$1"
    LOGGER=$PID
    eventually grep -q ',total,' "$WORK/log.csv"
}

# await_logged N: until log.csv has N samples that were taken from now on. Its writer may be behind.
await_logged() {
    # shellcheck disable=SC2016 # awk's fields
    eventually awk -F, -v n="$1" -v now="$(date +%FT%T.%3N)" '/,total,/ && substr($1, 1, 23) > now { seen++ }
        END { exit seen < n }' "$WORK/log.csv"
}

# Waits for two more samples, ends it, and puts the log into log.json.
stop_logging() {
    await_logged 2
    kill "$LOGGER"
    wait "$LOGGER"
    "$DMON" replay "$WORK/log.csv" --json >"$WORK/log.json"
}

# What a per-second column of the device NAME adds up to in log.json.
logged_sum() { jq -s "map(select(.device == \"$NAME\") | (.$1 // 0) * .interval_s) | add | round" "$WORK/log.json"; }

# The screen: terminal WIDTH HEIGHT opens a shell, and enter types a command into it.
terminal() {
    tmux -u -S "$WORK/tmux" -f /dev/null new-session -d -x "$1" -y "$2" "exec env LC_ALL=C.UTF-8 PS1='shell> ' bash --norc" 3>&-
    shows 'shell>'
}
keys() { tmux -S "$WORK/tmux" send-keys "$@"; }
enter() { keys -l "$*" && keys Enter; }
screen() { tmux -S "$WORK/tmux" capture-pane -p; }
screen_in_colour() { tmux -S "$WORK/tmux" capture-pane -p -e; }
screen_has() { has "$(screen)" "$1"; }
screen_lacks() { lacks "$(screen)" "$1"; }
shows() { eventually screen_has "$1"; }
hides() { eventually screen_lacks "$1"; }
