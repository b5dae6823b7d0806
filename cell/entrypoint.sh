#!/bin/sh
# Starts Chromium with the given flags, and joins its loopback ports to the node's Unix sockets:
#   /run/cell/cdp.sock    -> 127.0.0.1:9222
#   127.0.0.1:(3128 + n)  -> /run/cell/egress-n.sock, for each n below CELL_EGRESS_LANES
set -eu
ulimit -c 0

lane=0
while [ "$lane" -lt "${CELL_EGRESS_LANES:-0}" ]; do
  socat -b 65536 "TCP-LISTEN:$((3128 + lane)),bind=127.0.0.1,fork,nodelay,backlog=128" \
    "UNIX-CONNECT:/run/cell/egress-$lane.sock" 2>/dev/null &
  lane=$((lane + 1))
done

if [ "$lane" -gt 0 ]; then
  # The retry holds the node's first connection until Chromium listens.
  socat -b 262144 "UNIX-LISTEN:${CELL_CDP_SOCKET:-/run/cell/cdp.sock},fork,mode=666,unlink-close=0" \
    TCP:127.0.0.1:9222,nodelay,retry=3000,interval=0.01 2>/dev/null &
fi

exec "${CELL_BROWSER:-/usr/lib/chromium/chromium-headless-shell}" "$@"
