# The whole deployment. Run scripts/make-env first; docs/operations.md has the rest.
name: assay

x-container: &container
  restart: unless-stopped
  networks: [backend]
  security_opt: [no-new-privileges:true]
  logging:
    driver: local

x-health: &health
  interval: 5s
  timeout: 4s
  retries: 3
  start_period: 90s

x-healthy: &healthy
  condition: service_healthy

# What a service may reach. Each is given only those that it uses.
x-bus: &bus
  # Each service adds an ASSAY_NATS_URL with its own user, whose one password serves for all three nodes.
  ASSAY_NATS_CA: /etc/assay/ca.pem
  OTEL_EXPORTER_OTLP_ENDPOINT: http://otel-collector:4318
  ASSAY_LOG: ${ASSAY_LOG:-warn,assay=info}
x-database: &database
  ASSAY_DATABASE_URL: postgres://assay:${POSTGRES_PASSWORD:?run scripts/make-env}@postgres:5432/assay?sslmode=verify-full&sslrootcert=/etc/assay/ca.pem
x-sealing: &sealing
  ASSAY_SECRET_KEY: ${SECRET_KEY:?run scripts/make-env}
x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: assay
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?run scripts/make-env}
x-store: &store
  <<: *s3-keys
  AWS_ENDPOINT_URL: https://s3:8333
  AWS_CA_BUNDLE: /etc/assay/ca.pem
x-ca: &ca ${TLS_FOLDER:-./tls}/ca.pem:/etc/assay/ca.pem:ro

# The health check, on /readyz, is in the image.
x-service: &service
  <<: *container
  build: {context: ., dockerfile: infra/Dockerfile, target: service}
  init: true
  cap_drop: [ALL]
  stop_grace_period: 30s
  volumes: [./infra/assay.toml:/etc/assay/assay.toml:ro, *ca]
  depends_on: {nats-1: *healthy, nats-2: *healthy, nats-3: *healthy, postgres: *healthy, s3: *healthy}

x-nats: &nats
  <<: *container
  image: nats:2.11.9-alpine
  command: [nats-server, --config, /etc/assay/nats.conf]
  cap_drop: [ALL]
  healthcheck:
    <<: *health
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
x-nats-settings: &nats-settings
  NATS_LISTEN: 0.0.0.0:4222
  NATS_MONITOR: 127.0.0.1:8222
  NATS_STORE: /data
  NATS_CA: /etc/tls/ca.pem
  NATS_CERT: /etc/tls/cert.pem
  NATS_KEY: /etc/tls/key.pem
  NATS_API_PASSWORD: '"${NATS_API_PASSWORD:?run scripts/make-env}"'
  NATS_ORCHESTRATOR_PASSWORD: '"${NATS_ORCHESTRATOR_PASSWORD:?run scripts/make-env}"'
  NATS_APPROVAL_PASSWORD: '"${NATS_APPROVAL_PASSWORD:?run scripts/make-env}"'
  NATS_LLM_GATEWAY_PASSWORD: '"${NATS_LLM_GATEWAY_PASSWORD:?run scripts/make-env}"'
  NATS_SANDBOX_POOL_PASSWORD: '"${NATS_SANDBOX_POOL_PASSWORD:?run scripts/make-env}"'
  NATS_PLANNING_PASSWORD: '"${NATS_PLANNING_PASSWORD:?run scripts/make-env}"'
  NATS_CLEANING_PASSWORD: '"${NATS_CLEANING_PASSWORD:?run scripts/make-env}"'
  NATS_EDA_PASSWORD: '"${NATS_EDA_PASSWORD:?run scripts/make-env}"'
  NATS_MODELING_PASSWORD: '"${NATS_MODELING_PASSWORD:?run scripts/make-env}"'
  NATS_INTERPRETATION_PASSWORD: '"${NATS_INTERPRETATION_PASSWORD:?run scripts/make-env}"'
  NATS_ANALYST_PASSWORD: '"${NATS_ANALYST_PASSWORD:?run scripts/make-env}"'
  NATS_LIBRARY_PASSWORD: '"${NATS_LIBRARY_PASSWORD:?run scripts/make-env}"'
  NATS_OPERATOR_PASSWORD: '"${NATS_OPERATOR_PASSWORD:?run scripts/make-env}"'
  NATS_ROUTE_LISTEN: 0.0.0.0:6222
  NATS_ROUTE_PASSWORD: '"${NATS_ROUTE_PASSWORD:?run scripts/make-env}"'
  NATS_ROUTES: >-
    ["nats://route:${NATS_ROUTE_PASSWORD}@nats-1:6222",
    "nats://route:${NATS_ROUTE_PASSWORD}@nats-2:6222",
    "nats://route:${NATS_ROUTE_PASSWORD}@nats-3:6222"]
