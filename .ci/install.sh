#!/bin/sh
# install.sh "DEBIAN PACKAGES" "NPM FOLDERS": installs those that are missing or out of date.
set -eu

missing=
for package in $1; do
    case $package in
    # Node may well come from elsewhere, and Debian's packages would then conflict with it.
    nodejs) command -v node >/dev/null && continue ;;
    npm) command -v npm >/dev/null && continue ;;
    esac
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done

if [ -n "$missing" ]; then
    if ! command -v apt-get >/dev/null; then
        echo "error: there is no apt-get; install what Debian calls:$missing" >&2
        exit 1
    fi
    sudo=
    [ "$(id -u)" = 0 ] || sudo=sudo
    $sudo apt-get update -qq
    # shellcheck disable=SC2086 # One word for each package.
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
fi

for folder in $2; do
    if [ -z "$(find "$folder/node_modules/.package-lock.json" -newer "$folder/package-lock.json" \
        2>/dev/null)" ]; then
        npm ci --prefix "$folder" --no-audit --no-fund
    fi
done
