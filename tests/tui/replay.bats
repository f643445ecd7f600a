#!/usr/bin/env bats
# dmon replay on the screen.
load ../rig/rig
load ../rig/logs
bats_require_minimum_version 1.5.0

# Samples of a minute, so that nothing moves before a key is pressed.
night() {
    STEP=60 make_log 300 'sda label=/data busy_pct=30 ops_s=10 reads_s=10 kib_s=40 op_ms=1' \
        'sda@100-104 state=stalled queue=7 busy_pct=100 ops_s=0' 'total@50-50 note=mark:~backup~starts' \
        'total@200-200 note=probe:~latency~was~fine' >log.csv
}

watch() {
    terminal "${2:-80}" "${3:-24}"
    enter "$1"
    shows 'play x1'
}

@test "steps, goes to a time, and leaves the terminal as it was" {
    night
    watch "$DMON replay log.csv"
    shows '2026-01-02 03:01:00'
    shows 'sda +/data'
    keys Right Right Left
    shows '03:02:00  paused'
    keys g && enter 06:30
    shows '06:30:00  paused'
    keys Left
    shows '06:29:00'
    keys g && enter teatime
    shows "'teatime' is no time"
    keys g && enter 09:00
    shows 'The file runs from 2026-01-02 03:00:00 to 2026-01-02 08:00:00'
    keys q
    shows '^shell>'
    enter 'echo "status $?"'
    shows 'status 0'
}

@test "n and N visit marks, findings and probes, which the timeline shows" {
    night
    watch "$DMON replay log.csv" 132 40
    shows '\^ +m +! +p'
    keys n
    shows 'mark: backup starts'
    keys n
    shows '! sda stalled for 5 min with 7 in flight'
    shows '04:40:00'
    keys n
    shows 'probe: latency was fine'
    hides 'stalled for'
    keys n
    shows 'no later finding'
    keys N
    shows '04:40:00'
}

@test "plays faster, and stops at the end" {
    night
    watch "$DMON replay log.csv"
    keys -l '>>>>>>>>>>>>>>>>'
    shows 'This is the end of the file'
    shows '08:00:00  paused x65536'
}

@test "a gap is empty in the timeline" {
    { STEP=60 make_log 60 'sda busy_pct=100' && STEP=60 BEGIN=1767330000 make_log 60 'sda busy_pct=100'; } >log.csv
    watch "$DMON replay log.csv"
    shows '03:00:00 +[^ ]{18,} {16,}[^ ]{18,} +06:00:00'
}

@test "shows a gzipped capture from stdin, and steps back in it" {
    local i
    for i in {1..9}; do printf 'TS %d\n8 0 sda %d 0 8 1 0 0 0 0 0 1 1\n' $((i * 60)) $((i * i * 60)); done | gzip >capture.gz
    watch "cat capture.gz | $DMON replay -"
    keys Right Right Right Left
    shows '00:04:00  paused'
    shows '^ +0 +7 +7 .*sda'
}

@test "a damaged line is named, and what lies before it is shown" {
    night
    sed -i '101s/,ok,/,fine,/' log.csv
    watch "$DMON replay log.csv"
    shows "log.csv:101: 'fine' in state"
    keys Right
    shows '03:02:00'
}

@test "in a file of several days, the timeline has dates and a time of day is the nearest" {
    STEP=3600 make_log 96 sda >log.csv
    watch "$DMON replay log.csv"
    shows '01-02 .* 01-06'
    keys g && enter '2026-01-04 12:00'
    shows '2026-01-04 12:00:00  paused'
    keys g && enter 03:00
    shows '2026-01-04 03:00:00  paused'
}

@test "goes back and forth across logs that were joined behind a torn line" {
    { STEP=60 make_log 300 'sda ops_s=11' | cut -d, -f1-12 && printf 2026-01-02T08: &&
        STEP=60 BEGIN=1767340800 make_log 300 'sda ops_s=22'; } >log.csv
    watch "$DMON replay log.csv"
    keys g && enter 12:30
    shows '^ +- +22 .*sda'
    keys g && enter 04:00
    shows '^ +- +11 .*sda'
}

@test "shows several files as one, and only the findings of the selection" {
    make_log 5 'sda state=stalled' 'sdb queue=0' | gzip >log.1.gz
    BEGIN=1767322805 make_log 5 'sda queue=0' 'sdb state=stalled' >log
    terminal 100 24
    enter "$DMON replay log log.1.gz sdb -I 1h"
    shows '03:00:00 .* 03:00:10'
    hides 'sda stalled'
    keys n && shows '! sdb stalled'
}

@test "a packed file that is no log is refused before it fills TMPDIR, and so is an unknown name" {
    mount_new -t tmpfs -o size=1M none
    head -c 64M /dev/zero | gzip -1 >zeros.gz
    terminal 150 24
    enter "TMPDIR=$MNT $DMON replay zeros.gz; $DMON replay $LOG sdz; echo status \$?"
    shows '^status 2'
    shows 'zeros.gz:1: the line is longer'
    shows "'sdz' is no file to read"
}

@test "with several hosts, the header names the one in view" {
    make_log 2 'sda reads_s=1' 'total host=db1.example' >a.csv
    make_log 2 'sda reads_s=1' 'total host=db2.example' >b.csv
    terminal 80 24
    enter "$DMON replay a.csv b.csv -I 20ms"
    shows 'db2  2026-01-02 03:00:02'
    keys Left Left
    shows 'db1  2026-01-02 03:00:02'
}

@test "a recording shows its processes, files and histograms at any moment" {
    terminal 120 40
    enter "$DMON replay $FIXTURES/recording-format-1 -I 1h"
    shows 'play x1'
    keys n && shows 'mark: hang'
    keys n && shows '! loop[0-9]+ stalled'
    keys 3 && shows ' dd .*a read .*dd if=/srv/data/table'
    keys 2 && shows 'dd\[[0-9]+\] +/srv/data/index'
    keys 1 Enter && shows 'Histogram of the last'
    shows '< *[0-9.]+ ms +[1-9]'
}

@test "in a recording of days, it goes to any time and steps back across segments" {
    local day
    for day in 0 1 2; do STEP=60 PROGRAM=job$day make_segment rec $((1767322800 + day * 86400)) 10 sda; done
    rm rec/procs-20260102T03*
    watch "$DMON replay rec --view procs"
    shows 'procs-20260102T030100.000Z.csv.gz is missing'
    keys g && enter '2026-01-04 03:01'
    shows '2026-01-04 03:01:00  paused'
    shows ' job2 '
    keys Left && shows '2026-01-03 03:10:00  paused'
    shows ' job1 '
    keys q && shows '^shell>'
    enter "$DMON replay rec --from '2026-01-03 03:04' --to 03:06"
    shows '03:00:00 .* 03:06:00'
}

@test "a log's busiest processes are in the Processes view" {
    STEP=60 make_log 3 sda 'total top=tar[41]~r=500~w=0' >log.csv
    watch "$DMON replay log.csv --view procs"
    shows '41 +tar .* 500'
    shows 'A log names only the busiest'
}
