#!/usr/bin/env bats
# Each prediction beside the gain that was measured, from the victim's own rate with and without the trouble.
# shellcheck source=tests/incidents/stage.bash
source "$BATS_TEST_DIRNAME/stage.bash"

# The calls that the process VICTIM makes in three seconds.
calls() { awk '/^sysc[rw]/ { sum += $2 } END { print sum }' "/proc/$VICTIM/io"; }
call_rate() {
    local before
    before=$(calls)
    sleep 3
    echo $(($(calls) - before))
}

transaction_rate() { as_postgres pgbench -n -T 4 "${BENCH[@]}" 2>/dev/null | awk '$1 == "tps" { print $3 }'; }
quotient() { awk -v a="$1" -v b="$2" 'BEGIN { printf "%.2f", a / b }'; }

# gain_without PROGRAM LEAST: ends the load PID, and holds the prediction to what that gains VICTIM.
gain_without() {
    local slow
    slow=$(call_rate)
    kill "$PID"
    gains "$1" no_culprits "$(quotient "$(call_rate)" "$slow")" "$2"
}

# beside PROGRAM LOAD...: VICTIM runs alone, and the load begins during the watch.
beside() {
    begin_asking
    load_as "${@:2}"
    answer
    gain_without "$1" 0.667
}

reader() {
    disk
    tune "$@"
    load_as reader read "$MNT/data" 4 1
    VICTIM=$PID
}

@test "gain: one reader beside eight, on a disk with one channel" {
    reader overhead_us=2000 channels=1
    beside reader scan read "$MNT/data" 4 8
    cause contention "$NAME"
}

@test "gain: one reader beside eight, on a disk with four channels" {
    reader overhead_us=8000 channels=4
    beside reader scan read "$MNT/data" 4 8
    cause contention "$NAME"
}

@test "gain: none, beside eight on a disk that serves all at once" {
    reader overhead_us=18000
    beside reader scan read "$MNT/data" 4 8
    no_culprit
}

@test "gain: one reader beside eight, under a quota" {
    reader overhead_us=1000 quota_ops_s=500
    beside reader scan read "$MNT/data" 4 8
    cause contention "$NAME"
}

@test "gain: small reads behind large writes that began before the watch" {
    reader overhead_us=1000 kib_s=30000 channels=1
    cold_file "$MNT/other" 32
    load_as dump write "$MNT/other" 512 1
    ask
    gain_without reader 0
    cause contention "$NAME"
    names process '^dump'
}

@test "gain: sqlite3's commits beside a backup" {
    disk 512
    commits "$MNT/db"
    VICTIM=$PID
    tune overhead_us=500 flush_us=1000 kib_s=30000 channels=1
    beside sqlite3 backup read "$MNT/data" 512 1
    cause contention "$NAME"
}

@test "gain: PostgreSQL's commits beside a backup" {
    postgres 10 -c shared_buffers=256MB -c full_page_writes=off
    sql 'select count(*) from pgbench_accounts where abalance = 0 and aid > 0' >/dev/null
    tune overhead_us=1000 flush_us=1000 kib_s=30000 channels=1
    BENCH=(-N -c 4)
    alone=$(transaction_rate)
    pgbench "${BENCH[@]}"
    clients=$PID
    begin_asking
    load_as backup read "$MNT/data" 512 1
    answer
    kill "$clients"
    gains postgres no_culprits "$(quotient "$alone" "$(transaction_rate)")" 0.667
    cause contention "$NAME"
    names process '^backup'
}

@test "gain: sqlite3 on a disk with half the latency" {
    disk
    commits "$MNT/db"
    VICTIM=$PID
    tune overhead_us=4000 flush_us=4000
    ask
    slow=$(call_rate)
    tune overhead_us=2000 flush_us=2000
    gains sqlite3 half_latency "$(quotient "$(call_rate)" "$slow")" 0.667
}
