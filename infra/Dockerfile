# Built from the repository's root. The targets are `service`, `sandbox`, `collector` and `backups`.

FROM rust:1.95.0-slim-bookworm AS build
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY shared shared
COPY services services
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,target=/src/target,sharing=locked \
    cargo build --release --locked --package assay && cp target/release/assay /usr/local/bin/assay

# The collector's image has no shell, and nothing that a health check could run.
FROM busybox:1.37.0-musl AS busybox
FROM otel/opentelemetry-collector:0.135.0 AS collector
COPY --from=busybox /bin/busybox /busybox

# For scripts/backup and scripts/restore, which Compose mounts. pg_dump must not be older than the server.
FROM debian:12.12-slim AS backups
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates postgresql-client-15 rclone \
    && rm -rf /var/lib/apt/lists/*
ENV PATH=/opt/assay/scripts:/usr/lib/postgresql/15/bin:$PATH HOME=/tmp
WORKDIR /backups
USER 10001:10001

FROM debian:12.12-slim AS base
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --home-dir /var/lib/assay assay \
    && install -d -o assay -g assay /var/cache/assay
ENV ASSAY_HOME=/var/lib/assay ASSAY_CACHE=/var/cache/assay ASSAY_LISTEN=0.0.0.0:8420 ASSAY_MONITOR=0.0.0.0:8421
# Where a mounted assay.toml is found.
WORKDIR /etc/assay
HEALTHCHECK --interval=5s --timeout=4s --start-period=90s \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:8421/readyz"]
ENTRYPOINT ["assay"]

FROM base AS sandbox
RUN apt-get update && apt-get install -y --no-install-recommends bubblewrap libgomp1 python3 python3-pip-whl tzdata \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /usr/local/bin/assay /usr/local/bin/assay
USER 10001:10001
# Builds the Python environment, so that a pool starts at once and needs no package index.
RUN assay python -- --version

FROM base AS service
COPY --from=build /usr/local/bin/assay /usr/local/bin/assay
USER 10001:10001
