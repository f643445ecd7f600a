#!/usr/bin/env bats
# Only keys are commands: not pasted text, other alphabets, or the sequences of unknown keys.
load ../rig/rig

open_logging() {
    private_disk 16M
    terminal 100 24
    enter "$DMON $NAME -I 100ms --log log.csv; echo status \$?"
    shows total
}

paste_text() { tmux -S "$WORK/tmux" set-buffer "$1" \; paste-buffer -p; }

# Nothing has changed the view or started a probe, and the keys still work.
nothing_ran() {
    keys m && shows 'Mark \[here\]'
    shows '\[1 Disks\] .* dT 0\.1'
    keys Enter q && shows '^status 0'
    lacks "$(cat log.csv)" 'probe: '
}

@test "text in another alphabet is no command, and is whole in a mark" {
    open_logging
    keys m && enter 'déploiement 日本'
    keys -l 'даэтоÐñ'
    nothing_ran
    file_has log.csv 'mark: déploiement 日本'
}

@test "pasted text is no command, and a prompt takes it without its line ends" {
    open_logging
    paste_text $'P\nq\e[Aq\n'
    shows 'Pasted text is taken only at a prompt'
    keys m && paste_text $'two\nlines\n'
    shows 'Mark \[here\]: two lines'
    keys Enter
    nothing_ran
    file_has log.csv 'mark: two lines[;,]'
}

@test "a prompt edits as a shell does, by characters of any script, and recalls its answers" {
    open_logging
    keys m && keys -l $'one 日本 e\xcc\x81x three'
    keys M-b Left Left BSpace && shows 'Mark .*: one 日本 x three$'
    keys C-Left DC && shows ': one 本 x three$'
    keys C-e C-w C-a C-y && shows ': threeone 本 x$'
    keys M-d C-f Right C-k && keys -l é && keys Enter
    eventually grep -q 'mark: three 本é' log.csv
    keys f Up && shows 'Filter: *$'
    keys Escape && hides Filter:
    keys m Up && shows 'Mark .*: three 本é$'
    keys C-u && keys -l "$(printf '語%.0s' {1..70})end" && shows '語end$'
    keys Home && shows ': 語語'
    keys Escape && hides 'Mark '
    nothing_ran
}

@test "the sequence of an unknown key is no command" {
    open_logging
    keys -l $'\e[3;9P\e[>4q\eO9P\e]11;rgb:22/33/44\a'
    nothing_ran
}

@test "the shell does not inherit the marks around pasted text" {
    terminal 100 24
    enter "$DMON -n 1 -I 100ms; echo ended \$?; cat -v"
    shows '^ended 0'
    paste_text $'plain\n'
    shows '^plain'
    hides '200~'
}
