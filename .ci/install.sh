#!/bin/sh
# install.sh "DEBIAN PACKAGES" "NPM FOLDERS" "SERVERS": installs those that are missing or out of
# date. SERVERS are Debian packages too, but are only unpacked, into build/servers. "NEW|OLD" is the
# package NEW, or OLD where apt knows no NEW.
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
for package in $3; do
    is_installed "$package" || [ -e "build/servers/$package" ] || servers="$servers $package"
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

for package in $servers; do
    mkdir -p build/servers
    (cd build/servers && apt-get download -qq "$package" && dpkg-deb -x "$package"_*.deb . &&
        rm "$package"_*.deb && touch "$package")
done

for folder in $2; do
    if [ -z "$(find "$folder/node_modules/.package-lock.json" -newer "$folder/package-lock.json" \
        2>/dev/null)" ]; then
        npm ci --prefix "$folder" --no-audit --no-fund --loglevel error
    fi
done
