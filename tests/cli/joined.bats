#!/usr/bin/env bats
# Files as people bring them: several, of several hosts, joined twice, sorted, packed or mangled. Each
# gives the right result, or its cause.
load ../rig/rig
load ../rig/logs
bats_require_minimum_version 1.5.0

# night HOST READS [SECONDS AFTER 03:00]: ten samples.
night() { BEGIN=$((1767322800 + ${3:-0})) make_log 10 "sda reads_s=$2" "vda reads_s=1" "total host=$1 reads_s=$2"; }
report() { run -0 --separate-stderr "$DMON" report "$@" --json; }
sorted() { head -n 1 "$1" && tail -n +2 "$1" | grep -v '^time' | sort "${@:2}"; }

@test "several files are read in the order of their times, whatever their form" {
    night db1 1 | gzip >log.csv.2.gz
    night db1 10 10 >older
    night db1 100 20 >log.csv
    report log.csv older log.csv.2.gz sda
    is '.samples == 30 and .gaps == 0 and (.devices | map([.device, .reads]) == [["sda", 1110], ["total", 1110]])'
    [ -z "${stderr-}" ]
    "$DMON" replay log.csv older log.csv.2.gz --csv | cmp - <(zcat log.csv.2.gz && tail -qn +2 older log.csv)
}

@test "a name that matches no device is an error, and a foreign file of that name does not hide one" {
    night db1 1 >log.csv
    local each
    for each in sdz log.csv.9 /srv; do
        run -2 "$DMON" report log.csv sda "$each"
        has "$output" "^dmon: '$each' is no file to read, and no device"
        run -2 "$DMON" replay log.csv "$each" --csv
    done
    echo something >sda
    report log.csv sda
    is '.devices[0].reads == 10'
}

