#!/usr/bin/env bats
# Each kind of finding, and its nearest healthy neighbours, from logs made to order.
load ../rig/rig
load ../rig/logs
bats_require_minimum_version 1.5.0

findings_of() { make_log "$@" | "$DMON" report - --json | jq .findings; }

# finds 'KIND DEVICE START END' TEXT ROWS...: the only finding in a minute, with its seconds.
finds() {
    output=$(findings_of "${SAMPLES:-60}" "${@:3}")
    is "map(\"\(.kind) \(.device) \(.start[17:19]) \(.end[17:19])\") == [\"$1\"]"
    has "$(jq -r '.[0].text' <<<"$output")" "$2"
}

healthy() {
    output=$(findings_of 60 "$@")
    is '. == []'
}

@test "an idle machine and a disk that is 100% busy are healthy" {
    healthy 'sda queue=0 ops_s=0 busy_pct=0' 'total dirty_kib=0 dirty_background_kib=0 dirty_limit_kib=0'
    healthy 'sda queue=64 busy_pct=100 ops_s=150 reads_s=150 read_ms=400' 'total pressure_some_pct=99'
}

@test "stall: blames the lowest device, and names who was busy" {
    finds 'stall sda 10 20' 'sda stalled for 10 s with 3 in flight.*check.*process.*: dd\[9\]' \
        'sda@11-20 state=stalled queue=3 top=dd[9]~r=0~w=5' 'dm-0@11-20 type=dm parents=sda state=stalled'
    healthy 'sda queue=3 ops_s=1 op_ms=2900 busy_pct=100' 'sdb state=suspect'
}

@test "stall: two hangs are two findings, and a gap ends one" {
    output=$(findings_of 60 'sda@5-9 state=stalled' 'sda@11-12 state=stalled')
    is 'length == 2'
    run -0 "$DMON" report <(make_log 5 'sda state=stalled' && BEGIN=1767352800 make_log 5 'sda state=stalled') --json
    is '.findings | length == 2'
}

@test "writeback: names the disk that drains; a copy that is not held is healthy" {
    local copy=('sda writes_s=50 write_kib_s=20480 write_ms=900' 'sdb writes_s=900 write_kib_s=9000 write_ms=1'
        'total dirty_kib=140000 writeback_kib=5000 dirty_background_kib=100000 dirty_limit_kib=200000 written_kib_s=29480')
    finds 'writeback sda 10 30' 'held its writers for 20 s, draining at 20 MB/s' "${copy[@]}" 'total@11-30 dirty_kib=160000'
    healthy "${copy[@]}"
    healthy "${copy[@]}" 'total@11-11 dirty_kib=160000'
}

@test "writeback: traced pauses count below the machine's limit, unless they are brief" {
    finds 'writeback sda 10 30' 'dirty data to be written on sda' 'sda@11-30 throttled_ms=800 write_kib_s=999'
    healthy 'sda throttled_ms=100 write_kib_s=999'
}

@test "thrashing: not a large copy, warming up, or refaults that nobody waits for" {
    finds 'thrashing total 10 30' 'reading back 50 MB/s' \
        'total@11-30 refault_kib_s=51200 evicted_kib_s=52000 pressure_some_pct=60'
    healthy 'total refault_kib_s=2000 evicted_kib_s=52000 pressure_some_pct=60'
    healthy 'total refault_kib_s=51200 evicted_kib_s=0 pressure_some_pct=60'
    healthy 'total refault_kib_s=51200 evicted_kib_s=52000 pressure_some_pct=1'
}

@test "amplification: not read-ahead that is used, nor a mapped file" {
    finds 'amplification sda 10 30' 'fetched 8.0 times.*4096 kB' \
        'sda@11-30 asked_kib_s=4000 fetched_kib_s=32000 read_ahead_kib=4096'
    healthy 'sda asked_kib_s=32000 fetched_kib_s=32000' 'sda@1-1 asked_kib_s=100 fetched_kib_s=8192'
    healthy 'sda asked_kib_s=10 fetched_kib_s=10 faulted_kib_s=90000 read_kib_s=90000'
}

