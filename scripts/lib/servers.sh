# shellcheck shell=bash disable=SC2154,SC2034,SC2120
# Sourced: PostgreSQL and SeaweedFS on loopback, with the settings in $root/infra and their data in $state.

# make_postgres SUPERUSER PASSWORD [FILE...]: a new server's folder, with copies of its settings and of the files.
make_postgres() {
  local folder=$state/postgres owner
  as_postgres=()
  mkdir -m 700 "$folder"
  echo "$2" >"$folder/password"
  # Its owner may not be allowed to read the checkout.
  install -m 600 "$root/infra/postgres/postgresql.conf" "${@:3}" "$folder"
  if [ "$(id -u)" = 0 ]; then
    # PostgreSQL refuses to run as root, and `nobody` is who runs the sandbox's jobs.
    owner=$(id -un postgres 2>/dev/null || echo daemon)
    as_postgres=(--reuid "$owner" --regid "$(id -g "$owner")" --clear-groups)
    chown -R "$owner" "$folder"
    chmod 711 "$state"
  fi
  (cd / && setpriv "${as_postgres[@]}" initdb --pgdata "$folder/data" --username "$1" --pwfile "$folder/password" \
    --auth scram-sha-256 --encoding UTF8 --locale C --no-sync >/dev/null) ||
    fail "PostgreSQL's user (${owner:-you}) cannot make a database in $folder"
  rm "$folder/password"
}

# launch_postgres [OPTION...]: on postgres_port.
launch_postgres() {
  launch postgres "${as_postgres[@]}" "$(dirname "$(command -v initdb)")/postgres" -D "$state/postgres/data" \
    -c config_file="$state/postgres/postgresql.conf" -c listen_addresses=127.0.0.1 -c port="$postgres_port" \
    -c unix_socket_directories= "$@"
}

# start_postgres [OPTION...]: without TLS. Sets postgres_url, a superuser's.
start_postgres() {
  local password
  password=$(secret)
  pick_ports postgres_port
  make_postgres assay "$password"
  launch_postgres "$@"
  postgres_url=postgres://assay:$password@127.0.0.1:$postgres_port/postgres
}

postgres_is_ready() {
  grep -q '^ready' "$state/postgres/data/postmaster.pid"
}

# A killed server's backends outlive it for a moment, and no new server starts while they hold its shared memory.
clear_killed_postgres() {
  local lock=$state/postgres/data/postmaster.pid segment deadline=$((SECONDS + 30))
  [ -f "$lock" ] || return 0
  segment=$(awk 'NR == 7 { print $2 }' "$lock")
  while awk -v id="$segment" '$2 == id && $7 > 0 { held = 1 } END { exit !held }' /proc/sysvipc/shm; do
    ((SECONDS < deadline)) || fail "the backends of the PostgreSQL that was killed are still running"
    sleep 0.02
  done
  rm "$lock"
}

# start_s3 [FLAG...]: sets s3_endpoint, s3_key and s3_secret.
start_s3() {
  local part http grpc flags=()
  for part in master volume filer s3; do
    pick_ports http grpc
    flags+=("-$part.port=$http" "-$part.port.grpc=$grpc")
    # No flag moves these, and SeaweedFS leaves them behind.
    echo "/tmp/seaweedfs-$part-grpc-$grpc.sock" >>"$state/s3-sockets"
  done
  s3_endpoint=http://127.0.0.1:$http s3_key=assay s3_secret=$(secret)
  mkdir -m 700 "$state/s3"
  # The sockets' paths are relative, because an absolute one could be too long.
  AWS_ACCESS_KEY_ID=$s3_key AWS_SECRET_ACCESS_KEY=$s3_secret WEED_JWT_FILER_SIGNING_KEY=$(secret) \
    launch s3 weed -logtostderr server -options="$root/infra/seaweedfs/server.options" -dir="$state/s3" "${flags[@]}" \
    -filer.localSocket=s3/filer.sock -s3.localSocket=s3/s3.sock "$@"
}

await_servers() {
  await postgres postgres_is_ready
  await s3 answers "$s3_endpoint/healthz"
}

# For data that is about to be deleted. QUIT is the quickest end that lets PostgreSQL free its shared memory.
discard_servers() {
  stop KILL s3
  stop QUIT postgres
  [ ! -f "$state/s3-sockets" ] || xargs rm -f <"$state/s3-sockets"
}
