# Debian's other releases and architectures, from this machine's mirror or from DEBIAN_MIRROR.

this_suite() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

debian_mirror() {
    local mirror=${DEBIAN_MIRROR-}
    # shellcheck disable=SC2016 # apt's own variables
    [ -n "$mirror" ] || mirror=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
        awk -v suite="$(this_suite)" '$1 == suite && !seen++ { print $2 }')
    # Cloud images name a file that lists the mirrors.
    [[ $mirror != mirror+file:* ]] || mirror=$(awk '/^[a-z]/ { print $1; exit }' "${mirror#mirror+file:}")
    [ -n "$mirror" ] || { echo "apt has no source for $(this_suite)" >&2 && return 1; }
    echo "$mirror"
}

# own_apt DIRECTORY SUITE ARCHITECTURE: sets APT to the options of an apt that keeps its lists and its
# downloads there, has nothing installed, and needs no root.
own_apt() {
    local mirror
    mirror=$(debian_mirror)
    mkdir -p "$1"/{lists/partial,archives/partial}
    echo "deb $mirror $2 main" >"$1/sources.list"
    : >"$1/status"
    APT=(-o "Dir::Etc::sourcelist=$1/sources.list" -o Dir::Etc::sourceparts=- -o "Dir::State::lists=$1/lists"
        -o "Dir::State::status=$1/status" -o "Dir::Cache=$1" -o "APT::Architecture=$3" -o "APT::Architectures=$3"
        -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1 -o Acquire::Languages=none)
    apt-get "${APT[@]}" -qq --error-on=any update
}