x-nats-files: &nats-files ./infra/nats:/etc/assay:ro
x-nats-tls: &nats-tls ${TLS_FOLDER:-./tls}/nats:/etc/tls:ro

services:
  api:
    <<: *service
    command: [serve, api]
    networks: [backend, sources]
    environment:
      <<: [*bus, *database, *store, *sealing]
      ASSAY_NATS_URL: tls://api:${NATS_API_PASSWORD}@nats-1:4222,tls://nats-2:4222,tls://nats-3:4222
      ASSAY_MODEL:

  orchestrator:
    <<: *service
    command: [serve, orchestrator]
    environment:
      <<: [*bus, *database]
      ASSAY_NATS_URL: tls://orchestrator:${NATS_ORCHESTRATOR_PASSWORD}@nats-1:4222,tls://nats-2:4222,tls://nats-3:4222

  approval:
    <<: *service
    command: [serve, approval]
    networks: [backend, notifications]
    environment:
      <<: [*bus, *database, *store, *sealing]
      ASSAY_NATS_URL: tls://approval:${NATS_APPROVAL_PASSWORD}@nats-1:4222,tls://nats-2:4222,tls://nats-3:4222
      # Nothing is sent until the first is set.
      ASSAY_PUBLIC_URL: ${ASSAY_PUBLIC_URL:-}
      ASSAY_ALLOW_NETWORKS: ${ASSAY_ALLOW_NETWORKS:-}
      ASSAY_SMTP_URL: ${ASSAY_SMTP_URL:-}
      ASSAY_MAIL_FROM: ${ASSAY_MAIL_FROM:-}

  llm-gateway:
    <<: *service
    command: [serve, llm-gateway]
    networks: [backend, providers]
    environment:
      <<: [*bus, *database, *store]
      ASSAY_NATS_URL: tls://llm-gateway:${NATS_LLM_GATEWAY_PASSWORD}@nats-1:4222,tls://nats-2:4222,tls://nats-3:4222
      OPENAI_API_KEY:
      OPENAI_BASE_URL:
      ANTHROPIC_API_KEY:
      ANTHROPIC_BASE_URL:
      GEMINI_API_KEY:
      GEMINI_BASE_URL:
      OLLAMA_BASE_URL:

  sandbox-pool:
    <<: *service
    build: {context: ., dockerfile: infra/Dockerfile, target: sandbox}
    command: [serve, sandbox-pool]
    # Docker's defaults forbid the user namespaces and the fresh /proc that jobs are confined with.
    security_opt: [no-new-privileges:true, seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    environment:
      <<: [*bus, *database, *store]
      ASSAY_NATS_URL: tls://sandbox-pool:${NATS_SANDBOX_POOL_PASSWORD}@nats-1:4222,tls://nats-2:4222,tls://nats-3:4222
      ASSAY_SANDBOX_SLOTS:
      ASSAY_ALLOW_WEAK_SANDBOX:

  planning:
    <<: *service
    command: [serve, planning]
    environment:
      <<: [*bus, *store]
      ASSAY_NATS_URL: tls://planning:${NATS_PLANNING_PASSWORD}@nats-1:4222,tls://nats-2:4222,tls://nats-3:4222

  cleaning:
    <<: *service
    command: [serve, cleaning]
    environment:
      <<: [*bus, *store]
      ASSAY_NATS_URL: tls://cleaning:${NATS_CLEANING_PASSWORD}@nats-1:4222,tls://nats-2:4222,tls://nats-3:4222

  eda:
    <<: *service
    command: [serve, eda]
    environment:
      <<: [*bus, *store]
      ASSAY_NATS_URL: tls://eda:${NATS_EDA_PASSWORD}@nats-1:4222,tls://nats-2:4222,tls://nats-3:4222

  modeling:
    <<: *service
    command: [serve, modeling]
    environment:
      <<: [*bus, *store]
      ASSAY_NATS_URL: tls://modeling:${NATS_MODELING_PASSWORD}@nats-1:4222,tls://nats-2:4222,tls://nats-3:4222

  interpretation:
    <<: *service
    command: [serve, interpretation]
    environment:
      <<: [*bus, *store]
      ASSAY_NATS_URL: tls://interpretation:${NATS_INTERPRETATION_PASSWORD}@nats-1:4222,tls://nats-2:4222,tls://nats-3:4222

  analyst:
    <<: *service
    command: [serve, analyst]
    networks: [backend, sources]
    environment:
      <<: [*bus, *database, *store, *sealing]
      ASSAY_NATS_URL: tls://analyst:${NATS_ANALYST_PASSWORD}@nats-1:4222,tls://nats-2:4222,tls://nats-3:4222

  library:
    <<: *service
    command: [serve, library]
    environment:
      <<: [*bus, *database, *store, *sealing]
      ASSAY_NATS_URL: tls://library:${NATS_LIBRARY_PASSWORD}@nats-1:4222,tls://nats-2:4222,tls://nats-3:4222

  # `docker compose run --rm admin ARGUMENT...`. The profile keeps it, and the operator's password, out of `up`.
  admin:
    <<: *service
    profiles: [admin]
    restart: "no"
    command: [--help]
    networks: [backend, sources]
    healthcheck: {disable: true}
    environment:
      <<: [*bus, *database, *store, *sealing]
      ASSAY_NATS_URL: tls://operator:${NATS_OPERATOR_PASSWORD}@nats-1:4222,tls://nats-2:4222,tls://nats-3:4222
      ASSAY_LOG: "off"

  # scripts/backup and scripts/restore, on the folder ./backups.
  backups:
    <<: *container
    profiles: [admin]
    restart: "no"
    build: {context: ., dockerfile: infra/Dockerfile, target: backups}
    cap_drop: [ALL]
    healthcheck: {disable: true}
    environment:
      <<: [*database, *store]
      ASSAY_ARTIFACTS_URL: s3://assay/artifacts
    volumes: [./scripts:/opt/assay/scripts:ro, "${BACKUP_FOLDER:-./backups}:/backups", *ca]
    depends_on: {postgres: *healthy, s3: *healthy}

  proxy:
    <<: *container
    image: haproxy:3.2.6-alpine
    command: [haproxy, -f, /etc/assay/haproxy.cfg, -f, /etc/assay/replicas.cfg]
    cap_drop: [ALL]
    networks: [backend, published]
    ports: ["${API_ADDRESS:-127.0.0.1:8420}:8420"]
    environment:
      PROXY_LISTEN: 0.0.0.0:8420
    volumes: [./infra/haproxy:/etc/assay:ro]
    depends_on: {api: *healthy}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8420/readyz"]

  nats-1:
    <<: *nats
    environment: {<<: *nats-settings, NATS_NAME: nats-1}
    volumes: [*nats-files, *nats-tls, "nats-1:/data"]

  nats-2:
    <<: *nats
    environment: {<<: *nats-settings, NATS_NAME: nats-2}
    volumes: [*nats-files, *nats-tls, "nats-2:/data"]

  nats-3:
    <<: *nats
    environment: {<<: *nats-settings, NATS_NAME: nats-3}
    volumes: [*nats-files, *nats-tls, "nats-3:/data"]

  postgres:
    <<: *container
    image: postgres:15.14-bookworm
    # PostgreSQL takes only a key that is its own, and that nobody else can read.
    entrypoint:
      - sh
      - -c
      - install -o postgres -m 600 /etc/tls/key.pem /run/key.pem && exec docker-entrypoint.sh "$$@"
      - sh
    command:
      - postgres
      - --config_file=/etc/assay/postgresql.conf
      - --hba_file=/etc/assay/pg_hba.conf
      - --listen_addresses=*
      - --ssl=on
      - --ssl_cert_file=/etc/tls/cert.pem
      - --ssl_key_file=/run/key.pem
    shm_size: 256mb
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_SUPERUSER_PASSWORD:?run scripts/make-env}
      ASSAY_ROLE_PASSWORD: ${POSTGRES_PASSWORD:?run scripts/make-env}
    volumes:
      - ./infra/postgres:/etc/assay:ro
      - ./infra/postgres/create-database.sql:/docker-entrypoint-initdb.d/create-database.sql:ro
      - ${TLS_FOLDER:-./tls}/postgres:/etc/tls:ro
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *health
      # Over TCP, because the server that first creates the database listens only on a socket.
      test: [CMD, pg_isready, --quiet, --host, 127.0.0.1, --username, assay]

  s3:
    <<: *container
    image: chrislusf/seaweedfs:4.18
    # The image's own entry point adds flags that would override the file's.
    entrypoint: [weed, -logtostderr, server]
    command:
      - -options=/etc/assay/server.options
      - -dir=/data
      - -s3.ip.bind=0.0.0.0
      - -s3.cert.file=/etc/tls/cert.pem
      - -s3.key.file=/etc/tls/key.pem
    user: seaweed
    cap_drop: [ALL]
    stop_grace_period: 60s
    environment:
      <<: *s3-keys
      WEED_JWT_FILER_SIGNING_KEY: ${S3_SIGNING_KEY:?run scripts/make-env}
      # The gateway opens a gRPC port beside S3's. With these it takes only TLS, and a client's certificate.
      WEED_GRPC_CA: /etc/tls/ca.pem
      WEED_GRPC_S3_CERT: /etc/tls/cert.pem
      WEED_GRPC_S3_KEY: /etc/tls/key.pem
    volumes:
      - ./infra/seaweedfs:/etc/assay:ro
      - ${TLS_FOLDER:-./tls}/s3:/etc/tls:ro
      - s3:/data
    healthcheck:
      <<: *health
      test: [CMD, curl, --fail, --silent, --noproxy, "*", --cacert, /etc/tls/ca.pem, "https://127.0.0.1:8333/healthz"]

  otel-collector:
    <<: *container
    build: {context: ., dockerfile: infra/Dockerfile, target: collector}
    command: [--config=/etc/assay/config.yml]
    cap_drop: [ALL]
    volumes: [./infra/otel-collector:/etc/assay:ro]
    healthcheck:
      <<: *health
      test: [CMD, /busybox, wget, -q, -O, /dev/null, "http://127.0.0.1:13133/"]

  tempo:
    <<: *container
    # Later images lack the BusyBox that the health check uses.
    image: grafana/tempo:2.8.2
    command: [-config.file=/etc/assay/tempo.yml]
    cap_drop: [ALL]
    volumes:
      - ./infra/tempo:/etc/assay:ro
      - tempo:/var/tempo
    healthcheck:
      <<: *health
      test: [CMD, /busybox/wget, -q, -O, /dev/null, "http://127.0.0.1:3200/ready"]

  prometheus:
    <<: *container
    image: prom/prometheus:v3.5.0
    command: [--config.file=/etc/assay/prometheus.yml, --storage.tsdb.path=/prometheus, --storage.tsdb.retention.time=30d]
    cap_drop: [ALL]
    volumes:
      - ./infra/prometheus:/etc/assay:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *container
    image: grafana/grafana:12.2.0
    cap_drop: [ALL]
    networks: [backend, published]
    ports: ["${GRAFANA_ADDRESS:-127.0.0.1:3000}:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run scripts/make-env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/pipeline.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    volumes:
      - ./infra/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./infra/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./infra/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

networks:
  # It has no route out, so a service reaches the internet only if it is on another network too.
  backend:
    internal: true
  providers:
  # For the databases that tenants register. The API connects only to check a new one.
  sources:
  published:
  # For webhooks and e-mail.
  notifications:

volumes:
  nats-1:
  nats-2:
  nats-3:
  postgres:
  s3:
  tempo:
  prometheus:
  grafana:
