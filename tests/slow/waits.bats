#!/usr/bin/env bats
# The account beside a program's own clock, and pasted output beside dmon's own figures.
# shellcheck disable=SC2016 # jq has variables too
load ../rig/rig
load ../rig/loads

phases_agree_on() {
    disk 320 "$1"
    tune overhead_us=3000
    "$DMON" run --waits --json --output account.json -- "$BUILD/rig/phases" "$MNT/data" "$MNT/new" 200 >own.json
    is -s '.[0] as $own | .[1].real_s as $real | .[1].accounts[] | select(.program == "phases").seconds as $seen |
        ($seen | add | near($real; 0.03)) and ($own | to_entries | all((.value - $seen[.key] | fabs) < 0.05 * $real))' <(cat own.json account.json)
}

@test "each class is within 5 points, and they add up to the wall time, on ext4" { phases_agree_on ext4; }
@test "each class is within 5 points, and they add up to the wall time, on XFS" { phases_agree_on xfs; }
@test "each class is within 5 points, and they add up to the wall time, on btrfs" { phases_agree_on btrfs; }

@test "the installed iostat and sar, read back, give what dmon saw of the same load" {
    disk
    tune overhead_us=4000
    load_as reader read "$MNT/data" 16 2
    iostat -dxy 1 4 "$NAME" >text &
    iostat -dxyt -o JSON 1 4 "$NAME" >json &
    /usr/lib/sysstat/sadc -S DISK 1 5 sa &
    own=$("$DMON" --csv -n 4 "$NAME" | "$DMON" report - --json | jq -c '.devices[0] | [.reads / .seconds, .read_ms]')
    wait $!
    sar -d -p -f sa >table
    sadf -d sa -- -d -p >fields
    for form in text json table fields; do
        is -s "map(select(.device == \"$NAME\" and .state == \"ok\")) | length >= 3 and
            (map(.ops_s) | add / length | near(${own}[0]; 0.05)) and (map(.op_ms) | add / length | near(${own}[1]; 0.05)) and
            (map(.read_kib_s / .ops_s) | add / length | near(16; 0.01))" <("$DMON" replay "$form" --json)
    done
}
