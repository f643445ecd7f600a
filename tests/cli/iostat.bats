#!/usr/bin/env bats
# What hands that know iostat type.
# shellcheck disable=SC2154 # run sets stderr
load ../rig/rig
bats_require_minimum_version 1.5.0

STAMP='^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]{12}[+-][0-9:]{5}  dT: '

@test "SECONDS and N print N of gstat's pages, also on a terminal, and SECONDS alone goes on" {
    run -0 "$DMON" 0.05 3
    [ "$(grep -c '^dT: .* w: 0.050s$' <<<"$output")" = 3 ]
    terminal 80 24
    enter "$DMON -f none 0.05 2; echo status \$?"
    shows '^status 0'
    [ "$(screen | grep -c '^dT: ')" = 2 ]
    [ "$("$DMON" --json 0.01 | grep -m 5 -c '"total"')" = 5 ]
}

@test "-x has iostat's figures under the time, with the label, and prints once on a terminal" {
    private_disk 16M
    filesystem ext4
    run -0 "$DMON" -dx "$MNT" 0.05 1
    has "${lines[0]}" "$STAMP"
    [ "$(xargs <<<"${lines[1]}")" = 'Name r/s kBps rmrg/s ms/r kB/r w/s kBps wmrg/s ms/w kB/w d/s kBps ms/d o/s ms/o L(q) avgq %busy State Label' ]
    has "$output" "^$NAME .* ok +$MNT$"
    terminal 200 24
    enter "$DMON -xz -I 50ms; echo status \$?"
    shows '^status 0'
    screen_has '^Name +r/s'
}

@test "-m, -k and --human give one speed in three units, and -t the time of the sample" {
    printf '%s\n' time,interval_s,device,reads_s,read_kib_s 2026-01-02T03:04:05.000+01:00,1,sda,10,2560 >log.csv
    has "$("$DMON" replay log.csv -k)" ' 2560 .* sda$'
    has "$("$DMON" replay log.csv --human)" ' 2.5M .* sda$'
    run -0 "$DMON" replay log.csv -mt
    has "${lines[0]}" '^2026-01-02T03:04:05.000\+01:00  dT: 1.000s'
    has "${lines[1]}" 'r/s +MB/s '
    has "$output" ' 2.50 .* sda$'
    cut -d, -f1,3- log.csv >timeless.csv
    [ "$("$DMON" replay timeless.csv -t | head -n 1)" = 2026-01-02T03:04:05.000+01:00 ]
    has "$("$DMON" -t --view cache 0.05 1)" "$STAMP"
}

@test "the numbers may stand before the devices, and -y is taken" {
    private_disk 16M
    run -0 "$DMON" -xytm 0.05 2 "$NAME"
    [ "$(grep -c "^$NAME " <<<"$output")" = 2 ]
    [ "$(grep -Ecv "^($NAME|total|Name) |dT: |^$" <<<"$output")" = 0 ]
}

@test "with a log they print too, unless it is to be quiet" {
    run -0 "$DMON" --log one.csv 0.05 2
    has "$output" '^dT: '
    run -0 "$DMON" --quiet --log two.csv 0.05 2
    [ -z "$output" ]
    [ "$(cat one.csv two.csv | grep -c ',total,')" = 4 ]
    [ "$("$DMON" -t --log three.csv -I 10ms | grep -m 3 -c 'dT: ')" = 3 ]
}

@test "a volume whose name is a number stays a device" {
    mkdir -p root/proc root/sys/class/block/dm-0/dm root/sys/block
    ln -s ../class/block/dm-0 root/sys/block/
    printf '%s 1 0 8 1 0 0 0 0 0 1 1\n' '254 0 dm-0' '8 0 sda' >root/proc/diskstats
    echo 7 >root/sys/class/block/dm-0/dm/name
    run -0 "$DMON" --sysroot root --json -n 1 -I 10ms 7
    is -s 'map(.device) == ["dm-0", "total"]'
}

@test "numbers and units that contradict are refused by name" {
    for case in '0:interval' '1 0:count' '1 1.5:count' '1.2.3:interval' '-I 1s 1:not both' '-n 2 1 1:not both' \
        '1 2 3:called .1.' '-m --human:one of' '-C -x:fixed' '--json -m:its unit'; do
        # shellcheck disable=SC2086
        run -2 "$DMON" ${case%:*}
        has "$output" "${case#*:}"
    done
}

@test "total adds up the selected devices once in a table, and stays the machine's in JSON" {
    printf '%s\n' time,interval_s,device,type,parents,reads_s,read_kib_s,read_ms >log.csv
    printf '2026-01-02T03:04:05.000+01:00,1,%s\n' sda,disk,,10,40,1 sda1,part,sda,10,40,1 sdb,disk,,30,120,5 \
        sdc,disk,,500,2000,9 total,total,,540,2160,8.6 >>log.csv
    total() { "$DMON" replay log.csv --columns device,reads_s,read_kib_s,read_ms "$@" | grep ^total | xargs; }
    [ "$(total)" = 'total 540 2160 8.6' ]
    [ "$(total -f 'sd[ab]')" = 'total 40 160 4.0' ]
    [ "$(total sda1)" = 'total 10 40 1.000' ]
    run -0 "$DMON" replay log.csv --json sda
    is -s 'last.reads_s == 540'
    terminal 80 24
    enter "$DMON replay log.csv -f 'sd[ab]'"
    shows ' 40 +160 +4.0 .* total'
    keys End
    shows 'total.* 160'
}

@test "-p with devices and seconds is iostat's, and help is a command" {
    mkdir -p root/proc root/sys/class/block root/sys/block
    printf '%s 1 0 8 1 0 0 0 0 0 1 1\n' '8 0 sda' '8 1 sda1' '8 16 sdb' '8 17 sdb1' '7 0 loop0' >root/proc/diskstats
    names() { "$DMON" --sysroot root --json "$@" | jq -r .device | xargs; }
    [ "$(names -p sda 0.01 1)" = 'sda sda1 total' ]
    [ "$(names -p sdb,loop0 0.01 1)" = 'sdb sdb1 loop0 total' ]
    [ "$(names -p ALL 0.01 1)" = 'sda sda1 sdb sdb1 loop0 total' ]
    [ "$(names -p 0.01 1)" = 'sda sdb total' ]
    [ "$("$DMON" help)" = "$("$DMON" --help)" ]
    [ "$("$DMON" help why)" = "$("$DMON" why --help)" ]
}

@test "a disk that the kernel does not count is said to be unknown, once" {
    private_disk 16M
    echo 0 >"/sys/block/$NAME/queue/iostats"
    run --separate-stderr "$DMON" "$NAME" 0.02 3
    echo 1 >"/sys/block/$NAME/queue/iostats"
    [ "$stderr" = "dmon: $NAME: its I/O is unknown, not 0: the kernel counts none while queue/iostats is 0" ]
}
