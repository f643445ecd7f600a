#!/usr/bin/env bats
# The command line.
load ../rig/rig

@test "each command's help starts with examples and fits 80x24" {
    for command in "" probe run files replay report; do
        run "$DMON" ${command:+"$command"} --help
        [ "$status" = 0 ]
        [ "${lines[0]}" = Examples: ]
        [ "${#lines[@]}" -le 23 ]
        lacks "$output" '^.{81}'
    done
}

@test "the version is printed" {
    has "$("$DMON" --version)" '^dmon [0-9]+\.[0-9]+\.[0-9]+$'
}

@test "every option and every column is in a man page" {
    pages=$(sed 's/\\-/-/g' "$ROOT"/man/*)
    for command in "" why probe run files replay report; do
        for option in $("$DMON" ${command:+"$command"} --list-options | grep -o '^--[a-z-]*'); do
            has "$pages" "Fl ${option#-}( |$)" 2>/dev/null || { echo "$option is missing" && false; }
        done
    done
    for key in $(for view in disks procs files cgroups; do "$DMON" --view $view --list-columns; done | cut -d' ' -f1); do
        grep -qw "$key" <<<"$pages" || { echo "$key is missing" && false; }
    done
}

refused() {
    run "$DMON" "${@:2}"
    [ "$status" = 2 ]
    [ "${#lines[@]}" = 1 ]
    has "$output" "^dmon: .*$1"
}

@test "wrong usage is one line that names the cause, and exit 2" {
    refused 'write -I 1s' -I 1
    refused 'at least 1ms' -I 0.5ms
    refused '--bogus is unknown' --bogus
    refused '-I needs a value' -I
    refused 'not an extended regex' -f '('
    refused "no column 'nope'" --columns device,nope
    refused "cannot sort by 'nope'" --sort nope
    refused 'one of disks, cache' --view nope
    refused 'choose one output' --csv --json
    refused 'needs a file' --log -
    refused 'would do nothing' --quiet
    refused "no command or device is called 'prob'" prob
    refused 'from 1 up' -n 0
    refused "no probe or device is called 'seqred'" probe seqred
    refused '--depth does not apply to commit' probe commit --depth 4
    refused '--jobs cannot take .0.' probe mixed --jobs 0
    refused 'percentage of reads' probe mixed --mix 101
    refused 'only one of them' probe sustain --write --mix 50
    refused 'KEY<N or KEY>N' probe commit --require 'p99_us<=5'
    refused 'plain number' probe commit --require 'p99_us<10ms'
    refused "commit has no figure 'p98_us'; give one of commits_s p50_us" probe commit --require 'p98_us<5'
    refused "queue has no figure 'limited_by'" probe queue --require 'limited_by>1'
    refused 'a size such as' probe seqread --size 4x
    refused 'name at least one' files
}

@test "control characters in an error are made visible" {
    run "$DMON" -b $'./no\nsuch\e[31m'
    [ "$status" = 1 ]
    [ "$output" = 'dmon: cannot find ./no\nsuch\x1b[31m: No such file or directory' ]
}

@test "a closed pipe ends it quietly, and a full stdout is an error" {
    run bash -c '"$0" -B -I 10ms | head -n 1; echo "status ${PIPESTATUS[0]}"' "$DMON"
    [ "${lines[1]}" = "status 0" ]
    [ "${#lines[@]}" = 2 ]
    run bash -c '"$0" -B -I 10ms >/dev/full' "$DMON"
    [ "$status" = 1 ]
    has "$output" 'cannot write to stdout: No space left'
}
