#!/usr/bin/env bats
# The live screen, in tmux.
load ../rig/rig
load ../rig/screen

@test "gstat's columns, total, the cache line and the graphs fit 80x24" {
    private_disk 16M
    open "$DMON" -I 100ms "$NAME"
    shows '^ L\(q\)  ops/s    r/s   kBps   ms/r    w/s   kBps   ms/w  %busy Name'
    shows "^    0      0      0      0      -      0      0      -    0.0 $NAME"
    shows ' total$'
    shows '^ cache [0-9.]+[kMG] +dirty .* of .*refault .*I/O wait'
    shows "^┌ $NAME .*┌ latency"
    tmux -S "$WORK/tmux" resize-window -x 200 -y 40
    shows 'avgq .*ms/op .*ahead'
    keys Enter
    shows 'size +16 MB'
    shows 'scheduler '
    shows 'read-ahead +[0-9.]+ [kM]B'
    keys Escape
    hides 'scheduler '
    quit
}

@test "keys filter, sort and add columns at once, whatever the interval" {
    fake_disks 12
    WIDTH=120 open "$DMON" --sysroot root -I 1h
    keys f 'disk1.x' Enter
    shows 'filter disk1.x'
    hides 'disk9x'
    keys f '(' Enter
    shows 'not an extended regex'
    keys F
    shows 'disk9x'
    keys + && shows '^    4 .* disk4x'
    eventually sh -c "tmux -S $WORK/tmux capture-pane -p | sed -n 4p | grep disk4x"
    keys r
    eventually sh -c "tmux -S $WORK/tmux capture-pane -p | sed -n 4p | grep disk5x"
    keys a && hides 'disk5x'
    keys s && shows 'kB/r'
    keys o && shows 'ms/o '
    keys s d && shows 'ms/d'
    keys '<' && shows 'dT 1800.000s'
    keys '?' && shows 'L\(q\) +Requests in flight'
    keys Escape && hides 'Requests in flight'
    keys Tab && shows '\[2 Cache\]'
    quit
}

@test "it scrolls through a thousand devices, by keys and by mouse" {
    fake_disks 1000
    open "$DMON" --sysroot root -I 1h
    keys End && shows ' disk1000x'
    keys Up && shows 'disk1000x \(1000 of 1001\)'
    keys Home j j PageDown && shows 'disk1[0-9]x \(1[0-9] of 1001\)'
    keys Home && shows 'disk1x \(1 of'
    keys -l "$(mouse 0 10 7)$(mouse 3 10 7)" && shows 'disk4x \(4 of'
    keys -l "$(mouse 65 10 7)" && shows 'disk7x \(7 of'
    keys -l "$(mouse 0 17 1)$(mouse 3 17 1)" && shows '\[2 Cache\]'
    quit
}

# bats test_tags=long
@test "every view survives every size down to 1x1" {
    open "$DMON" -I 20ms --all
    for size in 1x1 2x2 80x1 1x24 10x3 20x5 39x9 200x60; do
        tmux -S "$WORK/tmux" resize-window -x "${size%x*}" -y "${size#*x}"
        for key in Enter Enter 2 3 Enter 4 E Escape 5 6 7 w '?' 1 C z Escape f Enter; do
            keys "$key"
            sleep 0.01
        done
    done
    shows '\[1 Disks\]'
    quit
}

@test "the terminal is restored after q, Ctrl-C, SIGTERM, a crash and Ctrl-Z" {
    terminal 80 24
    enter 'ulimit -c 0; stty -g >before'
    for ending in q C-c TERM ABRT C-z; do
        enter "clear; $DMON; stty -g >after-$ending"
        shows '1 Disks'
        case $ending in
        TERM | ABRT) kill -"$ending" "$(dmon_pid)" ;;
        *) keys "$ending" ;;
        esac
        eventually cmp before "after-$ending"
        hides '1 Disks'
        [ "$(tmux -S "$WORK/tmux" display -p '#{alternate_on} #{cursor_flag} #{mouse_any_flag}')" = "0 1 0" ]
    done
    enter fg
    shows '1 Disks'
    keys 2 && shows '\[2 Cache\]'
    keys q && hides '2 Cache'
}

@test "NO_COLOR, vt100 and the C locale are honoured" {
    open NO_COLOR=1 LC_ALL=C "$DMON" -I 50ms --view cache
    shows '^ memory .*\.\.\.'
    lacks "$(screen_in_colour)" $'\e\\[(3[0-7]|38;)'
    [ -z "$(screen | LC_ALL=C tr -d '\n -~')" ]
    keys q
    enter "clear; TERM=vt100 $DMON -I 50ms"
    shows 'L\(q\) .*%busy Name'
    keys q
    enter "clear; TERM=dumb $DMON"
    shows "cannot draw on a terminal of type 'dumb'"
}

