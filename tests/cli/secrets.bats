#!/usr/bin/env bats
# Of a command line, only what is known to be harmless is stored or explained.
load ../rig/rig
load ../rig/logs
bats_require_minimum_version 1.5.0

has_row() { zcat -f "$1"/procs-* 2>/dev/null | grep -q ',dd,'; }
# record FOLDER OPTIONS: while a script with a secret runs a program with another.
record() {
    start "$DMON" --record "$@" -I 50ms --view procs --csv >"$1.printed"
    eventually has_row "$1"
    kill "$PID" && wait "$PID"
    eventually sh -c "! ls $1 | grep open"
}

@test "a recording names programs and scripts without their secrets, unless it is told otherwise" {
    echo 'dd if=/dev/zero of=/dev/null bs=64k count=987654321 & trap "kill $!" TERM; wait' >job.sh
    start sh job.sh --key=hunter2
    record plain
    has "$(zcat plain/procs-*)" ',dd \.\.\.,.*,sh job.sh --key \.\.\.,'
    lacks "$(zcat plain/*)" 'hunter2|987654321'
    file_has plain.printed count=987654321
    record whole --cmdline
    has "$("$DMON" replay whole --view procs --csv)" 'count=987654321.*--key=hunter2'
    lacks "$("$DMON" replay whole --view procs --csv --no-cmdline)" 'job.sh'
    record none --no-cmdline
    lacks "$(zcat none/*; cat none.printed)" 'sh job.sh|hunter2|987654321'
}

@test "every command takes --cmdline and --no-cmdline" {
    for command in '' why probe run files replay report; do
        for option in --cmdline --no-cmdline; do "$DMON" $command $option --help >/dev/null; done
    done
}