@test "each host has a report of its own, however the logs were put together" {
    night db1 1 >a.csv
    night db2 100 | sed 's/\.000+/.500+/' >b.csv
    cat a.csv b.csv >joined.csv
    sorted joined.csv >mixed.csv
    local each
    for each in 'a.csv b.csv' joined.csv mixed.csv; do
        # shellcheck disable=SC2086 # one file or two
        report $each
        is -s 'map([.host, .samples, .gaps, .devices[0].reads]) == [["db1", 10, 0, 10], ["db2", 10, 0, 1000]]'
    done
    has "$("$DMON" report joined.csv)" '^== db2$'
    has "$("$DMON" replay joined.csv -B 2>&1)" '2 hosts.*: db1, db2'
    "$DMON" report joined.csv --html page.html
    [ "$(grep -o 'id="marks-[^"]*"' page.html | sort -u | wc -l)" = 2 ]
    night db2 100 >>a.csv
    sorted a.csv >same-times.csv
    refused 'several hosts were sorted together' report same-times.csv
}

@test "samples that are there twice count once" {
    night db1 1 >log.csv
    head -n 16 log.csv >start.csv
    cat log.csv log.csv >twice.csv
    sorted twice.csv >sorted.csv
    cat start.csv log.csv >grown.csv
    local each
    for each in twice.csv sorted.csv grown.csv 'log.csv start.csv' 'log.csv log.csv'; do
        # shellcheck disable=SC2086 # one file or two
        report $each
        is '.samples == 10 and .gaps == 0 and .devices[0].reads == 10'
        has "${stderr-}" 'there twice'
    done
    report <(cat "$FIXTURES/cases/plain.txt"{,})
    is '.devices[0].reads == 200'
}

@test "different samples of one time all count, with a warning; a gap that is filled needs none" {
    report <(night db1 1 && night db1 2 5)
    is '.samples == 20 and .devices[0].reads == 30'
    has "${stderr-}" '5 samples lie in a time that others cover'
    report <(night db1 1 && night db1 1 100 && night db1 1 50)
    [ -z "${stderr-}" ]
}

@test "rows that are sorted by time are the same log, and in any other order they are refused" {
    night db1 1 >log.csv
    sorted log.csv >sorted.csv
    "$DMON" replay sorted.csv --csv | cmp - log.csv
    sorted log.csv -s -t, -k3,3 >by-device.csv
    sorted log.csv -r >reversed.csv
    refused 'not in the order of time' report by-device.csv
    refused 'not in the order of time' report reversed.csv
    refused 'rows come before any header' report <(sort log.csv)
}

@test "what is not text gets one message, which says what dmon reads" {
    cp "$LOG" log.csv
    local packer
    for packer in xz 'zstd -q' bzip2 'tar -cz log.csv' 'iconv -t UTF-16BE' 'iconv -t UTF-32'; do
        refused 'is not text; dmon reads UTF-8, or UTF-16 with' report <($packer <log.csv)
    done
    refused 'is not text' report <(gzip <log.csv | gzip)
    refused 'is not text' probe latency . --compare <(printf 'PK\3\4\24\0\0\0')
    printf '\x96\xd5\x75\x21\x0c\x06\x01\0' >sa02
    refused 'sadf -d sa02 -- -d -p' report sa02
}

@test "figures that have lost their decimal point are refused" {
    refused ":2: '77533' in busy_pct is over 100%.*spreadsheet" report <(make_log 2 'sda busy_pct=77533')
    refused 'in pressure_some_pct is over 100%' replay <(make_log 2 'total pressure_some_pct=1250')
    refused 'interval_s is far longer' report <(make_log 3 sda | sed 's/,1\.000000,/,1000000,/')
}

@test "text in another encoding is shown as its bytes, with a warning" {
    make_log 1 "total note=mark:~étape" | iconv -f UTF-8 -t CP1252 >log.csv
    run -0 "$DMON" report log.csv
    has "$output" 'mark: \\xe9tape$'
    has "$output" 'log.csv:2: bytes that are not UTF-8'
}

# bats test_tags=long
@test "endless blank lines are refused" {
    refused 'nothing but blank' report <(yes '' 2>/dev/null | gzip -1 2>/dev/null)
    refused 'nothing but blank' report <(cat "$LOG" && yes $',,,\r' 2>/dev/null)
    refused 'nothing but blank' report <(yes 'TS 1' 2>/dev/null)
    refused 'nothing but blank' probe latency . --compare <(head -n 1 "$FIXTURES/probe-format-1.csv" && yes '' 2>/dev/null)
}

# capture 'MAJOR MINOR NAME'...: two samples, with 10 reads on each between them.
capture() {
    local second each
    for second in 1 2; do
        echo "TS 170000000$second"
        for each; do echo "$each ${second}0 0 80 5 0 0 0 0 0 5 5 0 0 0 0 0 0"; done
    done
}

@test "a guess from a name in a capture fits the other names" {
    run -0 "$DMON" replay <(capture '202 1 xvda1' '202 16 xvdb' '202 17 xvdb1' '259 3 nvme0n1p1' '250 0 foo' '251 0 foo1') --json
    is -s 'map([.device, .type]) == [["xvda1", "disk"], ["xvdb", "disk"], ["xvdb1", "part"], ["nvme0n1p1", "part"],
        ["foo", "disk"], ["foo1", "disk"], ["total", "total"]]'
    is -s 'last.reads_s == 50 and (map(.flushes_s) == [0, 0, null, null, 0, 0, 0])'
    run -0 "$DMON" replay <(capture '8 1 sda1' && capture '8 0 sda' '8 1 sda1' | sed 's/^TS 17/TS 18/') --json
    is -s 'map(select(.device == "sda1") | .type) | first == "disk" and last == "part"'
}

@test "a log together with an extract of it is refused, in either order" {
    night db1 1 | sed 's/\.000+/.207+/' >log.csv
    grep -v ',total,' log.csv >no-total.csv
    "$DMON" replay log.csv --csv sda >sda.csv
    local each
    for each in no-total.csv sda.csv; do
        refused 'count twice' report log.csv "$each"
        refused 'count twice' report "$each" log.csv
    done
}

@test "what a file has no column for is not reported as 0" {
    make_log 5 'sda state=stalled writes_s=2 write_kib_s=1024' >log.csv
    "$DMON" replay log.csv --csv --columns time,interval_s,device,write_kib_s >few.csv
    report few.csv
    is '.devices[0] | .stalled_s == null and .writes == null'
    run -0 "$DMON" report few.csv
    has "$output" 'written +5 MB$'
    has "$output" 'lacks columns'
}

@test "the machine's processes are not reported as those of a chosen device" {
    make_log 3 'sda reads_s=1' 'sdb writes_s=1' 'total top=dd[7]~r=0~w=4' >log.csv
    has "$("$DMON" report log.csv)" 'dd\[7\]'
    lacks "$("$DMON" report log.csv sda)" 'dd\[7\]'
}

@test "a gzip file that is cut off says so, also where that tears a line" {
    make_log 3000 'sda reads_s=1' | gzip | head -c 9000 >cut.gz
    report cut.gz
    has "${stderr-}" 'the gzip file is cut off'
}

@test "no output replaces a log that was packed or sorted" {
    night db1 1 >log.csv
    sort log.csv >sorted.csv
    tar -cf logs.tar log.csv
    local each
    for each in sorted.csv logs.tar; do
        cp "$each" before
        refused 'will not replace' report log.csv --html "$each"
        cmp "$each" before
    done
}
