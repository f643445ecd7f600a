#!/usr/bin/env bats
# Judges the answers that the guest left behind; `scenes` stages them.
# shellcheck source=tests/rig/rig.bash
source "$BATS_TEST_DIRNAME/../rig/rig.bash"
# shellcheck source=tests/incidents/judge.bash
source "$BATS_TEST_DIRNAME/judge.bash"

setup() { :; }
teardown() { :; }

# answer SCENE NAME [DEVICES]: with a pattern, only the causes on those.
answer() {
    cd "$BUILD/vm/incidents/why_$1" || return
    [ ! -e failed ] || { cat failed && false; }
    output=$(jq ".causes |= map(select(.device // \"\" | test(\"^(${3:-.*})$\")))" "$2.json")
}

node() { cat "$BUILD/vm/incidents/why_$1/$2"; }

@test "throttled: a service's limit on reads a second" {
    answer throttled all vdd
    cause throttled vdd
    names cgroup '^/system.slice/db.service$'
    names process '^load'
}

@test "throttled: a volume stalls under a limit on its disk" {
    answer throttled all 'vdf1?|dm-.*'
    cause throttled vdf
    names cgroup '/backup.service$'
}

@test "throttled: --cgroup gives that service's cause alone" {
    answer throttled focus
    cause throttled vdd
}

@test "no throttled: the disk is slower than the limit" {
    answer throttled all vdg
    cause serial vdg
    names cgroup '/roomy.service$'
}

@test "not_storage: an idle service among those" {
    answer throttled idle
    cause not_storage
}

@test "thrashing: a loop over a file that is larger than the service's memory" {
    answer thrashing_loop why
    cause thrashing vdg
    names cgroup '/report.service$'
    names process '^cat'
    names file '^/mnt/slow/file$'
}

@test "thrashing: random reads of one, at a hard disk's rate" {
    answer thrashing_random why
    cause thrashing vdg
    names cgroup '/db.service$'
}

@test "no thrashing: one pass over a larger file" {
    answer one_pass why
    no_trouble
}

@test "swapping: a service pages to a disk" {
    answer swapping_disk why
    cause swapping vdd
    names process '^load'
    names cgroup '/app.service$'
}

@test "swapping: to a file on a volume" {
    answer swapping_file why
    cause swapping vda
}

@test "no swapping: its pages stay where they are, and another reads the disk" {
    answer swapping_disk asleep
    no_trouble
}

@test "rebuilding: a check beside a writer" {
    answer array check
    cause rebuilding md0
    names victims '^load'
}

@test "rebuilding: a recovery, which is not also called degraded" {
    answer array recovery
    cause rebuilding md0
}

@test "no rebuilding: a check of an array that nobody uses" {
    answer array idle_check
    no_trouble
}

@test "degraded: a mirror has lost a member" {
    answer array degraded
    first degraded md0
}

@test "degraded: multipath has lost a path" {
    answer volumes all "$(node volumes paths)|vdb"
    first degraded "$(node volumes paths)"
}

@test "no degraded, no slow_member: a whole mirror of like disks" {
    answer array whole
    no_trouble
    says 'Ruled out: .*the array'
}

@test "slow_member: a disk that does a twentieth of its peer's rate" {
    answer members all 'md1|vd[de]'
    cause slow_member vde
}

@test "slow_member: a volume that delays each request" {
    answer members all 'md2|dm-.*|vdf'
    cause slow_member "$(node members late)"
}

@test "blocked: a suspended volume" {
    answer volumes all "$(node volumes paused)|vdd"
    cause blocked "$(node volumes paused)"
    names victims '^load'
    names command '^dmsetup resume paused$'
}

@test "full: a thin pool" {
    answer volumes all "$(node volumes pool)|vda"
    cause full "$(node volumes pool)"
}

@test "errors: a filesystem has become read-only" {
    answer volumes all "$(node volumes strict)|vdg"
    cause errors "$(node volumes strict)"
}

@test "serial: the time is added in a volume, and that is the layer named" {
    answer volumes all "$(node volumes late)|vdf"
    cause serial "$(node volumes late)"
    names text 'time is added in'
}

@test "pair: four kinds of trouble at once are four causes" {
    answer volumes all
    is '.causes | map(.kind) - ["serial", "busy"] | sort == ["blocked", "degraded", "errors", "full"]'
}
