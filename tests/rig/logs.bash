# Logs made to order, for the tests of replay, report and the findings. Load it after the rig.
# shellcheck disable=SC2034 # the variables are for the tests

LOG=$FIXTURES/log-format-1.csv

# make_log SAMPLES 'DEVICE[@FROM-TO] KEY=VALUE ...' ...: prints a log. A "~" in a value is a space, and
# later settings win. Sample N ends at N times STEP seconds (1) after BEGIN (2026-01-02 03:00 UTC).
# Its columns are those of the first format, and then MORE_COLUMNS, such as ",health".
make_log() {
    local header
    header=$(head -n 1 "$LOG")${MORE_COLUMNS-}
    echo "$header"
    TZ=UTC awk -v header="$header" -v begin="${BEGIN:-1767322800}" -v step="${STEP:-1}" '
    function cells_of(device, n,    cell, i, w, words, at, line) {
        cell["device"] = device; cell["state"] = "ok"; cell["type"] = device == "total" ? device : "disk"
        for (i = 2; i < ARGC; i++)
            if (names[i] == device && n >= from[i] && n <= to[i])
                for (w = split(ARGV[i], words, " "); w > 1; w--) {
                    at = index(words[w], "=")
                    cell[substr(words[w], 1, at - 1)] = substr(words[w], at + 1)
                }
        for (i = 3; i <= width; i++) line = line "," cell[columns[i]]
        gsub(/~/, " ", line)
        return line
    }
    BEGIN {
        width = split(header, columns, ",")
        for (i = 2; i < ARGC; i++) {
            split(ARGV[i], words, " "); split(words[1], target, "@"); split(target[2], range, "-")
            names[i] = target[1]; from[i] = range[1] + 0; to[i] = (range[2] == "" ? ARGV[1] : range[2]) + 0
            changes[from[i]]; changes[to[i] + 1]
            if (names[i] != "total" && !seen[names[i]]++) devices[++count] = names[i]
        }
        devices[++count] = "total"
        for (n = 1; n <= ARGV[1] + 0; n++) {
            ms = int(n * step * 1000 + 0.5)
            start = strftime("%Y-%m-%dT%H:%M:%S", begin + int(ms / 1000)) sprintf(".%03d+00:00,%.6f", ms % 1000, step)
            for (d = 1; d <= count; d++) {
                if (n == 1 || n in changes) rest[d] = cells_of(devices[d], n)
                print start rest[d]
            }
        }
    }' "$@"
}

# make_segment DIR BEGIN SAMPLES 'DEVICE ...' ...: one segment of a recording, whose disks are as make_log
# makes them. In each sample, PROGRAM (tar), with pid 7, reads 100 KiB/s from sda.
make_segment() {
    local log stamp
    log=$(BEGIN=$2 make_log "${@:3}")
    stamp=$(date -u -d "@$(($2 + ${STEP:-1}))" +%Y%m%dT%H%M%S.000Z)
    mkdir -p "$1"
    gzip <<<"$log" >"$1/disks-$stamp.csv.gz"
    awk -F, -v program="${PROGRAM:-tar}" 'NR == 1 { print "time,interval_s,pid,command,device,read_kib_s,write_kib_s" }
        $3 == "total" { print $1 "," $2 ",7," program ",sda,100,0" }' <<<"$log" | gzip >"$1/procs-$stamp.csv.gz"
    for table in events files latencies; do gzip <<<time,interval_s,device >"$1/$table-$stamp.csv.gz"; done
}

# refused PATTERN ARGUMENTS: dmon exits with 1, and says why in one line.
refused() {
    local message status=0
    message=$("$DMON" "${@:2}" 2>&1 >/dev/null) || status=$?
    has "$status $message" "^1 dmon: .*$1" && [[ $message != *$'\n'* ]]
}
