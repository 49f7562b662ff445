#!/bin/sh
# Gives each file and folder of the Unity package a .meta file, if it has none. Unity cannot write
# into a package that came from git, and ignores whatever lacks one.
set -eu
cd "$(dirname "$0")/package"

find . -mindepth 1 ! -name '*.meta' | while read -r asset; do
    [ ! -e "$asset.meta" ] || continue
    {
        echo "fileFormatVersion: 2"
        echo "guid: $(echo "worldd $asset" | md5sum | cut -c 1-32)"
        [ ! -d "$asset" ] || echo "folderAsset: yes"
    } >"$asset.meta"
done
