#!/usr/bin/env bats
# report: --versus, --sizing, --program, and many hosts.
load ../rig/rig
load ../rig/logs
bats_require_minimum_version 1.5.0

# reads RATE MS [KIB]
reads() {
    awk -v rate="$1" -v ms="$2" -v kib="${3:-8}" 'BEGIN { busy = rate * ms / 10
        printf "ops_s=%s reads_s=%s read_kib_s=%s read_ms=%s op_ms=%s writes_s=0 write_kib_s=0 busy_pct=%s", rate, rate, rate * kib, ms, ms, busy < 100 ? busy : 100 }'
}

# changed BEFORE AFTER: what --versus makes of a disk that had those figures on two days.
changed() {
    { make_log 60 "sda $1" && BEGIN=1767409200 make_log 60 "sda $2" | tail -n +2; } >log.csv
    output=$("$DMON" report log.csv --from '2026-01-03 03:00' --versus yesterday --json)
    jq -r '.comparison[0].changed' <<<"$output"
}

@test "versus tells a change of the load from one of the device" {
    [ "$(changed "$(reads 100 2)" "$(reads 110 2.1)")" = nothing ]
    [ "$(changed "$(reads 100 2)" "$(reads 400 2)")" = load ]
    [ "$(changed "$(reads 100 2)" "$(reads 500 30)")" = load ]
    [ "$(changed "$(reads 100 2)" "$(reads 100 8 512)")" = load ]
    [ "$(changed "$(reads 200 2)" "$(reads 200 20)")" = device ]
    [ "$(changed "$(reads 500 2)" "$(reads 100 10)")" = device ]
    [ "$(changed "$(reads 100 8)" "$(reads 100 1)")" = device ]
    [ "$(changed "$(reads 20 2)" "$(reads 80 10)")" = both ]
}

@test "versus names new programs, in text, JSON and the page, and takes a shift or a time" {
    changed "$(reads 100 2) top=db[5]~r=800~w=0" "$(reads 400 2) top=tar[7]~r=2400~w=0;db[5]~r=800~w=0"
    for versus in yesterday -1d '2026-01-02 03:00'; do
        is '.comparison == [{device: "sda", before: {ops_s: 100, kib_s: 800, op_ms: 2}, after: {ops_s: 400, kib_s: 3200, op_ms: 2},
            changed: "load", new_programs: ["tar"], busier_files: []}]' <("$DMON" report log.csv --from '2026-01-03 03:00' --versus "$versus" --json)
    done
    run -0 "$DMON" report log.csv --from '2026-01-03 03:00' --versus yesterday --html page.html
    file_has page.html 'load went from 100 ops/s.*New: tar'
    has "$("$DMON" report log.csv --from '2026-01-03 03:00' --versus yesterday)" '^sda +load +100 +400 '
    refused 'samples run from 2026-01-02 03:00:01 to 2026-01-03 03:01:00' report log.csv --from '2026-01-03 03:00' --versus -7d
    refused 'samples run from' report log.csv --from '2026-02-03 03:00' --versus yesterday
    run -2 "$DMON" report log.csv --versus soon
}

@test "versus gives each program's waits and the files that got busier, and sizing one program's load" {
    mkdir rec
    tar -C rec -xJf "$FIXTURES"/incidents/contention-tar-begins*.tar.xz
    mapfile -t times < <("$DMON" replay rec --csv --columns time | tail -n +2 | uniq)
    output=$("$DMON" report rec --from "${times[10]}" --to "${times[12]}" --versus "${times[0]}" --json)
    is '.comparison[0] | .changed == "load" and .new_programs == ["tar"] and .busier_files == ["/srv/mnt0/archive"]'
    is '.compared_waits[] | select(.program == "tar") | .before.wait_pct == 0 and .after.wait_pct > 50'
    is '.sizing[0] | (.read_pct | round) == 100 and (.request_kib | round) == 9' <("$DMON" report rec --sizing --program postgres --json)
    is '(.programs | map(.command)) == ["tar"] and .findings == []' <("$DMON" report rec --program tar --json)
    refused "nothing on 'mysqld'" report rec --program mysqld
    "$DMON" report rec --html page.html
    file_has page.html 'Waiting threads.*class="area layer read"'
    file_has page.html '<td class="text" data-t="File">/srv/mnt0/archive'
}

