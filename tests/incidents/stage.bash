# What the incidents share. Each test stages one, and leaves in the folder INCIDENTS what `why` recorded
# and what is true of it, for tests/cli/incidents.bats to replay. Its name begins with the kind that it
# stages, or with "no" and the kind whose nearest healthy neighbour it is.
# shellcheck disable=SC2034 # the variables are for the tests
# shellcheck source=tests/rig/rig.bash
source "$BATS_TEST_DIRNAME/../rig/rig.bash"
# shellcheck source=tests/rig/loads.bash
source "$ROOT/tests/rig/loads.bash"
# shellcheck source=tests/rig/postgres.bash
source "$ROOT/tests/rig/postgres.bash"

# The assertions of judge.bash are only written down here.
for word in cause first names says holds no_trouble no_culprit gains; do
    eval "$word() { echo \"$word \${*@Q}\" >>\"\$WORK/truth\"; }"
done

teardown() {
    [ -z "${BATS_TEST_COMPLETED-}" ] ||
        "$ROOT/tests/incidents/keep" "$WORK" "$INCIDENTS" "$BATS_TEST_DESCRIPTION" "${ATTACHED[@]#/dev/}"
    stop_postgres
    stop_loads
    rig_teardown
}

# shellcheck disable=SC2120 # most tests give no options
# start_asking [OPTIONS]: the shortest watch that is promised, of the disk NAME unless ABOUT says
# otherwise. ASKER is the command, if it is not plain dmon.
start_asking() {
    local about
    read -ra about <<<"${ABOUT:-$NAME}"
    install -d -m 777 "$WORK/kept"
    start "${ASKER[@]:-$DMON}" why --json --time 7s --record "$WORK/kept/recording" "$@" "${about[@]}" >"$WORK/answer.json"
    ASKING=$PID
}

# The same, and returns 2.5 s into the watch.
begin_asking() {
    start_asking
    eventually pgrep -P "$ASKING" -x dmon-scan
    sleep 2.5
}

# The recording gives what was said live, but for commands with a process id, which may be another's later.
answer() {
    wait "$ASKING"
    local same='del(.verdict, .causes[]["text", "advice", "command", "undo"])'
    diff <(jq "$same" "$WORK/answer.json") <("$DMON" why --json --input "$WORK/kept/recording" | jq "$same")
}

# shellcheck disable=SC2120 # most tests give no options
ask() {
    local asked=${PID-}
    start_asking "$@"
    PID=$asked
    answer
}

# The same from what the service records, which adds up a program's lesser processes.
record_as_service() {
    install -d "$WORK/kept"
    "$DMON" --quiet --waits --record "$WORK/kept/recording" -I 1s -n 7 "$NAME"
}

# postgres SCALE [SETTINGS]: on a disk of its own.
postgres() {
    disk 1000
    start_postgres "$1" -c max_wal_size=600MB "${@:2}"
    sync -f "$MNT"
}
