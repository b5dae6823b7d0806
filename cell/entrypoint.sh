#!/bin/sh
# Starts Chromium with the given flags, and joins its loopback ports to the node's Unix sockets:
#   /run/cell/cdp.sock    -> 127.0.0.1:9222
#   /run/cell/driver.sock -> 127.0.0.1:6000, if CELL_DRIVER names ChromeDriver
#   127.0.0.1:(3128 + n)  -> /run/cell/egress-n.sock, for each n below CELL_EGRESS_LANES
set -eu
ulimit -c 0
sockets=${CELL_NEW_SOCKETS:-/run/cell}

lane=0
while [ "$lane" -lt "${CELL_EGRESS_LANES:-0}" ]; do
  socat -b 65536 "TCP-LISTEN:$((3128 + lane)),bind=127.0.0.1,fork,nodelay,backlog=128" \
    "UNIX-CONNECT:/run/cell/egress-$lane.sock" 2>/dev/null &
  lane=$((lane + 1))
done

if [ -n "${CELL_DRIVER:-}" ]; then
  # This runs for each connection, and starts ChromeDriver unless one holds the lock. ChromeDriver runs any program
  # that it is asked to, so it listens on X11's port, which Chromium never dials for a page or an extension.
  bridge='
    exec 9>/tmp/driver.lock;
    if flock -n 9; then
      ln -sfn /exchange/0/uploads/named /tmp/.uploads;
      "$CELL_DRIVER" --port=6000 --silent </dev/null >/dev/null &
    fi;
    exec socat -b 262144 - TCP:127.0.0.1:6000,nodelay,retry=1000,interval=0.01 9>&-'
  CELL_BRIDGE=$bridge socat "UNIX-LISTEN:$sockets/driver.sock,fork,umask=0,unlink-close=0" \
    'SYSTEM:eval $CELL_BRIDGE,nofork' 2>/dev/null &
fi

if [ "$lane" -gt 0 ]; then
  # The retry holds the node's first connection until Chromium listens.
  socat -b 262144 "UNIX-LISTEN:$sockets/cdp.sock,fork,mode=666,unlink-close=0" \
    TCP:127.0.0.1:9222,nodelay,retry=3000,interval=0.01 2>/dev/null &
fi

if [ -n "${CELL_PREFERENCES:-}" ]; then
  # The full browser. Chromium writes into an extension's folder, so a connection has them copied to where it may.
  socat "UNIX-LISTEN:$sockets/extensions.sock,umask=0,unlink-close=0" \
    'SYSTEM:cp -R /exchange/0/uploads/extensions /tmp && echo copied,nofork' 2>/dev/null &
  mkdir -p /tmp/profile/Default
  printf %s "$CELL_PREFERENCES" >/tmp/profile/Default/Preferences
fi

exec "${CELL_BROWSER:-/usr/lib/chromium/chromium-headless-shell}" "$@"
