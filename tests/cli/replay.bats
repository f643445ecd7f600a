#!/usr/bin/env bats
# dmon replay, printed.
load ../rig/rig
load ../rig/logs
bats_require_minimum_version 1.5.0

PLAIN=$FIXTURES/cases/plain.txt

@test "every case gives the cells that were worked out for it" {
    local each
    for each in "$FIXTURES"/cases/*.txt; do
        "$DMON" replay "$each" --csv --all | awk -F, -v name="$(basename "$each" .txt)" '
            NR == 1 { split($0, keys); next }
            { for (i = 1; i <= NF; i++) print name "," $3 "," keys[i] "," (keys[i] == "interval_s" ? $i + 0 : $i) }'
    done >cells
    run -1 grep -vxFf cells <(tail -n +2 "$FIXTURES/cases/expected.csv")
    [ "$(wc -l <"$FIXTURES/cases/expected.csv")" -gt 70 ]
}

@test "gstat's batch format, to the character" {
    diff - <("$DMON" replay "$PLAIN" -B -f sd -I 1s) <<'END'
dT: 2.000s  w: 1.000s  filter: sd
 L(q)  ops/s    r/s   kBps   ms/r    w/s   kBps   ms/w   %busy Name
    2    152    100    400  0.250     50   6400   12.5   42.0  sda
END
    diff - <("$DMON" replay "$PLAIN" -sdo) <<'END'
dT: 2.000s  w: 2.000s
 L(q)  ops/s    r/s     kB   kBps   ms/r    w/s     kB   kBps   ms/w    d/s     kB   kBps   ms/d    o/s   ms/o   %busy Name
    2    152    100      4    400  0.250     50    128   6400   12.5      2    256    512    3.0      5    2.0   42.0  sda
END
}

@test "gstat's CSV, to the character, whatever this machine's zone" {
    diff - <(TZ=XYZ-9 "$DMON" replay "$PLAIN" -C) <<'END'
timestamp,name,q-depth,total_ops/s,read/s,read-KiB/s,ms/read,write/s,write-KiB/s,ms/write,%busy
2023-11-14 22:13:22.000000000,sda,2,152,100,400,0.250,50,6400,12.5,42.0
END
    diff - <("$DMON" replay "$PLAIN" -C -s -d -o) <<'END'
timestamp,name,q-depth,total_ops/s,read/s,read_sz-KiB,read-KiB/s,ms/read,write/s,write_sz-KiB,write-KiB/s,ms/write,delete/s,delete-sz-KiB,delete-KiB/s,ms/delete,other/s,ms/other,%busy
2023-11-14 22:13:22.000000000,sda,2,152,100,4,400,0.250,50,128,6400,12.5,2,256,512,3.0,5,2.0,42.0
END
}

@test "gstat's formats print 0 for unknown, and no new, reset or total row" {
    make_log 1 'sda write_ms=1234.6' 'sdb state=new' 'sdc state=reset' >log.csv
    run -0 "$DMON" replay log.csv -C
    [ "${lines[*]:1}" = '2026-01-02 03:00:01.000000000,sda,0,0,0,0,0.000,0,0,1235,0.0' ]
}

@test "-b, -n, a device, -a, --sort and --columns choose what is printed" {
    make_log 5 'sda ops_s=1' 'sdb ops_s=0' 'sdc ops_s=9' >log.csv
    [ "$("$DMON" replay log.csv | grep -c ^dT)" = 5 ]
    [ "$("$DMON" replay log.csv -b | grep -c ^dT)" = 1 ]
    [ "$("$DMON" replay log.csv -n 3 | grep -c ^dT)" = 3 ]
    run -0 "$DMON" replay log.csv -n 1 --csv --columns device,ops_s /dev/sdb
    [ "${lines[*]}" = 'device,ops_s sdb,0 total,' ]
    run -0 "$DMON" replay log.csv -n 1 --csv --columns device -a --sort ops_s
    [ "${lines[*]}" = 'device sdc sda total' ]
}

@test "JSON has the log's keys, and null for unknown" {
    run -0 "$DMON" replay "$LOG" --json
    is -s "length == 8 and (.[0] | keys_unsorted | join(\",\")) == \"$(head -n 1 "$LOG")\""
    is -s '.[0] | .time == "2026-12-25T10:39:39.695+01:00" and .reads_s == 158.899 and .discard_ms == null'
}

@test "the cache view, a log and metrics come from a file too" {
    run -0 "$DMON" replay "$LOG" --view cache -n 1
    has "$output" '^10:39:39 +608M +347M +80M'
    "$DMON" replay "$LOG" --log copy.csv --prometheus metrics.prom
    [ "$("$DMON" report copy.csv --json)" = "$("$DMON" report "$LOG" --json)" ]
    file_has metrics.prom '^dmon_.*device="loop0"'
}

@test "an unedited log comes back byte for byte, from a file or a pipe" {
    make_log 2 'sda label="a,~""b""~ü"' "sdb label='=1+1 id=007" 'sdc label=\x1b read_ms=0.001' \
        'total note="mark:~one,~two;~probe:~x"' >texts.csv
    "$DMON" replay "$FIXTURES/cases/counted-once.txt" --csv >converted.csv
    local each
    for each in "$LOG" texts.csv converted.csv; do
        TZ=XYZ-9 "$DMON" replay "$each" --csv | cmp - "$each"
        cat -- "$each" | "$DMON" replay - --csv | cmp - "$each"
    done
}

@test "a later release's columns are carried along, and an earlier one's are not added" {
    sed '1s/$/,wear_pct,firmware/; 2,$s/$/,1.5,0010/' "$LOG" >later.csv
    "$DMON" replay later.csv --csv | cmp - later.csv
    run -0 "$DMON" replay later.csv --json
    is -s 'all(.wear_pct == 1.5 and .firmware == "0010")'
    cut -d, -f1-20 "$LOG" >earlier.csv
    "$DMON" replay earlier.csv --csv | cmp - earlier.csv
}

@test "a torn last line is skipped, and said so" {
    local kept
    for kept in 1 20 45 100; do
        { cat "$LOG" && tail -n 1 "$LOG" | head -c "$kept"; } >torn.csv
        "$DMON" replay torn.csv --csv 2>errors | cmp - "$LOG"
        file_has errors 'torn.csv:10: the last line is torn'
    done
}

@test "a damaged log is refused at its line" {
    sed '4s/,ok,/,ok,1,/; 4s/$/x/' "$LOG" >wide.csv
    refused 'wide.csv:4: 61 cells, but the header has 60' replay wide.csv
    sed '4s/,ok,0,/,ok,-3,/' "$LOG" >negative.csv
    refused "negative.csv:4: '-3' in queue" replay negative.csv
    sed '4s/^2026-12/2026-13/' "$LOG" >month.csv
    refused 'month.csv:4: .* is not a date' replay month.csv
    sed '4s/^2026-12-25/2026-12-390/' "$LOG" >day.csv
    refused 'day.csv:4: .* is not a date' replay day.csv
    sed '4i rubbish' "$LOG" >rubbish.csv
    refused 'rubbish.csv:4: ' replay rubbish.csv
}

@test "a malformed capture is refused at its line" {
    sed '2s/1000/many/' "$PLAIN" >word.txt
    refused 'word.txt:2: .* is not a line of /proc/diskstats' replay word.txt
    sed '3s/.*/TS noon/' "$PLAIN" >noon.txt
    refused 'noon.txt:3: TS is not followed' replay noon.txt
    refused 'stdin:1: counters come before' replay - < <(tail -n +2 "$PLAIN")
}

@test "a capture that is cut off gives its whole samples and no false one" {
    local more='TS 1700000004.0
8 0 sda 1400 18 11200 600 2200 40 67200 3400 2 2380 4040 8 0 4096 24 25 45' kept
    "$DMON" replay "$PLAIN" --csv >whole.csv
    for kept in 1 2 9 16 25 60 $((${#more} - 5)) $((${#more} - 1)); do
        { cat "$PLAIN" && printf %s "${more:0:kept}"; } | "$DMON" replay - --csv 2>errors | cmp - whole.csv
        file_has errors 'cut off'
    done
}

@test "a capture whose time does not advance starts afresh" {
    run -0 "$DMON" replay <(cat "$PLAIN" "$PLAIN") --json sda
    is -s 'map(select(.device == "sda") | .reads_s | values) == [100, 100]'
}

@test "a sample from a pipe is printed before the next arrives" {
    mkfifo pipe
    start "$DMON" replay pipe --csv >out.csv
    exec 7>pipe
    head -n 3 "$LOG" >&7
    eventually file_has out.csv ',total,'
    exec 7>&-
    wait "$PID"
}

@test "what is no recording is refused by name" {
    refused 'cannot open absent.csv' replay absent.csv
    refused 'is empty' replay /dev/null
    refused 'Is a directory' replay .
    refused 'neither a log' replay - <<<'hello'
    refused "a probe's results" replay "$FIXTURES/probe-format-1.csv"
}
