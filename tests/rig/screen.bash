# For the tests of the screen. Load it after the rig.

open() {
    terminal "${WIDTH:-80}" "${HEIGHT:-24}"
    enter "$*; echo status \$?"
    shows 'dmon .*\[[1-8] '
}
dmon_pid() { pgrep -x dmon -P "$(tmux -S "$WORK/tmux" display -p '#{pane_pid}')"; }
quit() { keys q && shows '^status 0'; }

# mouse BUTTON X Y: a press, as the terminal type of tmux reports one.
mouse() {
    if infocmp -1 "$(tmux -S "$WORK/tmux" show -gv default-terminal)" | grep -q 'kmous=.E\[<'; then
        printf '\e[<%d;%d;%dM' "$@"
    else
        printf '\e[M%b' "$(printf '\\%03o' $(($1 + 32)) $(($2 + 32)) $(($3 + 32)))"
    fi
}

# A machine of its own under --sysroot, with so many disks.
fake_disks() {
    mkdir -p root/proc
    seq "$1" | awk '{ print 8, $1, "disk" $1 "x", 1, 0, 8, 1, 0, 0, 0, 0, $1 % 5, 1, 1 }' >root/proc/diskstats
}

# still LOG [OPTIONS]: its replay, paused at TIME.
still() {
    open "$DMON" replay "$@" -I 1h
    keys g && enter "$TIME"
    shows "$TIME.* paused"
}
