#!/bin/sh
# forge.sh "PACKAGES": installs each of these from conda-forge, such as "name" or "name=3.1", into
# build/forge/NAME. They are programs for tests that Debian lacks. Without micromamba those tests
# say that they are skipped, except in CI, where that is an error.
set -eu

for package in $1; do
    folder=build/forge/${package%%=*}
    [ "$(cat "$folder/installed" 2>/dev/null)" != "$package" ] || continue
    if ! command -v micromamba >/dev/null; then
        echo "there is no micromamba to install $package with, so its tests cannot run" >&2
        [ -z "${CI:-}" ] || exit 1
        continue
    fi
    rm -rf "$folder"
    micromamba create --yes --quiet --prefix "$PWD/$folder" --override-channels \
        --channel conda-forge "$package" >/dev/null
    echo "$package" >"$folder/installed"
done
