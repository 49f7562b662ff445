#!/bin/bash
# Asks /healthz, without the weight of curl.
set -eu
exec 3<>"/dev/tcp/127.0.0.1/${WORLDD_LISTEN##*:}"
printf 'GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n' >&3
read -r _ status _ <&3
[ "$status" = 200 ]
