# Shared by the scripts beside it. The Homebrew path is untested.

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# packages "APT NAMES" "HOMEBREW NAMES": installs those that are missing.
packages() {
  local name missing=()
  if command -v apt-get >/dev/null; then
    for name in $1; do
      [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$name" 2>/dev/null)" = installed ] || missing+=("$name")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
  elif command -v brew >/dev/null; then
    for name in ${2:-}; do brew list "$name" >/dev/null 2>&1 || brew install "$name" >&2; done
  else
    echo "This system has neither apt nor Homebrew. Install these yourself: $1" >&2
    return 1
  fi
}
