#!/usr/bin/env bats
# The cache's curve, against an exact LRU.
load ../rig/rig
load ../rig/logs

# A sparse file is read through the cache like any other.
big_file() {
    private_disk 64M
    filesystem ext4
    truncate -s "$1" "$MNT/file"
}

traced() { "$DMON" run --trace --json --output run.json -- "$@"; }

# bats test_tags=long
@test "on uniform, two-tier, Zipf and looping reads it is within 10 points of an exact LRU" {
    big_file 256M
    for pattern in uniform tiers zipf loop; do
        traced "$BUILD/rig/reread" "$MNT/file" $pattern 400000
        # shellcheck disable=SC2046 # a word for each size
        "$BUILD/rig/reread" "$MNT/file" $pattern 400000 $(jq '.cache_curve[].cache_bytes' run.json) >exact.json
        # A loop has one step, at its own size, which the estimate may put 2% to either side.
        output=$(jq --slurpfile exact exact.json '[.cache_curve, $exact] | transpose |
            map(select(.[0].cache_bytes / 268435456 - 1 | fabs > 0.02) | .[0].hit_pct - .[1].hit_pct | fabs)' run.json)
        echo "# $pattern: at most $(jq 'max | round' <<<"$output") points off" >&3
        is 'length > 50 and max < 10'
        is '.cache_curve | . == sort_by(.cache_bytes)' run.json
    done
    is '.working_set_bytes | near(268435456; 0.03)' run.json
}

@test "one pass, however small its reads, is said to gain nothing from any size" {
    big_file 32M
    for block in 512 1048576; do
        traced "$WORKLOAD" read "$MNT/file" $block
        is '(.cache_curve | map(.hit_pct) | max < 3) and (.cache_verdict | test("go over 3[12].*No size of cache would help.*Mapped and direct"))' run.json
    done
}

@test "with few reads, or few of them repeated, it says that it cannot know" {
    big_file 8G
    traced "$WORKLOAD" read "$MNT/file" 4096 65536
    is '.cache_curve == null and .working_set_bytes == null and (.cache_verdict | test("^Too little"))' run.json
    traced "$BUILD/rig/reread" "$MNT/file" uniform 20000
    is '.cache_verdict | test("at least .* Too little has been read twice")' run.json
    "$DMON" run --json --output run.json -- true
    is '.cache_curve == null and .files == null' run.json
}

# bats test_tags=alone
@test "the machine's curve is printed, recorded and drawn with today's size" {
    big_file 128M
    start "$BUILD/rig/reread" "$MNT/file" uniform 20000000
    run "$DMON" --trace --record rec --view cache --json -n 4 -I 500ms --prometheus m.prom
    # The machine's other readers add to it.
    is -s 'last | .working_set_kib / 131072 | . > 0.85 and . < 5'
    file_has m.prom '^dmon_cache_working_set_bytes [1-6][0-9]{8}'
    live=$(jq .working_set_kib <<<"$output")
    [ "$("$DMON" replay rec --view cache --json | jq .working_set_kib)" = "$live" ]
    terminal 80 24
    enter "$DMON replay rec --view cache -I 10ms"
    shows 'The reads go over [1-6][0-9]{2} MB'
    screen_has 'today [0-9.]+[MG]'
    screen_has ' 0% .*█'
}

@test "today's size is marked where it lies on the curve" {
    make_segment rec 1767322800 2 sda
    printf '%s\n' time,interval_s,working_set_bytes,cache_bytes,hit_pct,enough_bytes,enough_hit_pct,first_pct,step_bytes,hits \
        "2026-01-02T03:00:0"{1,2}".000+00:00,1,$((8 << 30)),$((2 << 30)),25,$((6 << 30)),75,0,$((1 << 27)),$(seq -s ' ' 2 1.5 97 | sed 's/\.[05]//g')" |
        gzip >rec/curve-20260102T030001.000Z.csv.gz
    terminal 120 40
    enter "$DMON replay rec --view cache"
    shows 'With 4 GB more'
    screen_has '^ {6}0 {15}\^ today 2G +8G'
}
