#!/usr/bin/env bats
# contrib/install-deps, among stand-ins for apt. `make test-fresh` tries it with the real one.
# shellcheck source=tests/rig/rig.bash
source "$BATS_TEST_DIRNAME/../rig/rig.bash"

stand_in() { printf '#!/bin/sh\n%s\n' "$2" >"bin/$1" && chmod +x "bin/$1"; }

# Packages whose names begin with "have" are installed, and apt offers all but "unknown".
# shellcheck disable=SC2016 # for the stand-ins to expand
setup() {
    rig_setup
    mkdir -p bin contrib/deps
    cp "$ROOT/contrib/install-deps" contrib/
    for tool in dirname sed tr grep env true; do ln -s "$(type -P "$tool")" bin/; done
    : >calls
    stand_in id 'echo 1000'
    stand_in sudo 'echo sudo >>calls; exec "$@"'
    stand_in dpkg-query 'case "$*" in *" have"*) echo installed; echo installed ;; *) exit 1 ;; esac'
    stand_in apt-cache '[ "$2" = unknown ] || echo "  Candidate: 1.0"'
    stand_in apt-get '[ "$1" = indextargets ] && echo lists || echo "apt-get $* offline=$SYSTEMD_OFFLINE" >>calls'
    stand_in systemctl 'echo "systemctl $*" >>calls'
}

install_deps() {
    printf '%s\n' '# a comment' "$@" >contrib/deps/task
    run env PATH="$WORK/bin" contrib/install-deps task
}

@test "it says what it lacks, and installs only that, through sudo" {
    install_deps have one 'unknown|two' 'three|have2' 'four?'
    [ "$status" = 0 ]
    has "$output" '^Installing with apt: one .*four$'
    file_has calls '^sudo$'
    file_has calls '^apt-get install .*recommends one two four offline=$'
}

@test "root needs no sudo" {
    stand_in id 'echo 0'
    install_deps one
    file_has calls '^apt-get install .* one '
    lacks "$(cat calls)" sudo
}

@test "with nothing to install it is silent and asks for no password" {
    install_deps have 'unknown?'
    [ "$status" = 0 ]
    [ -z "$output$(cat calls)" ]
}

@test "without root it stops for a needed package and goes on for an optional one" {
    for sudo in 'refusing' 'missing'; do
        if [ "$sudo" = refusing ]; then stand_in sudo 'exit 1'; else rm bin/sudo; fi
        install_deps one 'two?'
        [ "$status" = 1 ]
        has "$output" 'Have root install: one two$'
        install_deps 'two?'
        [ "$status" = 0 ]
        has "$output" 'Going on without: two$'
    done
}

@test "a needed package that apt lacks is an error" {
    install_deps one unknown
    [ "$status" = 1 ]
    has "$output" 'apt offers no unknown'
    lacks "$(cat calls)" 'apt-get install'
}

@test "a server is neither started nor left enabled" {
    install_deps one 'server!'
    file_has calls '^apt-get install .*recommends server offline=1$'
    file_has calls '^systemctl .*disable server.service$'
}

@test "on a system without apt it lists the packages and stops" {
    rm bin/apt-get
    install_deps one 'two?'
    [ "$status" = 1 ]
    [ "${lines[*]:1}" = '  one   two' ]
    [ ! -s calls ]
}

@test "with dnf or pacman it installs the build's packages by their names, and says that those are untried" {
    rm bin/apt-get
    cp "$ROOT"/contrib/deps/build* contrib/deps/
    for manager in pacman:'-S .* liburing ' dnf:'install -y .* liburing-devel '; do
        stand_in "${manager%:*}" "echo \"${manager%:*} \$*\" >>calls"
        run env PATH="$WORK/bin" contrib/install-deps build
        [ "$status" = 0 ]
        has "$output" untried
        file_has calls "^${manager/:/ }"
    done
    stand_in dnf 'exit 1'
    run env PATH="$WORK/bin" contrib/install-deps build
    [ "$status" = 1 ]
    has "$output" 'Have root install: gcc '
}