@test "flush_bound: not cheap flushes, nor a long one now and then" {
    finds 'flush_bound sda 10 30' '80% of 20 s on flushes \(100 a second, 8 ms each' 'sda@11-30 flushes_s=100 flush_ms=8'
    healthy 'sda flushes_s=2000 flush_ms=0.05'
    healthy 'sda flushes_s=1 flush_ms=900'
}

@test "slow_member: not one that does more, nor a cache's slow half" {
    local disks=('sda writes_s=100 write_kib_s=800 write_ms=2' 'sdb writes_s=100 write_kib_s=800 write_ms=3')
    local mirror='md0 type=md parents=sda~sdb' map='dm-0 type=dm parents=sda~sdb' slow='sdb@11-30 write_ms=50'
    finds 'slow_member sdb 10 30' 'took 50 ms.*peers in md0 took 2 ms' "${disks[@]}" "$mirror" "$slow"
    finds 'slow_member sdb 10 30' 'peers in dm-0' "${disks[@]}" "$map" "$slow" 'sda label=vg-lv_rimage_0' 'sdb label=vg-lv_rimage_1'
    healthy "${disks[@]}" "$mirror"
    healthy "${disks[@]}" "$mirror" "$slow write_kib_s=90000"
    finds 'slowdown sdb 10 30' 'take 50 ms' "${disks[@]}" "$map" "$slow"
}

@test "an episode with short pauses is one finding, at any interval" {
    local syncs='flushes_s=100 flush_ms=8'
    finds 'flush_bound sda 10 40' 'of 30 s' "sda@11-20 $syncs" "sda@24-40 $syncs"
    STEP=0.1 SAMPLES=500 finds 'flush_bound sda 10 40' 'of 30 s' "sda@101-400 $syncs"
    STEP=10 SAMPLES=5 finds 'flush_bound sda 10 40' 'of 30 s' "sda@2-4 $syncs"
}

@test "flush_bound: not flushes that only wait behind a backup, but dear ones beside a reader" {
    local syncs='sda flushes_s=35 flush_ms=25 writes_s=70 write_kib_s=300 write_ms=30'
    healthy "$syncs reads_s=38 read_kib_s=19000 read_ms=26"
    healthy "$syncs" "sda writes_s=110 write_kib_s=19000"
    finds 'discards sda 00 00' 'on discards' "$syncs discards_s=40 discard_ms=24"
    finds 'flush_bound sda 00 00' 'on flushes' "$syncs reads_s=900 read_kib_s=3600 read_ms=1"
}

@test "a finding names no bystander" {
    local machine='total top=tar[7]~r=9000~w=0'
    finds 'stall sda 10 20' 'its server\.$' 'sda@11-20 state=stalled' "$machine"
    finds 'thrashing total 10 30' 'cgroup limit\.$' "$machine" 'total@11-30 refault_kib_s=51200 evicted_kib_s=52000'
    finds 'writeback sda 10 30' '^cp\[8\] waits' 'sda@11-30 throttled_ms=800 top=tar[7]~r=9000~w=0;cp[8]~r=0~w=50'
}

@test "findings are those of the selected devices, and of what is under them" {
    make_log 9 'sda state=stalled' 'sdb state=stalled' 'sdc queue=0' 'dm-0 type=dm label=vg-data parents=sdb state=stalled' >log.csv
    found() { "$DMON" report log.csv --json "$@" | jq -r '[.findings[].device] | join(" ")'; }
    [ "$(found)" = 'sda sdb' ]
    [ "$(found sdc)" = '' ]
    [ "$(found -f '^sda')" = sda ]
    [ "$(found vg-data)" = sdb ]
    "$DMON" replay log.csv sda --quiet --prometheus m.prom
    [ "$(grep '^dmon_finding' m.prom | xargs)" = 'dmon_findings_total 1 dmon_finding_active{kind=stall,device=sda} 1' ]
}

# reads RATE KIB MS: the figures of a device that is never idle.
reads() { echo "ops_s=$1 reads_s=$1 read_kib_s=$(($1 * $2)) read_size_kib=$2 read_ms=$3 op_ms=$3 busy_pct=100"; }

