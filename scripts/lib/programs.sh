# shellcheck shell=bash
# Sourced: `need PROGRAM...` puts programs on PATH. What is missing is unpacked into Assay's cache folder, so nothing
# needs root and no system service starts.

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

if [ -n "${ASSAY_CACHE:-}" ]; then
  tool_cache=$(realpath -m "$ASSAY_CACHE")/tools
elif [ "$(id -u)" = 0 ]; then
  tool_cache=/var/cache/assay/tools
else
  tool_cache=${XDG_CACHE_HOME:-$HOME/.cache}/assay/tools
fi

need() {
  local program
  for program; do
    case $program in
      postgres) need_postgres ;;
      psql | pg_dump | pg_restore) need_debian "$program" postgresql-client ;;
      prometheus | promtool) need_debian "$program" prometheus ;;
      nats-server | haproxy | shellcheck | curl | jq | openssl | rclone) need_debian "$program" "$program" ;;
      weed) need_pinned weed seaweedfs 4.18 ;;
      k6) need_pinned k6 k6 1.2.3 ;;
      docker-compose) need_pinned docker-compose docker-compose 5.5.1 ;;
      llama-server) command -v llama-server >/dev/null || provide llama.cpp unpack_pinned llama-server llama.cpp '*=cpu*' ;;
      *) fail "there is no recipe for getting $program" ;;
    esac
  done
}

need_postgres() {
  local initdb
  # Debian keeps the server's programs off PATH, and some machines link only a few of them there.
  initdb=$({ compgen -G '/usr/lib/postgresql/*/bin/initdb' || command -v initdb || true; } | sort -V | tail -1)
  if [ -n "$initdb" ]; then
    PATH=$PATH:$(dirname "$initdb")
  else
    provide postgresql unpack_debian postgresql
  fi
}

need_debian() {
  command -v "$1" >/dev/null || provide "$2" unpack_debian "$2"
}

# A copy on PATH is not used, because these programs' flags change between versions.
need_pinned() {
  provide "$2-$3" unpack_pinned "$@"
}

# provide NAME COMMAND...: has COMMAND fill a folder of the cache once, and puts its `bin` on PATH.
provide() {
  local folder=$tool_cache/$1
  shift
  if [ ! -e "$folder/complete" ]; then
    (
      # Under root, PostgreSQL runs as another user, who must be able to read this.
      umask 022
      mkdir -p "$tool_cache"
      exec 9>"$folder.lock"
      flock 9
      [ ! -e "$folder/complete" ] || exit 0
      rm -rf "$folder"
      "$@" "$folder" >&2
      touch "$folder/complete"
    )
  fi
  case :$PATH: in *:"$folder/bin":*) ;; *) PATH=$folder/bin:$PATH ;; esac
}

unpack_debian() {
  local package=$1 folder=$2 apt=(apt-get -qq -o APT::Sandbox::User="$(id -un)") archive program
  command -v apt-get >/dev/null || fail "install $package, put it on PATH and run this again"
  echo "Getting Debian's $package into $folder."
  mkdir -p "$folder"/{bin,apt/lists/partial}
  if ! download_debian "$package" "$folder/apt" "${apt[@]}" 2>/dev/null; then
    # The system's package lists are missing or stale, and only root may update those.
    apt+=(-o Dir::State::Lists="$folder/apt/lists" -o Dir::Cache="$folder/apt")
    "${apt[@]}" update
    download_debian "$package" "$folder/apt" "${apt[@]}" || fail "cannot download $package; install it and run this again"
  fi
  for archive in "$folder"/apt/*.deb; do dpkg -x "$archive" "$folder"; done
  rm -r "$folder/apt"
  for program in "$folder"/usr/{bin,sbin,lib/postgresql/*/bin}/*; do
    [ -x "$program" ] || continue
    cat >"$folder/bin/${program##*/}" <<WRAPPER
#!/bin/sh
LD_LIBRARY_PATH='$folder/usr/lib/$(uname -m)-linux-gnu:$folder/lib/$(uname -m)-linux-gnu' exec '$program' "\$@"
WRAPPER
    chmod +x "$folder/bin/${program##*/}"
  done
}

# Downloads a package and the shared libraries that the machine lacks for it, but for PostgreSQL's large compiler.
download_debian() {
  local package=$1 into=$2 wanted
  shift 2
  if [[ $package == postgresql* ]]; then
    package=$(apt-cache "${@:3}" depends "$package" | grep -om1 "$package-[0-9]\+") || return
  fi
  wanted=$("$@" --simulate --no-install-recommends install "$package") || return
  mapfile -t wanted < <(awk '$1 == "Inst" && $2 ~ /^(lib|promtool)/ && $2 !~ /^lib(js|llvm|z3|c6)|-perl$/ { print $2 }' <<<"$wanted")
  (cd "$into" && "$@" download "$package" "${wanted[@]}")
}

unpack_pinned() {
  local program=$1 package=$2 version=$3 folder=$4 conda
  if conda=$(command -v micromamba mamba conda | head -1) && [ -n "$conda" ]; then
    echo "Getting conda-forge's $package $version into $folder."
    "$conda" create --quiet --yes --prefix "$folder/conda" --override-channels --channel conda-forge "$package=$version"
    mkdir "$folder/bin"
    ln -s "../conda/bin/$program" "$folder/bin/"
  else
    echo "Getting $package $version from its makers' releases on GitHub into $folder."
    mkdir -p "$folder/bin"
    unpack_release "$package" "$version" "$folder/bin" ||
      fail "cannot download $package; with micromamba, mamba or conda on PATH it comes from conda-forge instead"
  fi
  [ -x "$folder/bin/$program" ] || fail "$package $version has no program named $program"
}

unpack_release() {
  local version=$2 into=$3 machine go_machine get=(curl --fail --silent --show-error --location)
  machine=$(uname -m)
  case $machine in x86_64) go_machine=amd64 ;; aarch64) go_machine=arm64 ;; *) return 1 ;; esac
  case $1 in
    seaweedfs)
      "${get[@]}" "https://github.com/seaweedfs/seaweedfs/releases/download/$version/linux_$go_machine.tar.gz" |
        tar -xzC "$into" weed
      ;;
    k6)
      "${get[@]}" "https://github.com/grafana/k6/releases/download/v$version/k6-v$version-linux-$go_machine.tar.gz" |
        tar -xzC "$into" --strip-components 1
      ;;
    docker-compose)
      "${get[@]}" -o "$into/$1" "https://github.com/docker/compose/releases/download/v$version/$1-linux-$machine" &&
        chmod +x "$into/$1"
      ;;
    *) return 1 ;;
  esac
}
