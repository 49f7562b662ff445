#!/bin/sh
# Includes point one way: server, then protocol, then core. Clients use the wire alone.
set -eu
status=0

# forbid FOLDER PATTERN
forbid() {
    if grep -rnE --include='*.[ch]' --include='*.cpp' --exclude-dir=node_modules \
        "^#include [\"<]($2)" "$1"; then
        echo "error: $1 may not include that" >&2
        status=1
    fi
}

forbid core 'protocol/|server/|clients/|tests/|uv\.h|unistd\.h'
forbid core/base 'core/(storage|query|sync|system)/'
forbid core/storage 'core/(query|sync|system)/'
forbid core/query 'core/(sync|system)/'
forbid protocol 'server/|clients/|tests/|uv\.h|unistd\.h|time\.h'
forbid server 'clients/|tests/'
forbid clients 'core/([^b]|base/[^e])|protocol/|server/|tests/'
exit $status
