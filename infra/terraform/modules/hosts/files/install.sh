#!/bin/bash
# cellwright-install ROLE URL SHA256: installs a release beside the running one, then restarts on it.
# Cloud-init runs it at first boot. Run it again, host by host, for a rolling upgrade.
set -euo pipefail
role=$1 url=$2 sha256=$3
release=/opt/cellwright/$sha256

apt() {
  DEBIAN_FRONTEND=noninteractive apt-get --quiet --yes --no-install-recommends -o DPkg::Lock::Timeout=600 "$@"
}
fetch() {
  curl --fail --silent --show-error --location --retry 10 --retry-all-errors --output "$2" "$1"
}

id cellwright >/dev/null 2>&1 || useradd --system --home-dir /var/lib/cellwright --shell /usr/sbin/nologin cellwright
[ ! -e /etc/cellwright/tls.key ] || chown cellwright /etc/cellwright/tls.key
apt update
apt install ca-certificates curl python3-venv

if [ "$role" = tunnel ]; then
  fetch https://pkg.cloudflare.com/cloudflare-main.gpg /usr/share/keyrings/cloudflare-main.gpg
  echo "deb [signed-by=/usr/share/keyrings/cloudflare-main.gpg] https://pkg.cloudflare.com/cloudflared any main" \
    >/etc/apt/sources.list.d/cloudflared.list
  apt update
  apt install cloudflared
else
  mkdir -p "$release"
  fetch "$url" "$release/release.tar.gz"
  echo "$sha256  $release/release.tar.gz" | sha256sum --check --quiet
  tar --extract --file "$release/release.tar.gz" --directory "$release" --no-same-owner
  python3 -m venv "$release"
  "$release/bin/pip" install --quiet --requirement "$release/requirements.txt" "$release"/cellwright-*.whl
  if [ "$role" = node ]; then
    # Cells outlive a restart of the engine, as they do the node's.
    mkdir -p /etc/docker
    echo '{"live-restore": true}' >/etc/docker/daemon.json
    apt install apparmor docker.io
    "$release/bin/cellwright" cell apparmor
    "$release/bin/cellwright" cell build --fresh
  fi
  ln --symbolic --force --no-dereference "$release" /opt/cellwright/current

  # The command, with this host's settings.
  printf '%s\n' '#!/bin/sh' 'set -a' '. /etc/cellwright/env' 'exec /opt/cellwright/current/bin/cellwright "$@"' \
    >/usr/local/sbin/cellwright
  chmod 0755 /usr/local/sbin/cellwright
fi

systemctl daemon-reload
systemctl enable cellwright
systemctl restart cellwright
