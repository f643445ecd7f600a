#!/usr/bin/env bats
# Faults and their advice, from logs made to order: no false alarm, and no false all-clear.
load ../rig/rig
load ../rig/logs
bats_require_minimum_version 1.5.0

export MORE_COLUMNS=,mount,filesystem,filesystem_id,health,health_detail,errors,space_used_pct,space_free_kib

@test "advice: a command stands whole on its own line, and a shell runs no part of a name" {
    local far mount line
    far=$(printf 'far~%.0s' {1..30})
    mount="/media/${far//\~/ }<b>Ann's \$(touch ran)"
    make_log 5 "sda mount=/media/$far<b>Ann's~\$(touch~ran) health=full space_used_pct=100 write_kib_s=9" >log.csv
    line=$("$DMON" report log.csv | grep '^ *du ')
    [ "$(bash -c "du() { echo \"\$#:\$3\"; }; $line")" = "3:$mount" ]
    [ ! -e ran ]
    [ "$("$DMON" report log.csv --json | jq -r '.findings[0] | "\(.command) \(.undo)"')" = "${line#      } null" ]
    "$DMON" report log.csv --html page.html
    file_has page.html '<pre>du -xh -d2 &#39;/media/far .*&#60;b&#62;Ann.*ran\)&#39;</pre>'
}

@test "advice: a command that changes something comes with its undoing" {
    output=$(make_log 5 'dm-0 type=dm label=-vg-data health=suspended' | "$DMON" report -)
    [ "$(grep -A3 'To resume it:' <<<"$output" | xargs)" = \
        'To resume it: dmsetup resume -- -vg-data To undo that: dmsetup suspend -- -vg-data' ]
}
