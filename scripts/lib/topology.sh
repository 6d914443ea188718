# shellcheck shell=bash disable=SC2154
# Sourced by scripts/cluster: what docker-compose.yml describes, as processes on loopback with their data in $state.

# shellcheck source=scripts/lib/nats-users.sh
. "$(dirname "${BASH_SOURCE[0]}")/nats-users.sh"
# Where each process answers when it is ready.
declare -A readiness=()
# Each user's ASSAY_NATS_URL.
declare -A nats_urls=()

start_nats() {
  local node user client monitor route routes=() route_password
  local -A passwords=()
  for user in "${nats_users[@]}"; do
    passwords[$user]=$(secret)
    local -x "$(nats_password_variable "$user")=\"${passwords[$user]}\""
  done
  route_password=$(secret)
  for node in 1 2 3; do
    pick_ports route
    routes[node]=127.0.0.1:$route
  done
  local -x NATS_ROUTE_PASSWORD=\"$route_password\" NATS_ROUTES NATS_CA=\"$state/tls/ca.pem\" \
    NATS_CERT=\"$state/tls/nats/cert.pem\" NATS_KEY=\"$state/tls/nats/key.pem\"
  NATS_ROUTES=[$(printf "\"nats://route:$route_password@%s\"," "${routes[@]}")]
  for node in 1 2 3; do
    pick_ports client monitor
    mkdir -m 700 "$state/nats-$node"
    NATS_NAME=nats-$node NATS_STORE=\"$state/nats-$node\" NATS_LISTEN=127.0.0.1:$client \
      NATS_MONITOR=127.0.0.1:$monitor NATS_ROUTE_LISTEN=${routes[node]} \
      launch "nats-$node" nats-server --config "$root/infra/nats/nats.conf"
    for user in "${nats_users[@]}"; do
      nats_urls[$user]+=${nats_urls[$user]:+,}tls://$user:${passwords[$user]}@127.0.0.1:$client
    done
    readiness[nats-$node]=http://127.0.0.1:$monitor/healthz
  done
}

start_s3_with_tls() {
  local tls=$state/tls/s3
  WEED_GRPC_CA=$tls/ca.pem WEED_GRPC_S3_CERT=$tls/cert.pem WEED_GRPC_S3_KEY=$tls/key.pem \
    start_s3 -s3.cert.file="$tls/cert.pem" -s3.key.file="$tls/key.pem"
  s3_endpoint=${s3_endpoint/#http:/https:}
  readiness[s3]=$s3_endpoint/healthz
}

# Sets postgres_url, the services' role's. Called again, it makes an empty server at the same URL.
start_postgres_with_tls() {
  local folder=$state/postgres superuser_password socket
  [ -n "${postgres_port:-}" ] || pick_ports postgres_port
  postgres_password=${postgres_password:-$(secret)} superuser_password=$(secret)
  # An abstract socket, because a path could be too long.
  socket=@assay-$postgres_port
  make_postgres postgres "$superuser_password" "$root/infra/postgres/pg_hba.conf" "$state"/tls/postgres/{cert,key}.pem
  launch_postgres -c unix_socket_directories="$socket" -c hba_file="$folder/pg_hba.conf" \
    -c ssl=on -c ssl_cert_file="$folder/cert.pem" -c ssl_key_file="$folder/key.pem"
  await postgres postgres_is_ready
  PGPASSWORD=$superuser_password ASSAY_ROLE_PASSWORD=$postgres_password psql --no-psqlrc --quiet --set ON_ERROR_STOP=1 \
    --host "$socket" --port "$postgres_port" --username postgres --dbname postgres \
    --file "$root/infra/postgres/create-database.sql"
  postgres_url=postgres://assay:$postgres_password@127.0.0.1:$postgres_port/assay
  postgres_url+="?sslmode=verify-full&sslrootcert=${state// /%20}/tls/ca.pem"
}

# start_replica SERVICE NUMBER: with only the credentials that Compose gives that service.
start_replica() {
  local service=$1 name=$1-$2 monitor port variable
  pick_ports monitor
  local -x ASSAY_HOME=$state/$name ASSAY_MONITOR=127.0.0.1:$monitor
  local -x ASSAY_NATS_URL=${nats_urls[$service]} ASSAY_NATS_CA=$state/tls/ca.pem
  case $service in api | orchestrator | approval | llm-gateway | sandbox-pool | analyst | library)
    local -x ASSAY_DATABASE_URL=$postgres_url ;;
  esac
  case $service in api | approval | analyst | library)
    local -x ASSAY_SECRET_KEY=$secret_key ;;
  esac
  if [ "$service" != orchestrator ]; then
    local -x AWS_ENDPOINT_URL=$s3_endpoint AWS_CA_BUNDLE=$state/tls/ca.pem
    local -x AWS_ACCESS_KEY_ID=$s3_key AWS_SECRET_ACCESS_KEY=$s3_secret
  fi
  if [ "$service" = api ]; then
    pick_ports port
    local -x ASSAY_LISTEN=127.0.0.1:$port ASSAY_MODEL=${ASSAY_MODEL:-}
    api_urls+=("http://$ASSAY_LISTEN")
    echo "  server $name $ASSAY_LISTEN port $monitor" >>"$state/replicas.cfg"
  elif [ "$service" = llm-gateway ]; then
    for variable in "${provider_variables[@]}"; do local -x "$variable=${!variable}"; done
  fi
  mkdir -m 700 "$ASSAY_HOME"
  launch "$name" "$assay" serve "$service"
  readiness[$name]=http://$ASSAY_MONITOR/readyz
  echo "      - {targets: ['$ASSAY_MONITOR'], labels: {service: $service}}" >>"$state/prometheus.yml"
}

# All at once, as Compose would, so that they race to migrate the database and to create the streams and the bucket.
start_services() {
  local service
  api_urls=() secret_key=$(secret 32)
  cat "$root/infra/assay.toml" ${ASSAY_CLUSTER_SETTINGS:+"$ASSAY_CLUSTER_SETTINGS"} >"$state/assay.toml"
  echo "backend api" >"$state/replicas.cfg"
  sed '/dns_sd_configs:/{s//static_configs:/;q}' "$root/infra/prometheus/prometheus.yml" >"$state/prometheus.yml"
  for service in "${services[@]}"; do
    start_replica "$service" 1
    start_replica "$service" 2
  done
}

start_proxy() {
  local port
  pick_ports port
  PROXY_LISTEN=127.0.0.1:$port launch proxy haproxy -f "$root/infra/haproxy/haproxy.cfg" -f "$state/replicas.cfg"
  proxy_url=http://127.0.0.1:$port
  readiness[proxy]=$proxy_url/readyz
}

start_prometheus() {
  local port
  pick_ports port
  cp "$root/infra/prometheus/alerts.yml" "$state/"
  launch prometheus prometheus --config.file="$state/prometheus.yml" --storage.tsdb.path="$state/prometheus" \
    --web.listen-address="127.0.0.1:$port"
  prometheus_url=http://127.0.0.1:$port
  readiness[prometheus]=$prometheus_url/-/ready
}

is_ready() {
  case $1 in
    postgres) postgres_is_ready ;;
    s3) answers --cacert "$state/tls/ca.pem" "${readiness[s3]}" >/dev/null ;;
    *) answers "${readiness[$1]}" >/dev/null ;;
  esac
}

# await_readiness [NAME...]: without names, everything that was launched.
# shellcheck disable=SC2120
await_readiness() {
  local name names=("$@")
  [ $# -gt 0 ] || mapfile -t names < <(launched)
  for name in "${names[@]}"; do await "$name" is_ready "$name"; done
}
