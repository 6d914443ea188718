# shellcheck shell=bash disable=SC2154
# Sourced by scripts/cluster: what docker-compose.yml describes, as processes on loopback with their data in $state.

services=(api orchestrator approval llm-gateway sandbox-pool planning cleaning eda modeling interpretation analyst)
# Where each process answers when it is ready.
declare -A readiness=()

start_nats() {
  local node client monitor route routes=() password route_password
  password=$(secret) route_password=$(secret) nats_url=
  for node in 1 2 3; do
    pick_ports route
    routes[node]=127.0.0.1:$route
  done
  local -x NATS_PASSWORD=\"$password\" NATS_ROUTE_PASSWORD=\"$route_password\" NATS_ROUTES
  NATS_ROUTES=[$(printf "\"nats://route:$route_password@%s\"," "${routes[@]}")]
  for node in 1 2 3; do
    pick_ports client monitor
    mkdir -m 700 "$state/nats-$node"
    NATS_NAME=nats-$node NATS_STORE=\"$state/nats-$node\" NATS_LISTEN=127.0.0.1:$client \
      NATS_MONITOR=127.0.0.1:$monitor NATS_ROUTE_LISTEN=${routes[node]} \
      launch "nats-$node" nats-server --config "$root/infra/nats/nats.conf"
    nats_url+=${nats_url:+,}nats://assay:$password@127.0.0.1:$client
    readiness[nats-$node]=http://127.0.0.1:$monitor/healthz
  done
}

# start_replica SERVICE NUMBER: with only the credentials that Compose gives that service.
start_replica() {
  local service=$1 name=$1-$2 monitor port variable
  pick_ports monitor
  local -x ASSAY_HOME=$state/$name ASSAY_MONITOR=127.0.0.1:$monitor ASSAY_NATS_URL=$nats_url
  case $service in api | orchestrator | approval | llm-gateway | sandbox-pool | analyst)
    local -x ASSAY_DATABASE_URL=$postgres_url ;;
  esac
  case $service in api | approval | analyst)
    local -x ASSAY_SECRET_KEY=$secret_key ;;
  esac
  if [ "$service" != orchestrator ]; then
    local -x AWS_ENDPOINT_URL=$s3_endpoint AWS_ACCESS_KEY_ID=$s3_key AWS_SECRET_ACCESS_KEY=$s3_secret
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
  launch prometheus prometheus --config.file="$state/prometheus.yml" --storage.tsdb.path="$state/prometheus" \
    --web.listen-address="127.0.0.1:$port"
  prometheus_url=http://127.0.0.1:$port
  readiness[prometheus]=$prometheus_url/-/ready
}

is_ready() {
  if [ "$1" = postgres ]; then postgres_is_ready; else answers "${readiness[$1]}" >/dev/null; fi
}

# await_readiness [NAME...]: without names, everything that was launched.
# shellcheck disable=SC2120
await_readiness() {
  local name names=("$@")
  [ $# -gt 0 ] || mapfile -t names < <(launched)
  for name in "${names[@]}"; do await "$name" is_ready "$name"; done
}
