#!/usr/bin/env bats
# The rig's own assertions, which must be able to fail.
load ../rig/rig
bats_require_minimum_version 1.5.0

@test "a missing figure is within no bound" {
    echo '{"there": 1, "unknown": null}' >one.json
    is '.there < 2.5 and 2.5 >= .there and .unknown == null' one.json
    local each
    for each in '.unknown < 2.5' '.absent <= 2.5' '2.5 > .unknown' '.there >= .absent' '.unknown | near(1; 9)'; do
        run ! is "$each" one.json
    done
}

@test "every input and every output counts, and there must be one" {
    printf '{"n": 1}\n{"n": 2}\n' >two.json
    is '.n > 0' two.json
    is -s 'length == 2' two.json
    run ! is '.n == 2' two.json
    run ! is -s '.[] | .n == 2' two.json
    run ! is 'select(.n == 2) | true' two.json
    run ! is -s 'all(.n == 3)' /dev/null
}

@test "the runner counts each failure and each crash, runs no test twice, and fails when nothing ran" {
    printf '%stest %s { echo >>%s/runs; %s; }\n' @ passes "$WORK" true @ fails "$WORK" false >some.bats
    printf '# bats test_%s\n%stest last { echo >>%s/runs; }\n' tags=alone @ "$WORK" >>some.bats
    printf '#!/bin/sh\necho ok 1\nkill -9 $$\n' >crash
    chmod +x crash
    run -1 env -i PATH="${PATH#"$BATS_LIBEXEC:"}" TMPDIR="$WORK" "$ROOT/tests/run" some.bats ./crash
    [ "${lines[-1]}" = '3 passed, 2 failed' ]
    [ "$(wc -l <runs)" = 3 ]
    run -1 "$ROOT/tests/count-results" </dev/null
}
