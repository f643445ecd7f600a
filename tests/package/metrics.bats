#!/usr/bin/env bats
# --prometheus, judged by Prometheus's own programs.
# shellcheck source=tests/rig/rig.bash
source "$BATS_TEST_DIRNAME/../rig/rig.bash"
# shellcheck source=tests/rig/loads.bash
source "$ROOT/tests/rig/loads.bash"
bats_require_minimum_version 1.5.0

# promtool overlooks a repeated series, for which node_exporter rejects the scrape.
is_valid() {
    promtool check metrics <"$1"
    lacks "$(sed -n 's/^\(dmon_.*\) [^ ]*$/\1/p' "$1" | sort | uniq -d)" .
}

# value FILE SERIES
value() { awk -v series="$2" '$1 == series { print $2 }' "$1"; }
value_is() { [ "$(value "$1" "$2")" = "$3" ]; }

# udev reads each new device, which would spoil an exact count.
quiet_disk() {
    private_disk 64M
    [ ! -e /run/udev/control ] || udevadm settle
}

read_blocks() { dd if="$DEVICE" of=/dev/null bs=64k count="$1" iflag=direct status=none; }

# A server on port 0 gets a free one from the kernel, and says which in its log.
address_in() { sed -n 's/.*msg="Listening on" address=\(127\.0\.0\.1:[1-9][0-9]*\).*/\1/p' "$1" | grep .; }

query_gives() {
    output=$(curl -sf --noproxy '*' "http://$1/api/v1/query" --data-urlencode "query=$2")
    is ".data.result | map(.value[1]) == [\"$3\"]"
}

@test "watch writes valid metrics, each of them documented" {
    "$DMON" --prometheus m.prom -I 50ms -n 2 --all
    is_valid m.prom
    file_has m.prom '^dmon_cache_bytes [1-9][0-9]*$'
    file_has m.prom '^dmon_findings_total [0-9]+$'
    names=$(grep -rhoE '(\{|_METRIC\()"(device|cache|swap|pressure)_[a-z_]*(total|bytes|seconds|requests)"' "$ROOT/src" | cut -d'"' -f2)
    [ "$(wc -w <<<"$names")" -ge 26 ]
    for name in $names; do
        grep -q "\`dmon_$name\`" "$ROOT/docs/monitoring.md" || { echo "undocumented: $name" && false; }
    done
}

@test "a stall shows as a state and as a finding" {
    for second in $(seq 0 9); do
        printf 'TS %d\n8 0 sda 50 0 400 10 0 0 0 0 3 %d 10\n' $((1700000000 + second)) $((9000 + 1000 * second))
    done >capture
    "$DMON" replay capture --quiet --prometheus m.prom
    is_valid m.prom
    value_is m.prom 'dmon_device_state{device="sda",state="stalled"}' 1
    value_is m.prom 'dmon_device_state{device="sda",state="ok"}' 0
    value_is m.prom 'dmon_finding_active{kind="stall",device="sda"}' 1
    value_is m.prom dmon_findings_total 1
    value_is m.prom 'dmon_device_busy_seconds_total{device="sda"}' 9
}

