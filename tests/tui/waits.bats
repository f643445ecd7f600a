#!/usr/bin/env bats
# The Waits view, a program's account, the verdict's line, and the key that tests for headroom.
load ../rig/rig
load ../rig/loads
load ../rig/screen
bats_require_minimum_version 1.5.0
export LC_ALL=C.UTF-8

# incident NAME: the replay of a staged incident, paused at its last sample.
incident() {
    mkdir rec
    tar -C rec -xJf "$FIXTURES/incidents/$1"*.tar.xz
    # shellcheck disable=SC2034 # still reads it
    TIME=$("$DMON" replay rec --csv --columns time | tail -n 2 | head -n 1 | cut -c12-19)
    TZ=UTC still rec
}

@test "at 80x24 the verdict is whole, and the account says who holds a program up and what would help" {
    incident contention-tar-begins
    shows '^ ! contention on loop[0-9]+\. postgres waits behind tar\[[0-9]+\]\. '
    keys 8 && shows '^ postgres \([0-9]+\) +[0-9.]+ .* read +.*/base/5/'
    keys Enter && shows 'Where the time of postgres went'
    shows '^ read +9[0-9]% '
    shows 'postgres waits for reads, at /srv/mnt0/pg/base/5/'
    shows 'postgres is held up by tar\['
    shows 'Without tar, postgres would be about [0-9.]+ times faster'
}

@test "x says what it will do, does it only on Enter, and tells what it found" {
    disk
    tune overhead_us=20000
    load_as reader read "$MNT/data" 4 1
    open "$DMON" -I 200ms "$NAME"
    shows "serial.*$NAME"
    keys x && shows "This loads $NAME for 2 s with 2 direct reads of 4 kB"
    keys j && hides 'This loads'
    run ! pgrep -P "$(dmon_pid)" -x dmon-probe
    keys x && shows 'This loads'
    keys Enter && shows "^ ?$NAME: With 2 more reads in flight, its total went from"
    keys w && shows 'With 2 more'
}
