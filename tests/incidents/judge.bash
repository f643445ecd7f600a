# Assertions on the answer of `dmon why --json`, which is in $output.

TROUBLE='["stall", "writeback", "thrashing", "amplification", "flush_bound", "slow_member", "tail", "slowdown", "errors",
    "full", "blocked", "discards", "swapping", "degraded", "rebuilding", "throttled"]'

# cause KIND [DEVICE]: it is the first, and the only one.
cause() {
    is ".causes | map(.kind) == [\"$1\"]"
    [ $# -lt 2 ] || is ".causes[0].device == \"$2\""
}

# first KIND DEVICE: it is the first, before a limit that it does not explain.
first() { is ".causes | .[0].kind == \"$1\" and .[0].device == \"$2\" and (.[1:] | map(.kind) | . - $TROUBLE == .)"; }

# names KEY PATTERN: of the first cause.
names() { has "$(jq -r "[.causes[0].$1] | flatten[] // empty" <<<"${output-}")" "$2"; }
says() { has "$(jq -r .verdict <<<"$output")" "$1"; }
no_trouble() { is ".causes | length > 0 and (map(.kind) | . - $TROUBLE == .)"; }
holds() { is "$1"; }
no_culprit() { is '.causes | all(.culprits == [] and .kind != "contention")'; }

# gains PROGRAM KEY MEASURED LEAST: the prediction is at most a quarter above the measured gain, and at
# least that share of it.
gains() { is ".accounts[] | select(.program == \"$1\").what_if.$2 | . <= 1.25 * $3 and . >= $4 * $3"; }
