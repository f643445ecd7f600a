#!/usr/bin/env bats
# Columns, themes and dmonrc.
load ../rig/rig
load ../rig/logs
load ../rig/screen

rc() { mkdir -p config/dmon && cat >config/dmon/dmonrc; }

@test "C turns columns on and off, moves them, and goes back to the usual ones" {
    fake_disks 2
    open "$DMON" --sysroot root -I 1h
    keys C && shows '\[x\] Name +device +Kernel name'
    keys -N 8 Down && keys Space && shows '^  ops/s '
    keys Down Space && shows '%busy +avgq Name'
    keys Left && shows 'avgq +%busy Name'
    keys Escape && hides 'Kernel name'
    shows 'avgq +%busy Name'
    keys C F && shows '^ L\(q\) .*ms/w  %busy Name'
}

@test "T goes through the themes, and the plain one has no colour" {
    fake_disks 2
    open TERM=xterm-256color "$DMON" --sysroot root -I 1h
    has "$(screen_in_colour)" '48;5;237m'
    keys T && shows 'light theme'
    has "$(screen_in_colour)" '48;5;254m'
    keys T && shows 'plain theme'
    lacks "$(screen_in_colour)" $'\e\\[([34][0-7]m|[34]8;)'
    quit
    enter "clear; COLORFGBG='0;15' TERM=xterm-256color $DMON --sysroot root" && shows total
    has "$(screen_in_colour)" '48;5;254m'
}

@test "W saves the choices under the long options' names, and the next screen has them" {
    fake_disks 3
    WIDTH=120 open "$DMON" --sysroot root -I 1s
    keys u z T o f 'disk[12] ?' Enter + r '>' 3 G C Space Escape 2 W
    shows "Saved in $WORK/config/dmon/dmonrc"
    quit
    local name
    for name in view theme zoom group flushes human filter interval sort columns; do
        file_has config/dmon/dmonrc "^$name( = |$)"
        has "$("$DMON" --list-options)" "^--$name"$'\t'
    done
    cp config/dmon/dmonrc saved
    enter "clear; $DMON --sysroot root"
    shows '\[2 Cache\].* dT 2\.0.*filter disk\[12\] \?'
    keys 1 && shows ' B/s .* ms/o '
    hides disk3x
    keys 2 W && shows Saved
    cmp saved config/dmon/dmonrc
}

@test "dmonrc changes nothing that is printed or logged, and options win over it" {
    fake_disks 3
    make_log 3 'sda read_kib_s=4096' >log.csv
    "$DMON" replay log.csv -B >before
    printf 'view = cache\nhuman\nfilter = disk1\ninterval = 1h\n[disks]\ncolumns = device\n' | rc
    "$DMON" replay log.csv -B | cmp - before
    has "$("$DMON" --sysroot root -b -I 10ms)" '0.0 +disk3x'
    open "$DMON" --sysroot root --view disks --columns queue,device --log live.csv
    shows '\[1 Disks\].* dT 1\.0'
    shows '^ L\(q\) Name$'
    hides disk3x
    eventually grep -q disk3x live.csv
    keys q && shows '^status 0'
    enter "clear; $DMON --sysroot root --view disks disk3x" && shows '^ disk3x'
}

@test "a bad line is named and skipped, the rest is taken as editors save it, and W loses no comment" {
    fake_disks 2
    printf '\xef\xbb\xbf# mine\r\n--flushes\r\ntheme = pink\r\n\r\n  Sizes=off\r\nlog = x.csv\r\nfilter "disk1"\r\n[disks]\r\nsort = nope' | rc
    WIDTH=160 open "$DMON" --sysroot root -I 1h
    shows "Skipped in .*dmonrc: lines 3, 6, 9. Line 3: 'pink' is none of dark, light, plain"
    has "$(screen | tr -s '\n ' ' ')" "Line 6: 'log' is no option of the screen.*Line 9: cannot sort by 'nope'"
    shows 'filter disk1'
    shows ' ms/o '
    hides 'kB/r'
    [ ! -e x.csv ]
    keys W && shows Saved
    [ "$(grep -c '^# ' config/dmon/dmonrc)" = 4 ]
    file_has config/dmon/dmonrc '^# theme = pink$'
}

@test "a dmonrc that is no text, or cannot be written, is said and left alone" {
    fake_disks 1
    printf '\xff\xfeh\0u\0' | rc
    cp config/dmon/dmonrc before
    WIDTH=160 open "$DMON" --sysroot root -I 1h
    shows 'No saved choices: .*dmonrc is not text in UTF-8'
    keys W && shows 'Not saved: .*not text'
    cmp before config/dmon/dmonrc
    rm -r config/dmon && touch config/dmon
    keys W && shows 'Not saved: .*Not a directory'
}

@test "a home directory that hangs stops neither the screen nor q" {
    known_disk 16
    filesystem ext4
    mkdir "$MNT/dmon" && echo flushes >"$MNT/dmon/dmonrc"
    umount "$MNT" && mount -o noatime "$DEVICE" "$MNT"
    tune hang=1
    WIDTH=160 open XDG_CONFIG_HOME="$MNT" "$DMON" "$NAME"
    shows 'dmonrc did not answer in time'
    keys W && shows 'Not saved'
    quit
}
