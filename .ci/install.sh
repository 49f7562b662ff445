#!/bin/sh
# install.sh "DEBIAN PACKAGES" "NPM FOLDERS" "SERVERS": installs those that are missing or out of
# date. "NEW|OLD" is the package NEW, or OLD where apt knows no NEW.
#
# SERVERS are Debian packages too, but are only unpacked, into build/servers. "NAME@FOLDER" goes into
# that folder of it. "NAME/SUITE" comes from another suite of Debian's; where it cannot be had, its
# tests say that they are skipped, except in CI, where that is an error.
set -eu

is_installed() {
    dpkg-query -W -f '${Status}' "$1" 2>/dev/null | grep -q 'ok installed'
}

choose() {
    if is_installed "${1%|*}" || apt-cache show "${1%|*}" 2>/dev/null | grep -q .; then
        echo "${1%|*}"
    else
        echo "${1#*|}"
    fi
}

# The file that says that a server is unpacked.
stamp() {
    echo "build/servers/$(echo "$1" | tr '/|' __)"
}

# unpack SERVER [APT'S OPTIONS]
unpack() {
    server=$1 folder=build/servers
    shift
    case $server in *@*) folder=$folder/${server#*@} ;; esac
    name=$(choose "${server%%[/@]*}")
    mkdir -p "$folder" && (cd "$scratch" && apt-get "$@" download -qq "$name") &&
        dpkg-deb -x "$scratch/$name"_*.deb "$folder" &&
        rm "$scratch"/*.deb && touch "$(stamp "$server")"
}

# With sources and lists of its own, so that the system's apt never hears of the suite.
unpack_from_suite() {
    # shellcheck disable=SC2016 # The variable is apt's.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
    [ -n "$mirror" ] || return
    suite=${1#*/}
    mkdir -p "$scratch/lists/partial" "$scratch/empty"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror ${suite%@*} main" \
        >"$scratch/sources.list"
    cat >"$scratch/apt.conf" <<EOT
Dir::State "$scratch";
Dir::State::status "/dev/null";
Dir::Cache "$scratch";
Dir::Etc::sourcelist "$scratch/sources.list";
Dir::Etc::sourceparts "$scratch/empty";
Dir::Etc::preferences "/dev/null";
Dir::Etc::preferencesparts "$scratch/empty";
Acquire::Languages "none";
#clear APT::Update;
EOT
    apt-get -c "$scratch/apt.conf" update -qq --error-on=any && unpack "$1" -c "$scratch/apt.conf"
}

missing=
for package in $1; do
    case $package in
    # Node may well come from elsewhere, and Debian's packages would then conflict with it.
    nodejs) command -v node >/dev/null && continue ;;
    npm) command -v npm >/dev/null && continue ;;
    *'|'*) is_installed "$(choose "$package")" && continue ;;
    esac
    is_installed "$package" || missing="$missing $package"
done

servers=
suite_servers=
for package in $3; do
    [ ! -e "$(stamp "$package")" ] || continue
    case $package in
    */*) suite_servers="$suite_servers $package" ;;
    *) is_installed "$package" || servers="$servers $package" ;;
    esac
done

sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
if [ -n "$missing$servers" ]; then
    if ! command -v apt-get >/dev/null; then
        echo "error: there is no apt-get; install what Debian calls:$missing$servers" >&2
        exit 1
    fi
    $sudo apt-get update -qq
fi

if [ -n "$missing" ]; then
    # Only now, since apt may have had no lists before.
    missing=$(for package in $missing; do choose "$package"; done)
    # shellcheck disable=SC2086 # One word for each package.
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Under root, apt downloads as a user of its own.
[ -n "$sudo" ] || chown _apt "$scratch" 2>/dev/null || true

for package in $servers; do
    unpack "$package"
done

for package in $suite_servers; do
    if ! unpack_from_suite "$package"; then
        echo "$package cannot be had from a Debian mirror that apt knows, so its tests cannot run" >&2
        [ -z "${CI:-}" ] || exit 1
    fi
done

for folder in $2; do
    if [ -z "$(find "$folder/node_modules/.package-lock.json" -newer "$folder/package-lock.json" \
        2>/dev/null)" ]; then
        npm ci --prefix "$folder" --no-audit --no-fund --loglevel error
    fi
done
