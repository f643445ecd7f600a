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

# found SAMPLES ROWS...: the findings of such a log.
found() { output=$(make_log "$@" | "$DMON" report - --json | jq .findings); }

@test "degraded: the advice names the tool of what is degraded, whatever device it is on" {
    local btrfs='filesystem_id=1f health=degraded health_detail=btrfs~lacks~1~of~its~3~devices'
    found 3 "dm-0 type=dm $btrfs" "dm-1 type=dm $btrfs" \
        'dm-2 type=dm health=degraded health_detail=1~of~its~2~paths~has~failed' \
        'dm-3 type=dm health=degraded health_detail=a~leg~of~the~mirror~has~failed' \
        'md0 type=md health=degraded' 'nvme0n1 health=degraded health_detail=only~1~of~its~2~paths~is~up'
    is 'map([.device, (.advice | [scan("btrfs|multipath|lvs|mdadm|nvme")] | unique[])]) ==
        [["dm-0", "btrfs"], ["dm-2", "multipath"], ["dm-3", "lvs"], ["md0", "mdadm"], ["nvme0n1", "nvme"]]'
}

@test "errors: a path that is down is no error while another does its work" {
    found 3 'sda health=offline' 'sdb health=ok' 'dm-0 type=dm parents=sda~sdb health=degraded'
    is 'map([.kind, .device]) == [["degraded", "dm-0"]]'
    found 3 'sda health=offline' 'dm-0 type=dm parents=sda health=offline'
    is 'map([.kind, .device]) == [["errors", "sda"]]'
}

@test "slow_member: of a btrfs, and not of two filesystems" {
    local load='mount=/pool ops_s=20 writes_s=20 write_kib_s=1280'
    found 6 "sda $load write_ms=1 filesystem_id=1f" "sdb $load write_ms=45 filesystem_id=1f"
    is 'map([.kind, .device]) == [["slow_member", "sdb"]] and (.[0].text | test("peers in /pool"))'
    found 6 "sda $load write_ms=1 filesystem_id=1f" "sdb $load write_ms=45 filesystem_id=2e"
    is 'all(.kind != "slow_member")'
}

@test "metrics: the time in requests adds up, and is left out where the kernel keeps none" {
    make_log 10 'sda reads_s=100 read_ms=2.5 writes_s=0' 'sda@9-10 writes_s=4 write_ms=50' 'md0 type=md reads_s=100' >log.csv
    "$DMON" replay log.csv --quiet --prometheus m.prom
    [ "$(grep -E '^dmon_device_(read|write)_seconds' m.prom | xargs)" = \
        'dmon_device_read_seconds_total{device=sda} 2.5 dmon_device_write_seconds_total{device=sda} 0.4' ]
}

@test "metrics: names that look alike give no series twice" {
    make_log 2 'sd\x01 reads_s=1' $'sd\x01 reads_s=1' 'sda reads_s=1' >log.csv
    "$DMON" replay log.csv --quiet --prometheus m.prom
    [ "$(grep -c '^dmon_device_reads_total' m.prom)" = 2 ]
}