@test "slowdown: on a hard disk and on NVMe alike, and where the rate stays and the queue grows" {
    finds 'slowdown sda 20 00' 'take 100 ms, where like ones took 10 ms' "sda $(reads 100 4 10)" "sda@21-60 $(reads 10 4 100)"
    finds 'slowdown sda 20 00' 'take 500 us, where like ones took 50 us' "sda $(reads 20000 4 0.05)" "sda@21-60 $(reads 2000 4 0.5)"
    finds 'slowdown sda 20 00' 'take 100 ms' "sda $(reads 100 4 2)" 'sda busy_pct=20' "sda@21-60 $(reads 100 4 100)"
}

@test "no slowdown: larger requests, a hiccup, or a speed that it has had before" {
    healthy "sda $(reads 1000 4 1)" "sda@21-60 $(reads 100 1024 10)"
    healthy "sda $(reads 1000 4 1)" "sda@21-21 $(reads 10 4 100)"
    healthy "sda $(reads 100 4 10)" "sda@11-11 $(reads 1000 4 1)"
}

@test "saturated: a longer queue that brings nothing is a finding, but no alert; one that brings more is neither" {
    local queue=("sda $(reads 500 4 2)" "sda@21-60 $(reads 500 4 64)")
    finds 'saturated sda 20 00' '64 ms a request and 32 in flight. With a shorter queue, such a request took 2 ms.*quota' "${queue[@]}"
    make_log 60 "${queue[@]}" | "$DMON" replay - --quiet --prometheus m.prom
    [ "$(grep '^dmon_finding' m.prom)" = 'dmon_findings_total 0' ]
    healthy "sda $(reads 500 4 2)" "sda@21-60 $(reads 16000 4 2)"
}

@test "contention: a log has it without names, and with --top has the culprit's" {
    local before='sda reads_s=200 read_kib_s=1600 read_ms=4 busy_pct=80'
    local flood='sda@21-60 reads_s=8 read_kib_s=64 read_ms=900 writes_s=150 write_kib_s=19000 write_ms=800 busy_pct=100'
    finds 'contention sda 20 00' 'reads take 900 ms instead of 4 ms' "$before" "$flood"
    output=$(findings_of 60 "$before top=db[5]~r=1600~w=0" "$flood top=tar[7]~r=0~w=19000;db[5]~r=64~w=0")
    is 'map([.kind, .process, .victims]) == [["contention", "tar[7]", ["db[5]"]]]'
}

@test "tail: at any speed, and not where a third are slow" {
    finds 'tail sda 00 00' 'about 1 in 50 takes 1 s' "sda $(reads 33 4 30) p50_ms=10 p99_ms=1000 max_ms=1000"
    finds 'tail sda 00 00' 'about 1 in 50 takes 5 ms' "sda $(reads 6600 4 0.15) p50_ms=0.05 p99_ms=5 max_ms=6"
    healthy "sda $(reads 300 4 3.3) p50_ms=0.2 p99_ms=10 max_ms=12"
    MORE_COLUMNS=,cpu_pressure_pct healthy "loop0 type=loop $(reads 6600 4 0.15) p50_ms=0.05 p99_ms=5 max_ms=6" 'total cpu_pressure_pct=80'
}

@test "in a stack, the layer that adds the time is named" {
    local stack=("sda $(reads 1000 4 1)" "dm-0 type=dm parents=sda $(reads 1000 4 1)" "dm-0@21-60 $(reads 20 4 50)")
    finds 'slowdown dm-0 20 00' 'added in dm-0 itself' "${stack[@]}" "sda@21-60 $(reads 20 4 1)" 'sda@21-60 busy_pct=2'
    finds 'slowdown sda 20 00' 'take 50 ms' "${stack[@]}" "sda@21-60 $(reads 20 4 50)"
}

