# Debian's PostgreSQL, as nobody, on the disk of known speed. Load it after rig.bash.

as_postgres() { setpriv --reuid=65534 --regid=65534 --clear-groups "$BIN/$1" "${@:2}"; }
sql() { as_postgres psql -qAt -c "$1"; }

# start_postgres SCALE [SETTINGS]: in MNT, with pgbench's tables.
start_postgres() {
    BIN=$(find /usr/lib/postgresql -maxdepth 2 -name bin | sort -V | tail -n 1)
    install -d -o 65534 "$MNT/pg" socket
    export PGHOST=$WORK/socket PGDATABASE=postgres
    as_postgres initdb -N -A trust "$MNT/pg" >/dev/null
    start setpriv --reuid=65534 --regid=65534 --clear-groups "$BIN/postgres" -D "$MNT/pg" -k "$PGHOST" -h '' \
        -c checkpoint_timeout=1h -c autovacuum=off "${@:2}" 2>postgres.log
    POSTGRES_PID=$PID
    eventually sql 'select 1'
    as_postgres pgbench -i -s "$1" -q 2>/dev/null
    sql checkpoint
}

pgbench() { start setpriv --reuid=65534 --regid=65534 --clear-groups "$BIN/pgbench" -n -T 120 "$@" >/dev/null 2>&1; }

# Its processes hold the filesystem until they have gone, and a killed server leaves its shared memory behind.
stop_postgres() {
    [ -n "${POSTGRES_PID-}" ] || return 0
    release_disks
    kill -QUIT "$POSTGRES_PID" && eventually is_gone "$POSTGRES_PID"
}
