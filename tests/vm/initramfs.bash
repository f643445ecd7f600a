# What the guests share: an initramfs with busybox, and the emulator.
# shellcheck disable=SC2034 # the variables are for the scripts that load it
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=$(cd "$1" && pwd)
# Where the kernel is, and the results go.
guest=$build/${GUEST:-vm}
work=$(mktemp -d "$guest/work.XXXXXX")
trap 'rm -rf --one-file-system "$work"' EXIT
cd "$work"

# begin_initramfs INIT: in root/.
begin_initramfs() {
    mkdir -p root/{bin,tools,proc,sys,dev,run,tmp,out}
    cp "$(command -v busybox)" root/bin/
    ln -s busybox root/bin/sh
    cp -r "$here/guest" root/
    cp "$here/guest/$1" root/init
}

# add_program PATH NAME
add_program() {
    cp "$1" "root/tools/$2"
    ldd "$1" | grep -o '/[^ ]*' | xargs cp -L --parents -t root
}

# boot NAME QEMU ARGUMENTS: leaves what the guest sends through its second serial port in NAME, beside
# the kernel, and its console in NAME.txt.
boot() {
    local out=$guest/$1
    (cd root && find . | cpio --quiet -o -H newc -R 0:0) >initramfs
    rm -rf "$out"
    timeout --foreground 900 qemu-system-x86_64 -accel tcg -nic none -nodefaults -display none -no-reboot -m 512 \
        -kernel "$guest/kernel/vmlinuz" -initrd initramfs \
        -append 'console=ttyS0 quiet panic=-1 mitigations=off no_timer_check cryptomgr.notests' \
        -serial "file:$out.txt" -serial file:out.tar.gz "${@:2}" </dev/null || true
    mkdir "$out"
    if ! tar -xzmf out.tar.gz -C "$out" || [ ! -e "$out/finished" ]; then
        cat "$out.txt" >&2
        echo "The guest did not finish." >&2
        exit 1
    fi
}
