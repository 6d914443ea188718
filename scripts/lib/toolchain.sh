# Sourced: makes sure that cargo and a C compiler are there.

# Installs Debian packages, saying so first. Only for packages that start no service.
install_packages() {
  local sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  if ! command -v apt-get >/dev/null || ! command -v ${sudo:-true} >/dev/null; then
    echo "Install $* as root, then run this again." >&2
    exit 1
  fi
  echo "Installing $* with ${sudo:+sudo }apt-get." >&2
  $sudo apt-get update -qq >&2
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >&2
}

command -v cargo >/dev/null || PATH=$HOME/.cargo/bin:$PATH
if ! command -v cargo >/dev/null; then
  echo "Assay needs Rust 1.94 or newer: see https://rustup.rs" >&2
  exit 1
fi
command -v cc >/dev/null || install_packages gcc libc6-dev
