#!/usr/bin/env bats
# Each way of getting dmon onto a machine, from a clone of the last commit.
# shellcheck source=tests/rig/rig.bash
source "$BATS_TEST_DIRNAME/../rig/rig.bash"

setup_file() {
    export CLONE=$BATS_FILE_TMPDIR/clone
    git clone -q "file://$ROOT" "$CLONE"
}

# As a user would type it: without the variables of the make that runs these tests.
own_make() { env -u MAKEFLAGS -u MAKELEVEL -u BUILD make -s -j"$(nproc)" -C "$CLONE" "$@"; }

# Built by the first test that needs it, and not tried again if that fails.
the_deb() {
    local log=$BATS_FILE_TMPDIR/deb.log
    [ -e "$log" ] || own_make deb >"$log" 2>&1 || { tail -n 30 "$log" && return 1; }
    DEB=$(echo "$CLONE"/build/dmon-disk_*.deb)
}

# dpkg in an empty root, where the libraries that the package needs are missing.
scratch_dpkg() {
    mkdir -p root/var/lib/dpkg
    PATH=$PATH:/usr/sbin:/sbin dpkg --root="$WORK/root" --log=/dev/null --force-depends --force-not-root \
        --force-script-chrootless "$@"
}

# does_its_job PROGRAM: watch, probe, log and read the log, as an ordinary user.
does_its_job() {
    local dmon=("$1")
    mkdir -m 777 home
    [ "$(id -u)" != 0 ] || dmon=(setpriv --reuid=65534 --regid=65534 --clear-groups "$1")
    cd home || return
    has "$("${dmon[@]}" -b -I 50ms)" '^ L\(q\) +ops/s'
    # From the cache, since others may be using this disk.
    run "${AHEAD[@]}" "${dmon[@]}" probe seqread . --mode warm --size 1M --block 64k --time 100ms --log log.csv -I 50ms --csv
    [ "$status" = 0 ]
    has "$output" ',seqread,'
    output=$("${dmon[@]}" replay log.csv --json)
    is -s 'any(.device == "total" and (.note // "" | test("probe: ")))'
    terminal 80 24
    enter "${dmon[*]}"
    shows 'L\(q\) +ops/s'
    keys q
    hides 'L\(q\)'
    cd "$WORK" || return
}

@test "make install from a clone gives a working dmon, and uninstall takes only that away" {
    mkdir -p 'stage area/opt/x/bin'
    touch 'stage area/opt/x/bin/other'
    # Unoptimized, which is three times as quick; the package has the usual flags.
    (umask 077 && own_make install CFLAGS=-O0 PREFIX=/opt/x DESTDIR="$WORK/stage area")
    for file in share/man/man1/dmon.1 share/man/man1/dmon-probe.1 share/man/man1/dmon-why.1 share/man/man5/dmon-log.5 \
        share/man/man7/dmon-storage.7 share/doc/dmon/README.md share/doc/dmon/docs/monitoring.md \
        share/dmon/alerts.yml share/dmon/dashboard.json lib/systemd/system/dmon-probe@.timer; do
        [ "$(stat -c %a "stage area/opt/x/$file")" = 644 ]
    done
    file_has 'stage area/opt/x/lib/systemd/system/dmon.service' '^ExecStart=/opt/x/bin/dmon '
    own_make uninstall PREFIX=/opt/x DESTDIR="$WORK/stage area"
    [ "$(find 'stage area' ! -type d -o -name '*dmon*')" = 'stage area/opt/x/bin/other' ]

    own_make install PREFIX="$WORK/usr"
    [ -z "$(git -C "$CLONE" status --porcelain)" ]
    own_make clean
    does_its_job "$WORK/usr/bin/dmon"
}

@test "make dist packs the commit, the same each time and from the archive itself" {
    own_make dist
    archive=$(echo "$CLONE"/build/dmon-*.tar.gz)
    diff <(tar -tf "$archive" | cut -d/ -f2- | sort) <(git -C "$CLONE" ls-files | sort)
    cp "$archive" first.tar.gz
    touch "$CLONE/LICENSE"
    own_make dist
    cmp first.tar.gz "$archive"
    tar -xf first.tar.gz
    own_make -C "$WORK"/dmon-*/ dist
    cmp first.tar.gz dmon-*/build/dmon-*.tar.gz
}

@test "the package builds from the archive, hardened, and lintian finds no error" {
    the_deb
    lintian --fail-on error "$DEB"
    dpkg-deb --extract "$DEB" root
    elf=$(readelf -W --file-header --program-headers --dynamic --dyn-syms root/usr/bin/dmon)
    for sign in 'Type: +DYN' GNU_RELRO BIND_NOW __stack_chk_fail 'printf_chk' 'libbpf\.so'; do has "$elf" "$sign"; done
}

@test "the package installs a working dmon, starts no service, and goes without a trace" {
    the_deb
    scratch_dpkg --install "$DEB"
    does_its_job "$WORK/root/usr/bin/dmon"
    [ -e root/usr/share/man/man1/dmon.1.gz ]
    file_has "$(find root -name dmon.service -type f)" '^ExecStart=/usr/bin/dmon '
    lacks "$(find root -path '*.wants/*' -type l)" .
    lacks "$(cat root/var/lib/dpkg/info/dmon-disk.postinst)" '(invoke|systemctl).* (re)?start|_dh_action=(re)?start'
    scratch_dpkg --purge dmon-disk
    lacks "$(find root -name '*dmon*')" .
}

@test "the package will not go beside the other dmon" {
    the_deb
    mkdir -p other/DEBIAN
    chmod 755 other/DEBIAN
    printf '%s\n' 'Package: dmon' 'Version: 0.5' 'Architecture: all' 'Maintainer: none' \
        'Description: daemon supervisor' >other/DEBIAN/control
    dpkg-deb --build other other.deb
    scratch_dpkg --install other.deb
    run scratch_dpkg --install "$DEB"
    [ "$status" = 1 ]
    has "$output" 'dmon-disk conflicts with dmon'
}

@test "it builds where liburing's loop takes the address of its variable, as from 2.10" {
    mkdir include
    cat >include/liburing.h <<'END'
#include_next <liburing.h>
int next_completion(struct io_uring *ring, struct io_uring_cqe **cqe);
#undef io_uring_for_each_cqe
#define io_uring_for_each_cqe(ring, head, cqe) while ((head) = 0, (void)(head), next_completion(ring, &(cqe)))
END
    source=$(cd "$ROOT" && grep -rl io_uring_for_each_cqe src)
    own_make BUILD="$WORK/build" CPPFLAGS="-isystem $WORK/include" CFLAGS=-Werror "$WORK/build/${source%.c}.o"
}
