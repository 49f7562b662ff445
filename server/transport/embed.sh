#!/bin/sh
# Usage: embed.sh URL=FILE...
# Prints C source that holds these files, as web_files.h declares them.
set -eu

echo '#include "server/transport/web_files.h"'
number=0
for pair in "$@"; do
    number=$((number + 1))
    printf '__asm__(".pushsection .rodata\\nweb_%s:\\n.incbin \\"%s\\"\\nweb_%s_end:\\n.byte 0\\n.popsection");\n' \
        "$number" "${pair#*=}" "$number"
    printf '__attribute__((visibility("hidden"))) extern const char web_%s[], web_%s_end[];\n' \
        "$number" "$number"
done

echo 'const WebFile WEB_FILES[] = {'
number=0
for pair in "$@"; do
    number=$((number + 1))
    case $pair in
    *.html) type='text/html; charset=utf-8' ;;
    *.js | *.mjs) type='text/javascript; charset=utf-8' ;;
    *.css) type='text/css; charset=utf-8' ;;
    *.svg) type='image/svg+xml' ;;
    *.png) type='image/png' ;;
    *.wasm) type='application/wasm' ;;
    *) type='text/plain; charset=utf-8' ;;
    esac
    printf '    {"%s", "%s", web_%s, web_%s_end},\n' "${pair%%=*}" "$type" "$number" "$number"
done
echo '    {0}};'
