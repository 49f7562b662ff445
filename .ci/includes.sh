#!/bin/sh
# Includes point one way. A folder of the daemon includes only itself and those before it in this
# list, so none is in a cycle. Clients use the wire alone.
set -eu
layers='
    core/include core/base core/storage core/query core/index core/sync core/snapshot core/system
    protocol/json protocol/codec protocol/access protocol/world protocol/stream protocol/store
    protocol/past protocol/replication protocol/match protocol/cluster protocol/session
    protocol/methods protocol/hub
    server/base server/net server/transport server/store server/lua server/jwt server/nats server/daemon'
status=0

# forbid FOLDER PATTERN REASON
forbid() {
    if grep -rnE --include='*.[ch]' --include='*.cpp' --exclude-dir=node_modules "$2" "$1"; then
        echo "error: $1 $3" >&2
        status=1
    fi
}

later=$(printf '%s' "$layers" | xargs printf '%s/|')
for layer in $layers; do
    later=${later#*|}
    forbid "$layer" "^#include \"($later\.\./|clients/|tests/)" 'may include only the layers before it'
done

for path in core/*/ protocol/*/ server/*/; do
    if ! printf '%s' "$layers" | grep -qwF "${path%/}"; then
        echo "error: $path is in no layer of $0" >&2
        status=1
    fi
done

forbid core '^#include <(uv|unistd)\.h' 'does no I/O'
forbid protocol '^#include <(uv|unistd|time)\.h|pthread_create' 'owns no socket, clock or thread'
for folder in protocol server; do
    forbid $folder '\bworld->' "reaches a world through functions, and not by its fields"
done
forbid clients '^#include "(core/([^b]|base/[^e])|protocol/|server/|tests/)' \
    'may share only core/base/encoding.h with the daemon'
exit $status
