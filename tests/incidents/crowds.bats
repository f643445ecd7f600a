#!/usr/bin/env bats
# Servers with more processes than the service records one by one.
# shellcheck source=tests/incidents/stage.bash
source "$BATS_TEST_DIRNAME/stage.bash"

# clients COUNT KIB PAUSE_US
clients() { for _ in $(seq "$1"); do load_as server read "$MNT/data" "$2" 1 "$3"; done; }

@test "healthy: forty paced clients, in the service's recording" {
    disk
    tune overhead_us=2000 channels=16
    clients 40 4 40000
    record_as_service
    cause healthy
}

@test "no contention: twenty equal clients fill a queue, in the service's recording" {
    disk
    tune overhead_us=2000 channels=2
    clients 20 4 0
    record_as_service
    no_trouble
    no_culprit
    says 'server \(several processes'
}

@test "contention: a backup begins beside twenty clients, in the service's recording" {
    disk
    tune overhead_us=500 kib_s=40000 channels=1
    clients 20 4 60000
    record_as_service &
    local recorder=$!
    sleep 3
    load_as backup read "$MNT/data" 1024 1
    wait "$recorder"
    cause contention "$NAME"
    holds ".causes[0].culprits == [\"backup[$PID]\"]"
    names victims '^server'
    says '^server \(several processes.* of its working time'
}