@test "every awkward capture gives valid metrics and no negative value" {
    for capture in "$FIXTURES"/cases/*.txt; do
        "$DMON" replay "$capture" --quiet --prometheus m.prom
        is_valid m.prom
        lacks "$(cat m.prom)" '^dmon.* (-[0-9.]+|[+-]?[Ii]nf|[Nn]a[Nn])$'
    done
}

# Some kernels skip a program now and then, which leaves a request counted but without a time.
@test "a traced histogram counts each request that was timed, in buckets that only grow" {
    quiet_disk
    start_logging --trace --prometheus m.prom --record rec --all "$NAME"
    read_blocks 100
    await_logged 2
    read_blocks 200
    stop_logging
    is_valid m.prom
    value_is m.prom "dmon_device_reads_total{device=\"$NAME\"}" 300
    timed=$(zcat -f rec/latencies-* | awk -F, -v name="$NAME" '$3 == name { n = split($7, counts, " "); while (n) sum += counts[n--] } END { print sum }')
    ((timed > 200 && timed <= 300))
    value_is m.prom "dmon_request_duration_seconds_count{device=\"$NAME\",op=\"read\"}" "$timed"
    grep '_bucket{.*op="read"' m.prom | cut -d' ' -f2 | sort -nc
    file_has m.prom "op=\"read\",le=\"68.719476736\"\\} $timed\$"
}

@test "every probe gives valid metrics" {
    private_disk 512M
    filesystem ext4
    "$DMON" probe --list-options | grep -v '^-' | cut -f1 >names
    [ "$(wc -l <names)" -ge 8 ]
    while read -r name; do
        load=()
        [ "$name" != like ] || load=(--input "$FIXTURES/log-format-1.csv" --device loop0)
        probe "$name" "$MNT" --size 8M --time 20ms --prometheus "$name.prom" "${load[@]}"
        trusted=$(jq 'if .trusted then 1 else 0 end' <<<"$output")
        [ "$status" = $((trusted ? 0 : 3)) ]
        is_valid "$name.prom"
        file_has "$name.prom" "^dmon_probe_trusted\\{probe=\"$name\",target=\"$MNT\",device=\"$NAME\"\\} $trusted\$"
        ((!trusted)) || file_has "$name.prom" '^dmon_probe_step_operations_per_second\{.*\} [0-9]'
    done <names
}

@test "a probe's metrics are its JSON in base units" {
    private_disk 128M
    filesystem ext4
    probe latency "$MNT" --size 8M --time 300ms --prometheus m.prom
    [ "$status" = 0 ]
    is ".summary.p50_us / 1e6 | near($(awk '/^dmon_probe_p50_seconds/ { print $2 }' m.prom); 0.001)"
    is ".rows[0].kib_s * 1024 | near($(awk '/^dmon_probe_step_bytes_per_second/ { print $2 }' m.prom); 0.001)"
}

@test "labels are escaped, and an untrusted probe exports no figures" {
    mount_new tmpfs -t tmpfs
    mkdir "$MNT/"$'a"b\\c\nd\xff'
    run "$DMON" probe latency "$MNT"/a* --mode cold --size 1M --time 20ms --prometheus m.prom
    [ "$status" = 3 ]
    is_valid m.prom
    grep -F "dmon_probe_trusted{probe=\"latency\",target=\"$MNT"'/a\"b\\c\\nd\\xff",device=""} 0' m.prom
    lacks "$(cat m.prom)" '^dmon_probe_(step|p50)'
}

@test "a reader never sees part of the file, and nothing is left beside it" {
    mkdir out
    start "$DMON" --prometheus out/m.prom -I 1ms
    eventually test -s out/m.prom
    exec 5<out/m.prom
    first=$(cat /dev/fd/5)
    for _ in $(seq 300); do has "$(<out/m.prom)" '^# TYPE dmon_finding_active gauge$'; done
    eventually test ! out/m.prom -ef /dev/fd/5
    [ "$(cat <&5)" = "$first" ]
    kill "$PID" && wait "$PID"
    only_the_file() { [ "$(ls -A out)" = m.prom ]; }
    eventually only_the_file
}

@test "another user's symlink is refused, as the file or on the way to it" {
    need_root
    mkdir -m 1777 shared
    mkdir private
    echo precious >private/m.prom
    ln -s "$WORK/private/m.prom" shared/m.prom
    ln -s "$WORK/private" shared/way
    chown -h 65534 shared/m.prom shared/way
    for path in shared/m.prom shared/way/m.prom; do
        run "$DMON" --prometheus "$path" -I 10ms -n 2
        [ "$status" = 1 ]
        has "$output" 'symlink that another user made'
        run "$DMON" probe latency . --size 1M --time 10ms --prometheus "$path"
        [ "$status" = 1 ]
        has "$output" 'symlink that another user made'
    done
    [ "$(cat private/m.prom)" = precious ]
}

@test "a file that can never be written is an error" {
    run timeout 20 "$DMON" --prometheus missing/m.prom -I 10ms
    [ "$status" = 1 ]
    has "$output" 'missing/m.prom'
}

@test "a disk that never answers is an error, and the last sample arrives once it does" {
    private_disk 64M
    filesystem ext4
    fsfreeze --freeze "$MNT"
    run timeout 30 "$DMON" --prometheus "$MNT/m.prom" --log log.csv -I 100ms -n 5
    fsfreeze --unfreeze "$MNT"
    [ "$status" = 1 ]
    has "$output" 'does not answer'
    last=$(date -d "$(tail -n 1 log.csv | cut -d, -f1)" +%s.%3N)
    is_last() { output=$(value "$MNT/m.prom" dmon_last_sample_timestamp_seconds) && is ". - $last | fabs < 0.002"; }
    eventually is_last
}

@test "a killed writer is replaced" {
    start "$DMON" --prometheus m.prom -I 20ms
    # Only a second file shows that dmon has heard of the first.
    eventually rm m.prom
    eventually test -s m.prom
    writer=$(pgrep -P "$PID" -x dmon-export)
    kill -9 "$writer"
    eventually is_gone "$writer"
    rm m.prom
    eventually test -s m.prom
}

# serve OPTIONS: dmon, node_exporter and Prometheus, whose address is then in `server`.
serve() {
    mkdir textfile
    # Through a symlink, as docs/monitoring.md sets it up.
    ln -s "$WORK/m.prom" textfile/dmon.prom
    start "$DMON" --prometheus m.prom -I 100ms --all "$@"
    eventually test -s m.prom
    start prometheus-node-exporter --web.listen-address=127.0.0.1:0 --collector.disable-defaults \
        --collector.textfile --collector.textfile.directory=textfile 2>exporter.log
    eventually address_in exporter.log
    cat >prometheus.yml <<END
global: {scrape_interval: 1s}
rule_files: [$ROOT/contrib/prometheus/alerts.yml]
scrape_configs: [{job_name: node, static_configs: [{targets: ["$(address_in exporter.log)"]}]}]
END
    start prometheus --web.listen-address=127.0.0.1:0 --config.file=prometheus.yml \
        --storage.tsdb.path=data 2>server.log
    eventually address_in server.log
    server=$(address_in server.log)
    eventually query_gives "$server" up 1
}

@test "a known load comes back from Prometheus's query API" {
    quiet_disk
    serve "$NAME"
    read_blocks 256
    eventually query_gives "$server" "dmon_device_read_bytes_total{device=\"$NAME\"}" $((256 * 65536))
    query_gives "$server" "dmon_device_reads_total{device=\"$NAME\"}" 256
    query_gives "$server" node_textfile_scrape_error 0
}

@test "each query of the dashboard finds series in Prometheus" {
    disk 128
    serve --waits "$NAME"
    load_as reader read "$MNT/data" 4 1
    load_as writer write "$MNT/data" 4 1
    finds_series() {
        output=$(curl -sf --noproxy '*' "http://$server/api/v1/query" --data-urlencode "query=$1")
        is '.data.result | length > 0'
    }
    # shellcheck disable=SC2016 # Grafana's variables
    jq -r '.panels[].targets[].expr' "$ROOT/contrib/prometheus/dashboard.json" | sed 's/$instance/.*/g; s/$__rate_interval/1m/g' >queries
    [ "$(wc -l <queries)" = 12 ]
    while read -r query; do
        [[ $query != dmon_finding_active* ]] || tune hang=1
        eventually finds_series "$query"
        tune hang=0
    done <queries
}

@test "the alerts fire when they should, on metrics that exist" {
    promtool check rules "$ROOT/contrib/prometheus/alerts.yml"
    promtool test rules "$BATS_TEST_DIRNAME/alerts-test.yml"
    grep -o 'dmon_[a-z0-9_]*' "$ROOT/contrib/prometheus/alerts.yml" | grep -vx -e dmon_probe_p50_seconds -e dmon_device_health >names
    # Those two are put together from parts, and other tests look for them in dmon's output.
    while read -r name; do grep -rq "\"${name#dmon_}\"" "$ROOT/src"; done <names
}
