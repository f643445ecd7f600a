#!/usr/bin/env bats
# The first screen's table, graphs and panes, on logs whose every figure is known.
load ../rig/rig
load ../rig/logs
load ../rig/screen
export LC_ALL=C.UTF-8

IDLE='ops_s=0 reads_s=0 read_kib_s=0 writes_s=0 write_kib_s=0 busy_pct=0 queue=0'
READING='ops_s=100 reads_s=100 read_kib_s=2048 read_ms=5 op_ms=5 writes_s=0 write_kib_s=0 busy_pct=50 queue=1 avg_queue=0.5'

# The left pane whose title matches, without its right neighbour.
pane() { screen | sed -n "/^┌ $1/,/^└/{s/\([┐│┘]\)[┌│└].*/\1/;p}"; }
frames() { screen | sed 's/[^┌┐└┘]/ /g; s/ *$//'; }

@test "it opens on the busiest device and follows it, until one is chosen" {
    make_log 60 "sda $IDLE" "sdb $READING" "sdc $IDLE" "sdc@31-60 busy_pct=100 $READING" "sda@20-20 busy_pct=70 $READING" >log.csv
    TIME=03:00:10 still log.csv
    shows '^┌ sdb '
    keys -N 10 Right && shows '03:00:20'
    shows '^┌ sdb '
    keys -N 20 Right && shows '^┌ sdc '
    keys Home Right && shows '^┌ sda '
    keys Escape && shows '^┌ sdc '
}

@test "the panes fill every size, and stay where they are as figures, rows and findings change" {
    make_log 60 "sda $READING" "sdb label=a-very-long-label-indeed $READING" "sdb@21-60 $IDLE label=x" \
        'sda@31-40 state=stalled read_kib_s=999999999 queue=4000' "total $READING" >log.csv
    TIME=03:00:10 still log.csv -a
    local size before
    for size in 80x24 120x40 160x46 300x80; do
        tmux -S "$WORK/tmux" resize-window -x "${size%x*}" -y "${size#*x}"
        shows "^┌ processes .{$((${size%x*} - 13))}┐$"
        [ "$(screen | head -n -4 | grep -c '^ *$')" = 0 ]
        before=$(frames)
        keys -N 25 Right && shows '! sda stalled'
        [ "$(frames)" = "$before" ]
        keys g && enter teatime && shows 'is no time'
        [ "$(frames)" = "$before" ]
        keys g && enter 03:00:10 && shows '03:00:10  paused'
    done
    shows '^┌ ops/s .*┌ queue '
}

@test "a graph has a scale, a time axis with its events, the present values, and reads apart from writes" {
    make_log 100 "sda write_kib_s=1024 write_ms=0.5 p99_ms=50 $READING" 'sda@70-70 read_kib_s=900000' 'sda@50-55 state=stalled' \
        'total oldest_ms=0' 'total@90-90 note=mark:~x' >log.csv
    WIDTH=120 HEIGHT=40 TIME=03:01:40 still log.csv
    has "$(pane sda)" 'sda  read 2 MB/s  write 1 MB/s .* peak 879M/s'
    has "$(pane sda)" '^│   3M┤.*▲'
    has "$(pane sda)" '[^ ]{12}r  │$'
    has "$(pane sda)" '[^ ]{12} w │$'
    has "$(pane sda)" '^└─+-90s─+-60s─+!─+-30s─+m─+┘$'
    shows 'latency  read 5 ms  write 500 us  p99 50 ms'
    shows '│100ms┤' && shows '│100us┤'
    shows 'ops/s  read 100  write 0 .*queue  mean 0.5  now 1 '
}

@test "a small screen turns to the other graphs, or to none" {
    make_log 9 "sda $READING" >log.csv
    TIME=03:00:05 still log.csv
    keys V && shows '^┌ ops/s .*┌ queue '
    keys v && hides ┌
}

@test "z zooms out to an hour and a day, keeps one sample's spike, and shows nothing of the future" {
    STEP=10 make_log 9000 "sda $READING" 'sda@4500-4500 read_kib_s=7168' 'sda@8460-8460 read_kib_s=5120' \
        'sda@8900-8900 read_kib_s=6144' >log.csv
    WIDTH=120 TIME='2026-01-03 03:00' still log.csv
    keys z && shows "hour's peak 5M/s"
    has "$(pane sda)" '^└.*-45m.*-30m.*-15m'
    keys z && shows "day's peak 7M/s"
    has "$(pane sda)" '^└.*-12h'
    keys g && enter '2026-01-02 15:00' && shows "day's peak 2M/s"
    keys z && hides "'s peak"
}

@test "live, the hour holds a burst that has left the samples" {
    private_disk 16M
    WIDTH=120 open "$DMON" -I 5ms "$NAME"
    dd if="$DEVICE" of=/dev/null bs=1M iflag=direct status=none
    shows "$NAME .* peak "
    hides "^┌ $NAME [^┐]* peak "
    keys z && shows "^┌ $NAME [^┐]*hour's peak"
    keys Space && shows 'paused at'
    shows "^┌ $NAME [^┐]*hour's peak"
}