@test "sizing gives percentiles over time, counts no flush as a write, and says what to provision" {
    local mix='reads_s=300 read_kib_s=2400 read_ms=0.2 writes_s=150 write_kib_s=1600 write_ms=0.2 flushes_s=50 ops_s=450 busy_pct=9'
    make_log 200 "sda $mix" 'sda@101-108 reads_s=900 read_kib_s=7200' 'sda@150-150 reads_s=1900 read_kib_s=15200' 'sdb ops_s=0' >log.csv
    is '.sizing | length == 1 and (.[0] | .ops_s == {p50: 400, p95: 400, p99: 1000, max: 2000} and .kib_s.p99 == 8800 and
        .flushes_s == 50 and .write_size_kib == 16 and .capped == false)' <("$DMON" report log.csv --sizing --json)
    run -0 "$DMON" report log.csv --sizing
    has "$(xargs <<<"$output")" 'mean of 1 s, which hides shorter bursts. Provision 1500 requests and 13 MB a second for sda, which is the p99 and half as much again.$'
}

@test "sizing says when the disk held the load back, and not for one that is busy and has room" {
    make_log 60 "sda $(reads 500 2)" "sda@21-60 $(reads 500 64)" "sdb $(reads 5000 0.2)" "sdb@2-60 $(reads 40000 0.2)" "sdb@1-1 $(reads 2000 0.2)" >log.csv
    is '.sizing | map([.device, .capped]) == [["sda", true], ["sdb", false]]' <("$DMON" report log.csv --sizing --json)
    has "$("$DMON" report log.csv --sizing sda | xargs)" 'the need may be higher.*Provision at least 750 requests'
}

@test "many hosts open with the worst first, and the healthy ones in one line" {
    make_log 30 sda 'total host=a' >a.csv
    make_log 30 'sda@5-9 state=stalled' 'total host=b' >b.csv
    make_log 30 'sda@5-24 state=stalled' 'total host=c' >c.csv
    make_log 30 sda 'total host=d' >d.csv
    [ "$("$DMON" report ./?.csv | sed -n 2,4p)" = '  c  20 s lost: stall on sda at 2026-01-02 03:00:04
  b  5 s lost: stall on sda at 2026-01-02 03:00:04
  Healthy, with no finding: a, d' ]
    "$DMON" report ./?.csv --html page.html
    has "$(tr -d '\n' <page.html)" '<ul class="hosts"><li><a [^>]*>c</a> 20 s lost.*>b</a>.*Healthy[^<]*<a [^>]*>a</a>, <a [^>]*>d</a></ul><article'
    refused 'several hosts' why --input <(cat a.csv b.csv)
}

@test "a host that cannot be judged is not called healthy, and one that is new is said to be" {
    make_log 30 sda 'total host=a' >a.csv
    make_log 30 sda 'total host=b' >b.csv
    make_log 30 sda 'total host=c' | awk -F, -v OFS=, 'NR == 1 { sub(/,state,/, ",other,") } 1' >c.csv
    run -0 "$DMON" report a.csv b.csv c.csv
    has "$output" 'Healthy, with no finding: a, b$'
    has "$output" '^  c  its figures are too few'
    sed 's/2026-01-02/2026-01-03/g' a.csv >later-a.csv
    sed 's/2026-01-02/2026-01-03/g' b.csv >later-b.csv
    run -0 "$DMON" report a.csv later-?.csv --from '2026-01-03 03:00' --versus yesterday
    [ "$(grep -c 'The other period has no samples of this host' <<<"$output")" = 1 ]
}

@test "a page that has no room for all findings keeps the worst" {
    local moments=()
    for at in $(seq 2 3 1200); do moments+=("sda@$at-$at state=stalled"); done
    make_log 1300 "${moments[@]}" 'sdb@1230-1290 state=stalled' | "$DMON" report - --html page.html
    file_has page.html 'sdb stalled for 61 s'
    file_has page.html 'are listed, and [0-9]+ more are not'
}

@test "what came before --from is still the baseline, for the report and for why" {
    make_log 300 "sda $(reads 900 1)" "sda@101-250 $(reads 45 20)" >log.csv
    is '.findings | map([.kind, .start[14:19]]) == [["slowdown", "01:59"]]' <("$DMON" report log.csv --from 03:02 --to 03:03 --json)
    is '.causes | map(.kind) == ["slowdown"] and (.[0].text | test("Since 03:01:40"))' <("$DMON" why --input log.csv --from 03:02 --to 03:03 --json)
    refused 'samples run from' why --input log.csv --from '2026-01-05 03:00'
    refused 'No such file' why --input missing
}
