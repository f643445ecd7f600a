#!/usr/bin/env bats
# Replays the incidents that `make stage-incidents` has recorded, and holds `why` to their truth.
load ../rig/rig
load ../incidents/judge

judge() {
    mkdir "$2"
    tar -C "$2" -xJf "${1%.truth}.tar.xz"
    output=$("$DMON" why --json --input "$2")
    # shellcheck disable=SC1090 # one of the fixtures
    source "$1"
}

@test "each staged incident gets its true answer" {
    local truth count=0 wrong=0
    for truth in "${INCIDENTS:-$FIXTURES/incidents}"/*.truth; do
        # In the background, since errexit does not hold within a condition.
        (set -e && trap - ERR DEBUG && judge "$truth" "r$((count))") 2>said &
        count=$((count + 1))
        wait $! || {
            wrong=$((wrong + 1))
            head -qn 1 "$truth" said
            "$DMON" why --input "r$((count - 1))"
        }
    done
    echo "$wrong of $count are wrong"
    ((wrong == 0))
}