@test "the table has groups, a history and a cursor along the whole row, and its zeros are dim" {
    make_log 30 "sda $READING" "sda@1-25 $IDLE" "sdb $IDLE" >log.csv
    WIDTH=120 HEIGHT=40 TIME=03:00:30 still log.csv --theme plain
    shows '─ read ─.*─ write ─'
    shows ' sda .* _+▃{5}$'
    has "$(screen_in_colour | grep -m1 ' sda ')" $'^\e\\[(0;)?7m(\e\\[[0-9;]*m)* +1 +[^\e]* sda [^\e]*$'
    has "$(screen_in_colour | grep -m1 'sdb')" $'\e\\[(0;)?2m[^\e]* 0.0 '
}

@test "flushes come before merges under a flush finding, and gstat's columns before both" {
    make_log 60 "sda $IDLE" 'sda@21-60 ops_s=50 writes_s=50 write_kib_s=200 write_ms=19 op_ms=19 flushes_s=25 flush_ms=38 busy_pct=98 avg_queue=1 queue=1' \
        'sda@1-20 ops_s=50 writes_s=50 write_kib_s=200 write_ms=19 op_ms=19 flushes_s=25 flush_ms=38' >log.csv
    is '.findings[0].kind == "flush_bound"' <("$DMON" report log.csv --json)
    WIDTH=100 TIME=03:00:50 still log.csv
    shows 'ms/w +o/s +ms/o +%busy'
    hides 'mrg|ahead'
    tmux -S "$WORK/tmux" resize-window -x 80 -y 24
    shows '^ L\(q\)  ops/s    r/s   kBps   ms/r    w/s   kBps   ms/w .*%busy Name'
}

@test "a click on a heading sorts and reverses, u scales, and help explains the columns" {
    make_log 9 "sda $READING" "sdb read_kib_s=30720 $READING" >log.csv
    TIME=03:00:05 still log.csv
    keys -l "$(mouse 0 25 3)$(mouse 3 25 3)"
    eventually sh -c "tmux -S $WORK/tmux capture-pane -p | sed -n 4p | grep sdb"
    keys -l "$(mouse 0 25 3)$(mouse 3 25 3)"
    eventually sh -c "tmux -S $WORK/tmux capture-pane -p | sed -n 4p | grep sda"
    keys u && shows ' r/s +B/s '
    shows ' 100 +30M +5.0 '
    keys '?' && shows '^ ms/r +Mean time of a read'
    has "$(screen | sed -n 3p)" '^ L\(q\) '
    keys End
    has "$("$DMON" replay log.csv -b --human)" ' 30M .* sdb'
}

@test "Events leads to a finding's moment and device, and Esc back" {
    make_log 100 "sda busy_pct=100 $READING" "sdb $IDLE" "sdc $IDLE" 'sdb@20-30 state=stalled queue=1' 'sdc@25-40 state=stalled queue=9' >log.csv
    TIME=03:01:30 still log.csv
    keys 7 Down Enter && shows '03:00:30  paused'
    shows '^┌ sdb '
    shows '! sdb stalled.* \+1 more: 7'
    keys Escape && shows '\[7 Events\]'
}

@test "a filter that matches nothing gives no all-clear, and one that matches an idle disk says so" {
    make_log 30 "sda $READING busy_pct=100" "sdb $IDLE" >log.csv
    TIME=03:00:20 still log.csv
    keys f zzz Enter && shows '^ No device is selected'
    keys w && shows '^ No device is selected'
    hides 'not storage'
    keys w f sdb Enter && shows '^ On the selected devices: It is not storage'
}

@test "a title has both speeds at every width, and a row keeps its history beside a finding's columns" {
    WIDTH=100 open "$DMON" replay "$FIXTURES/recording-screenshots" --view events -I 1h
    shows contention
    hides 'read [0-9]+%'
    keys Enter Left && shows '! contention on loop3801. postgres .* until [0-9:]+$'
    shows ' kB/r .* lately'
    shows '▆{8}$'
    make_log 9 "loop0 read_kib_s=2109 write_kib_s=23654 $READING" >log.csv
    keys q && enter "$DMON replay log.csv -I 1h" && shows loop0
    local width
    for width in {76..90..2}; do
        tmux -S "$WORK/tmux" resize-window -x "$width" -y 24
        shows "^┌ processes .{$((width - 13))}┐$"
        shows '^┌ loop0 +r(ead)? 2.06.* w(rite)? 23.1'
    done
}

@test "without UTF-8 the graphs and frames are ASCII" {
    make_log 60 "sda $READING" >log.csv
    terminal 80 24
    enter "LC_ALL=C $DMON replay log.csv -I 1ms"
    shows 'end of the file'
    shows '^\|   2M\+ *"{20,}r  \|'
    [ -z "$(screen | LC_ALL=C tr -d '\n -~')" ]
}

@test "the heat map has slow at the top, and fills its pane" {
    known_disk 16
    tune overhead_us=500 slow_every=10 slow_us=40000
    start dd if="$DEVICE" of=/dev/null bs=512 iflag=direct status=none
    WIDTH=120 HEIGHT=40 open "$DMON" -I 100ms --trace "$NAME"
    keys Enter && shows 'Heat map'
    eventually sh -c "tmux -S $WORK/tmux capture-pane -p | grep -A1 'Heat map' | grep -E '││< *[0-9]{2,3}(\.[0-9])? ms'"
    keys Space && shows 'paused at'
    screen | sed -n '/Heat map/,/^└/s/.*││//p' >map
    (($(wc -l <map) >= 12))
    has "$(head -n 4 map)" '[░▒▓█]'
    has "$(tail -n 4 map)" '[░▒▓█]'
}
