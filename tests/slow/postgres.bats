#!/usr/bin/env bats
# Debian's PostgreSQL under pgbench, on the disk of known speed.
load ../rig/rig
load ../rig/postgres

start_database() {
    known_disk 1500
    filesystem ext4
    start_postgres 20 -c shared_buffers=128MB -c work_mem=1MB -c max_wal_size=800MB
}

teardown() {
    stop_postgres
    rig_teardown
}

# rate_of PATTERN COLUMN: in the best sample, of the files whose path matches.
rate_of() { echo "(map(select(.path | test(\"$1\"))) | group_by(.time) | map(map(.$2) | add) | max)"; }

@test "the log, a table and a sort's temporary file are each named with their rates" {
    start_database
    table=$(sql "select pg_relation_filepath('pgbench_accounts')")
    "$DMON" files --evict "$MNT/pg" >/dev/null
    tune overhead_us=200 flush_us=2000
    pgbench -c 8
    start_printing files.json --trace --view files "$NAME"
    sql 'select count(*) from (select * from pgbench_accounts order by abalance, filler offset 0) sorted' >/dev/null
    stop_logging
    is -s "$(rate_of "^$MNT/pg/pg_wal/0" write_kib_s) > 500 and $(rate_of /pg_wal/0 syncs_s) > 30 and $(rate_of /pg_wal/0 sync_ms) > 2" files.json
    is -s "$(rate_of "^$MNT/pg/$table$" read_kib_s) > 2000 and $(rate_of "$table" asked_kib_s) > 2000" files.json
    is -s "$(rate_of /pgsql_tmp/pgsql_tmp dirtied_kib_s) > 10000 and $(rate_of /pgsql_tmp/pgsql_tmp asked_kib_s) > 10000" files.json
    is -s 'map(select(.path | test("/pg_wal/0|pgsql_tmp/"))) | all(.command == "postgres")' files.json
}

checkpointer_is_first() {
    start_database
    pgbench -c 8
    sleep 6 # which dirties most of the shared buffers
    tune overhead_us=300 kib_s=20000 channels=1
    start_printing procs.json "$@" --view procs -I 500ms "$NAME"
    before=$(wc -l <procs.json)
    sql checkpoint
    output=$(tail -n +$((before + 1)) procs.json)
    stop_logging
    # The samples at either end are only partly of the checkpoint.
    output=$(jq -s 'group_by(.time)[1:-1] | {firsts: map(.[0].cmdline),
        waits: map(map(select(.cmdline // "" | test("^postgres: nobody postgres")).wait_pct // 0) | add)}' <<<"$output")
    is '.firsts | length >= 4 and (map(select(. == "postgres: checkpointer")) | length) >= 0.8 * length'
    # One backend waits for the log's sync, and the others for that backend.
    is '.waits | add / length > 50'
}

@test "during a checkpoint the checkpointer is first, and the backends wait" { checkpointer_is_first; }
@test "the same with tracing" { checkpointer_is_first --trace; }