@test "a root takes the place of its symptoms" {
    export MORE_COLUMNS=,health,errors
    finds 'errors sda 20 40' '60 errors' "sda $(reads 1000 4 1)" "sda@21-40 $(reads 10 4 100) errors=3 health=errors"
    finds 'rebuilding md0 00 00' 'sync_speed_max' 'md0 type=md parents=sda health=degraded~rebuilding' \
        "sda $(reads 1000 4 1)" "sda@21-60 $(reads 10 4 100)"
    finds 'blocked dm-0 10 20' 'suspended' 'dm-0@11-20 type=dm health=suspended state=stalled'
}

@test "swapping: names the disk whose load it is; not compressed memory, nor a trickle" {
    local paging='total swap_in_kib_s=400 swap_out_kib_s=0 pressure_some_pct=90'
    finds 'swapping sdb 00 00' 'swapped pages on sdb' "$paging" "sda $(reads 100 512 10)" "sdb $(reads 100 4 10)"
    healthy "$paging" "sda $(reads 100 512 10)"
    healthy "$paging" "zram0 type=ram $(reads 100 4 10)"
}

@test "a report without findings gives the worst periods, with their limit" {
    make_log 120 "sda@11-20 $(reads 100 4 10)" "sdb@61-90 $(reads 800 64 10)" >log.csv
    output=$("$DMON" report log.csv --json)
    is '.findings == [] and (.worst_periods | map([.kind, .device, .start[14:19], .end[14:19]])) ==
        [["busy", "sdb", "01:00", "01:30"], ["serial", "sda", "00:10", "00:20"]]'
    has "$("$DMON" report log.csv)" '^Worst periods$'
    has "$(make_log 5 'sda ops_s=0' | "$DMON" report -)" not_storage
}

@test "a busy period names no bystander, and advises no probe of reads for writes" {
    period() { make_log 30 "sda $*" | "$DMON" report - --json | jq '.worst_periods[0]'; }
    is '.kind == "busy" and .process == "tar[7]"' <(period "$(reads 800 64 10)" 'top=tar[7]~r=40000~w=0')
    is '.kind == "busy" and .process == null and (.advice | test("why --probe"))' <(period "$(reads 800 64 10)" 'top=cron[8]~r=500~w=0')
    is '.advice | test("probe mixed")' <(period ops_s=800 writes_s=800 write_kib_s=51200 write_ms=10 op_ms=10 busy_pct=100)
}

@test "a long period takes the place of all the short ones that lie in it" {
    output=$(make_log 90 "sda $(reads 800 64 10)" "sda@21-22 $(reads 80 64 100)" "sda@51-52 $(reads 80 64 100)" |
        "$DMON" report - --json)
    is '.worst_periods | map(.start[14:19]) == ["00:00"]'
}

@test "--view events prints each finding once, with the notes" {
    output=$(make_log 30 'sda@5-9 state=stalled' 'sdb@21-30 state=stalled' 'total@15-15 note=mark:~here' |
        "$DMON" replay - --view events --json)
    is -s 'map([.kind, .device, .start[17:19], .end[17:19]]) ==
        [["stall", "sda", "04", "09"], ["mark", null, "15", "15"], ["stall", "sdb", "20", "30"]]'
}

@test "the time to write is known only while that data is being written" {
    drain() { make_log 1 "total dirty_background_kib=1000000 written_kib_s=100 $1" | "$DMON" replay - --json --columns drain_s; }
    is '.drain_s == null' <(drain 'dirty_kib=200000 writeback_kib=4')
    is '.drain_s == 30' <(drain 'dirty_kib=1000 writeback_kib=2000')
    is '.drain_s == 15000' <(drain 'dirty_kib=1499000 writeback_kib=1000')
}

@test "full: not space that comes back" {
    local falling=() cycle=()
    for at in $(seq 18); do
        falling+=("sda@$at-$at space_free_kib=$((30000 - 1000 * at))")
        cycle+=("sda@$at-$at space_free_kib=$((30000 - 1000 * (at % 6)))")
    done
    export MORE_COLUMNS=,space_used_pct,space_free_kib
    SAMPLES=18 finds 'full sda 00 18' 'no space left in' 'sda space_used_pct=89 write_kib_s=1000' "${falling[@]}"
    is '. == []' <(findings_of 18 'sda space_used_pct=89 write_kib_s=1000' "${cycle[@]}")
}
