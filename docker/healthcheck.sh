#!/bin/bash
# worldd-healthcheck [PID]: asks /healthz, without the weight of curl, at the address that this
# process was told to listen on. By default it is the container's first.
set -eu
process=/proc/${1:-1}
address=127.0.0.1:7373

while IFS= read -r -d '' variable; do
    [[ $variable != WORLDD_LISTEN=?* ]] || address=${variable#*=}
done <"$process/environ"

previous=
while IFS= read -r -d '' argument; do
    [[ $argument != --listen=* ]] || address=${argument#*=}
    [[ $previous != --listen ]] || address=$argument
    previous=$argument
done <"$process/cmdline"

host=${address%:*}
host=${host//[][]/}
case $host in
0.0.0.0) host=127.0.0.1 ;;
::) host=::1 ;;
esac

exec 3<>"/dev/tcp/$host/${address##*:}"
printf 'GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n' >&3
read -r _ status _ <&3
[ "$status" = 200 ]
