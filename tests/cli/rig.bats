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

@test "no file retries all of its tests" {
    run -1 grep -rn '^allow_for_noise$' "$ROOT/tests"
}

# is_tried BODY STOLEN_PCT TIMES: a test that always fails, on a host that takes so much of the CPU.
is_tried() {
    : >tries
    cat >inner.bats <<END
load $ROOT/tests/rig/rig
cpu_ticks() { echo >>$WORK/calls && wc -l <$WORK/calls | awk '{ print 100 * \$1, $2 * \$1 }'; }
sleep() { :; }
$(printf @)test fails { echo >>$WORK/tries; $1; false; }
END
    run -1 bats inner.bats
    [ "$(wc -l <tries)" = "$3" ]
}

@test "a test that allows for noise is tried again, more often on a busy host, and it still fails" {
    is_tried : 50 1
    is_tried allow_for_noise 0 2
    is_tried allow_for_noise 50 5
    has "$output" '^# try 4 failed: fails'
}

@test "a missed bound on a time is tried again only on a busy host, and a wrong count never" {
    is_tried "is '.op_ms < 5' /dev/null" 50 5
    is_tried "is '.op_ms < 5' /dev/null" 0 1
    is_tried "is '.writes == 0 and .write_kib_s == 0' /dev/null" 50 1
}
