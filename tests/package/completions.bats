#!/usr/bin/env bats
# The installed completions, in real shells at a terminal.
# shellcheck source=tests/rig/rig.bash
source "$BATS_TEST_DIRNAME/../rig/rig.bash"

# open_shell COMMAND: with dmon installed under $WORK/usr, and nothing of the user's own set-up.
open_shell() {
    make -s -C "$ROOT" BUILD="$BUILD" --assume-old="$BUILD/dmon" PREFIX="$WORK/usr" install >/dev/null
    # An option that no completion can know in advance.
    mv usr/bin/dmon usr/bin/real
    cat >usr/bin/dmon <<END
#!/bin/sh
[ "\$*" != 'files --list-options' ] || printf -- '--brand-new\t-\tfrom a later release\n'
exec "$WORK/usr/bin/real" "\$@"
END
    chmod +x usr/bin/dmon
    mkdir -p home/.local/share/fish/generated_completions # or fish would make them, from every man page
    touch yesterday.csv
    terminal 100 30
    enter "exec env -i HOME=$WORK/home TERM=screen LANG=C.UTF-8 PATH=$WORK/usr/bin:/usr/bin:/bin PS1='new> ' $1"
    # A shell drops what is typed while it sets the terminal up.
    shows '^(new|ready)>'
}

# completes TYPED RESULT
completes() {
    keys C-u
    keys -l -- "$1"
    keys Tab
    # The letter shows where the cursor is, so that fish's grey suggestion cannot pass for the result.
    keys -l Z
    shows "ready> $2 ?Z"
}

all_complete() {
    shows '^ready>'
    completes 'dmon repl' 'dmon replay'
    completes 'dmon --prom' 'dmon --prometheus=?'
    completes 'dmon --view ca' 'dmon --view cache'
    completes 'dmon --view=ca' 'dmon --view=cache'
    completes 'dmon --log yest' 'dmon --log yesterday.csv'
    completes 'dmon --columns device,busy_' 'dmon --columns device,busy_pct,?'
    completes 'dmon probe overh' 'dmon probe overhead'
    completes 'dmon probe latency --mode wa' 'dmon probe latency --mode warm'
    completes 'dmon probe latency ./yest' 'dmon probe latency ./yesterday.csv'
    completes 'dmon report yest' 'dmon report yesterday.csv'
    completes 'dmon files --bra' 'dmon files --brand-new'
    completes 'dmon run --sy' 'dmon run --sync'
    completes 'dmon run -- sha512su' 'dmon run -- sha512sum'
    completes 'dmon run -- cat yest' 'dmon run -- cat yesterday.csv'
}

@test "bash completes" {
    open_shell 'bash --norc'
    enter "source usr/share/bash-completion/completions/dmon; PS1='ready> '"
    all_complete
}

@test "zsh completes" {
    open_shell 'zsh -f'
    enter "fpath=($WORK/usr/share/zsh/site-functions \$fpath); autoload compinit; compinit -u -D; PS1='ready> '"
    all_complete
}

@test "fish completes" {
    open_shell "XDG_DATA_DIRS=$WORK/usr/share fish -C 'function fish_prompt; echo -n \"ready> \"; end'"
    all_complete
}