@test "l and m write a log with a mark; Space and Left look back while it goes on" {
    open "$DMON" -I 50ms
    keys m && shows 'no log to mark'
    keys l my.csv Enter && shows 'log my.csv'
    keys m 'one; two' Enter
    eventually grep -q 'mark: one, two' my.csv
    keys Space && shows 'paused at'
    before=$(wc -l <my.csv)
    eventually sh -c "[ \$(wc -l <my.csv) -gt $((before + 6)) ]"
    keys -N 100 Left && shows 'history ends here'
    keys Space && hides 'paused at'
    keys l && hides 'log my.csv'
    quit
    "$DMON" replay my.csv --csv | cmp - my.csv
}

@test "P and Enter load the chosen disk, and it is all in the log" {
    private_disk 64M
    filesystem ext4
    open "$DMON" -I 200ms --log log.csv "$NAME"
    keys End P && shows "Target: $MNT"
    keys Home Enter && shows '^   512 +[0-9]+'
    shows "^ +[0-9]+ +[1-9][0-9]+ .* $NAME"
    keys Escape && shows 'cancelled'
    quit
    file_has log.csv "probe: seqread started on $MNT"
    file_has log.csv 'probe: seqread failed .*cancelled'
}

@test "with the disk hung under a probe the row is stalled, the log goes on, and q returns" {
    known_disk 64
    open "$DMON" -I 200ms --log log.csv "$NAME"
    keys P && shows "Target: $DEVICE"
    shows 'opened read-only'
    keys Home Down Enter && shows 'latency: read-4k'
    tune hang=1
    shows "$NAME +stalled"
    shows "! $NAME stalled for"
    eventually grep -q ',stalled,' log.csv
    quit
}

@test "a full log disk is said on the screen" {
    mount_new -t tmpfs -o size=4k none
    open "$DMON" -I 20ms --log "$MNT/log.csv"
    shows 'cannot write .*No space'
}

@test "a terminal that takes nothing does not stop the log, and a lost one ends dmon" {
    # The hang-up's SIGCONT can leave LeakSanitizer spinning for ever at exit.
    open ASAN_OPTIONS="${ASAN_OPTIONS-}:detect_leaks=0" "$DMON" -I 10ms --log log.csv --view cache
    pid=$(dmon_pid)
    keys C-s
    before=$(wc -l <log.csv)
    eventually sh -c "[ \$(wc -l <log.csv) -gt $((before + 100)) ]"
    tmux -S "$WORK/tmux" kill-server
    eventually is_gone "$pid"
    "$DMON" replay log.csv --csv | cmp - log.csv
}

@test "the Processes view leads from a disk to its process and on to the file" {
    known_disk 128
    filesystem ext4
    cold_file "$MNT/data" 64
    tune overhead_us=20000
    start dd if="$MNT/data" of=/dev/null bs=16k iflag=direct status=none </dev/null &>/dev/null
    open "$DMON" -I 200ms "$NAME"
    keys Enter && shows "process +$PID dd if="
    keys 3 f '^dd$' Enter && shows "$PID root +dd +[0-9]+ .*$NAME.* a read"
    keys Enter && shows '^ r +[0-9.]+[kM] +64M +[0-9.]+ +0.0 .*/data'
    keys 2 && shows 'programs .*active .*inactive .*dirty'
    shows 'writers are held from'
    shows 'dirtied.*written'
    shows "64M dd\\[$PID\\] .*/data"
    hides ' /(usr|lib)/'
    quit
}

@test "the Cache view shows a writer being held" {
    known_disk 256
    filesystem ext4
    limit_dirty_data
    tune kib_s=2048
    start dd if=/dev/zero of="$MNT/file" bs=64k count=3000 status=none
    open "$DMON" -I 200ms --view cache
    shows 'dirty .* dd held, .* to write'
    quit
}

# bats test_tags=long
@test "every probe can be started from the screen" {
    private_disk 64M
    filesystem ext4
    open "$DMON" -I 1h "$NAME"
    keys P Home
    for name in seqread latency overhead layers seqwrite metadata readahead queue mixed commit sustain neighbour checkup latency-w queue-w; do
        keys Enter && shows "$name: .*; on "
        shows 'Esc cancels'
        keys Escape && shows 'Esc goes back'
        keys Escape && shows 'Enter starts'
        keys Down
    done
    quit
}

