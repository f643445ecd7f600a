#!/usr/bin/env bats
# --from and --to where the samples' clock changes its offset, in a log and in a recording alike.
load ../rig/rig
load ../rig/logs
bats_require_minimum_version 1.5.0

# berlin BEGIN: log.csv and rec, each with six hours of a server in Berlin, at 20 minutes a sample.
berlin() {
    local hour ms header=time,interval_s,device,type
    mkdir rec
    echo $header >log.csv
    for hour in 0 1 2 3 4 5; do
        ms=$(($(date -d "$1" +%s) + hour * 3600))
        printf '@%s\n' $ms $((ms + 1200)) $((ms + 2400)) |
            TZ=CET-1CEST,M3.5.0,M10.5.0/3 date -f - +%FT%T.000%:z,1200,total,total | tee -a log.csv |
            sed "1i $header" | gzip >"rec/disks-$(date -u -d @$ms +%Y%m%dT%H%M%S).000Z.csv.gz"
    done
}

# shows TIMES OPTIONS: both give these times, for a reader in another zone.
shows() {
    local input
    for input in log.csv rec; do
        [ "$(TZ=EST5 "$DMON" replay $input --json "${@:2}" 2>/dev/null | jq -r '.time | .[11:16] + .[23:26]' | xargs)" = "$1" ]
    done
}

@test "a period is unbroken where the clock is put forward" {
    berlin 2026-03-28T22:00Z
    shows '01:00+01 01:20+01' --from '2026-03-29 01:00' --to 01:30
    shows '01:40+01 03:00+02' --from 01:30 --to 03:00
    shows '03:00+02 03:20+02' --from 02:30 --to '2026-03-29 03:20'
}

@test "a period is unbroken where the clock is put back" {
    berlin 2026-10-24T22:00Z
    shows '02:00+02 02:20+02' --from 02:00 --to 02:30
    shows '02:40+02 02:00+01 02:20+01 02:40+01 03:00+01' --from '2026-10-25 02:30' --to 03:10
    shows '02:00+01 02:20+01' --from 2026-10-25T01:00Z --to 02:30
}

@test "a recording's file that unpacks without end is left out" {
    make_segment rec 1767322800 3 sda
    file=$(echo rec/procs-*)
    head -c 4M /dev/zero | gzip >piece
    printf 'piece %.0s' {1..2000} | xargs cat >>"$file"
    run -0 "$DMON" report rec
    has "$output" "$file unpacks to over 64 MiB"
}