@test "as nobody the views say what is unknown, and t says what is missing" {
    as_nobody
    open "${NOBODY[*]}" -I 200ms --view procs
    shows 'As root, dmon would also see'
    keys 3 && shows 'run as root to see'
    keys 2 && shows 'root sees them all'
    keys w && shows 'which only root can trace'
    hides 't trace|x test'
    keys x && shows 'needs root'
    keys t && shows 'cannot trace: it needs root'
    quit
}

@test "t adds the traced columns, and the details draw the requests" {
    private_disk 16M
    open "$DMON" -I 200ms "$NAME"
    keys t && shows ' r/s .* w/s .* p99  %busy'
    dd if="$DEVICE" of=/dev/null bs=4k iflag=direct status=none
    keys Enter && shows 'Histogram .*Heat map'
    shows '< *[0-9.]+ [um]s +[0-9]+ '
    keys t && hides 'Histogram'
    lacks "$(cat "/proc/$(dmon_pid)"/fdinfo/*)" '^prog_id'
    quit
}

@test "a scan that is stuck is shown as stale, and q still returns" {
    open "$DMON" -I 100ms
    eventually pgrep -P "$(dmon_pid)" -x dmon-scan
    STARTED+=("$(pgrep -P "$(dmon_pid)" -x dmon-scan)")
    kill -STOP "${STARTED[-1]}"
    keys 1 && shows 'processes .* stale'
    keys 3 && shows 'stale: the scan has been stuck'
    quit
}

@test "a narrow screen marks what it cuts, and keeps the rates beside added columns" {
    mkdir -p root/proc
    echo '8 0 a-device-with-a-name-too-long-to-show1 1 0 8 1 0 0 0 0 0 1 1' >root/proc/diskstats
    echo '8 1 sda 1 0 8 1 0 0 0 0 0 1 1' >>root/proc/diskstats
    open "$DMON" --sysroot root -I 100ms --view cache --columns dirty_kib
    keys 1 && shows ' a-device-[-a-z]*>$'
    keys f sda Enter s && shows ' r/s +kB/r .* w/s +kB/w '
    keys d o && shows 'Name *>$'
    quit
}

@test "a process has one row when tracing is switched on, and G and H change the rows" {
    known_disk 64
    tune overhead_us=2000
    start dd if="$DEVICE" of=/dev/null bs=4k iflag=direct status=none
    terminal 120 24
    enter "$DMON -I 200ms --view procs --log log.csv $NAME"
    shows "^ +$PID root +dd .* [1-9][0-9]{2,3} "
    keys t && shows 'wrback'
    await_logged 3
    [ "$(screen | grep -c "^ *$PID ")" = 1 ]
    shows "^ dd if=$DEVICE .* from "
    keys G && shows '^ +1 root +dd '
    keys H && shows "^ +$PID +$PID root +dd "
}

@test "stepping back shows the processes of that moment" {
    cp "$(command -v dd)" early
    start ./early if=/dev/zero of=/dev/null bs=1 status=none
    open "$DMON" -I 200ms --view procs -a -f early
    shows "$PID +[a-z]+ +early +[1-9]"
    kill "$PID"
    hides "$PID +[a-z]+ +early"
    keys Space && shows 'paused at'
    eventually sh -c "tmux -S '$WORK/tmux' send-keys Left && sleep 0.05 && tmux -S '$WORK/tmux' capture-pane -p | grep '$PID .* early'"
    quit
}

@test "m marks a recording" {
    open "$DMON" -I 50ms --record rec
    shows ' rec$'
    keys m 'one; two' Enter && shows Marked
    quit
    has "$("$DMON" report rec)" 'mark: one; two'
}

@test "the screen has health and its reasons, block caches, and cgroups that lead to their processes" {
    cp -RP "$FIXTURES/sysroot-devices" root
    cp -RP "$FIXTURES/sysroot-cgroups/sys" root/
    open "$DMON" --sysroot root -I 200ms
    shows 'md0 +degraded'
    keys 2 && shows ' 120k +bcache0'
    keys 6 && shows '^ {3}db.service'
    keys Down Down && shows 'cache 1M in a limit of 64M +/shop.slice/db.service'
    shows 'limit: 20 reads/s on vdf, set on shop.slice'
    keys Enter && shows 'Active in /shop.slice/db.service'
    keys Escape && shows '\[6 Cgroups\]'
    keys Up c && shows '^ {2}shop.slice \+'
    hides db.service
    keys c && shows '^ {3}db.service'
    keys 1 f md0 Enter Enter && shows 'health +degraded rebuilding.* lacks 1 of its 2'
    quit
}
