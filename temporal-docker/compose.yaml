# Deskhand on one machine with Docker. See docs/deploying.md.
name: deskhand

x-temporal-tools: &temporal-tools
  image: temporalio/admin-tools:1.31.0
  entrypoint: [/bin/sh, -euc]

x-services: &services
  TEMPORAL_ADDRESS: temporal:7233
  DESKHAND_STORE: s3://deskhand
  AWS_ENDPOINT_URL_S3: http://store:3900
  AWS_REGION: us-east-1
  AWS_ACCESS_KEY_ID: ${STORE_ACCESS_KEY:?run init.js first}
  AWS_SECRET_ACCESS_KEY: ${STORE_SECRET_KEY:?run init.js first}
  DESKHAND_ENCRYPTION_KEY: ${DESKHAND_ENCRYPTION_KEY:-}

x-deskhand: &deskhand
  build: { context: .., dockerfile: temporal-docker/Dockerfile }
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  depends_on:
    temporal-namespace: { condition: service_completed_successfully }
    store: { condition: service_healthy }

x-worker: &worker
  <<: *deskhand
  restart: unless-stopped
  environment:
    <<: *services
    ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
    ANTHROPIC_BASE_URL: ${ANTHROPIC_BASE_URL:-}
    ANTHROPIC_WORKSPACE_ID: ${ANTHROPIC_WORKSPACE_ID:-}
    DESKHAND_CAPACITY: ${DESKHAND_CAPACITY:-2}
    DESKHAND_RETENTION: ${DESKHAND_RETENTION:-}
    DESKHAND_LIVE_LISTEN: 0.0.0.0:7381
    DESKHAND_METRICS_LISTEN: 127.0.0.1:7390
  # Each desktop is a bubblewrap sandbox inside this container, which makes namespaces of its own and mounts
  # in them. The engine's defaults forbid that. It takes no capability, no root and no socket of the engine.
  security_opt: [no-new-privileges, seccomp=./seccomp.json, apparmor=unconfined, systempaths=unconfined]
  # Desktops end with their container, so a stop drains it first.
  stop_signal: SIGUSR2
  stop_grace_period: 1m
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:7390/health').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 10s
    start_period: 30s

services:
  postgres:
    image: postgres:16.15-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run init.js first}
    networks: [database]
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, which the server that sets up a new volume does not serve.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=temporal]
      interval: 5s
      start_period: 1m

  temporal-schema:
    <<: *temporal-tools
    environment:
      SQL_PASSWORD: ${POSTGRES_PASSWORD:?run init.js first}
    networks: [database]
    depends_on:
      postgres: { condition: service_healthy }
    command:
      - |
        migrate() {
          tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u temporal --db $$1"
          $$tool create
          $$tool setup-schema -v 0.0
          $$tool update-schema -d "/etc/temporal/schema/postgresql/v12/$$2/versioned"
        }
        migrate temporal temporal
        migrate temporal_visibility visibility

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${POSTGRES_PASSWORD:?run init.js first}
      BIND_ON_IP: 0.0.0.0
      # All of the server's roles are in this one process.
      TEMPORAL_BROADCAST_ADDRESS: 127.0.0.1
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic-config.yaml
      # Each of the four roles has its own pools, and PostgreSQL takes 100 connections in all.
      SQL_MAX_CONNS: "15"
      SQL_MAX_IDLE_CONNS: "15"
      SQL_VIS_MAX_CONNS: "5"
      SQL_VIS_MAX_IDLE_CONNS: "5"
      LOG_LEVEL: warn
    networks: [default, database]
    ports: ["127.0.0.1:7233:7233"]
    volumes: [./dynamic-config.yaml:/etc/temporal/dynamic-config.yaml:ro]
    depends_on:
      temporal-schema: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 5s
      start_period: 1m

  temporal-namespace:
    <<: *temporal-tools
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    depends_on:
      temporal: { condition: service_healthy }
    command:
      # The server listens before it serves, and takes some seconds to know of a new namespace.
      - |
        for attempt in $$(seq 30); do
          temporal operator namespace describe --namespace default >/dev/null ||
            temporal operator namespace create --namespace default --retention 30d || true
          temporal operator search-attribute create --namespace default --name DeskhandState --type Keyword && exit
          sleep 2
        done
        exit 1

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ["127.0.0.1:8233:8080"]
    depends_on:
      temporal: { condition: service_healthy }
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "8080"]
      interval: 10s
      start_period: 30s

  garage:
    image: dxflrs/garage:v2.3.0
    restart: unless-stopped
    command: [/garage, server, --single-node, --default-bucket]
    environment:
      GARAGE_RPC_SECRET: ${STORE_RPC_SECRET:?run init.js first}
      GARAGE_DEFAULT_ACCESS_KEY: ${STORE_ACCESS_KEY:?run init.js first}
      GARAGE_DEFAULT_SECRET_KEY: ${STORE_SECRET_KEY:?run init.js first}
      GARAGE_DEFAULT_BUCKET: deskhand
      RUST_LOG: warn
    volumes: [./garage.toml:/etc/garage.toml:ro, store:/var/lib/garage]
    healthcheck:
      test: [CMD, /garage, bucket, info, deskhand]
      interval: 5s
      start_period: 30s

  # Garage would acknowledge a write that a power cut can still undo. This passes each answer on once it cannot.
  store:
    <<: *deskhand
    restart: unless-stopped
    entrypoint: [node, /opt/deskhand/dist/cli/stack/proxy/store-main.js]
    command: [0.0.0.0, "3900", /var/lib/garage/store.sock, /var/lib/garage/metadata/db.sqlite-wal]
    ports: ["127.0.0.1:3900:3900"]
    volumes: [store:/var/lib/garage:ro]
    depends_on:
      garage: { condition: service_healthy }
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:3900/').then(() => process.exit())"]
      interval: 5s
      start_period: 30s

  # A worker's volume makes it the same host again, with its profiles. The console finds it by its hostname.
  worker-1:
    <<: *worker
    hostname: worker-1
    volumes: [worker-1:/var/lib/deskhand, ./secrets:/etc/deskhand:ro]

  worker-2:
    <<: *worker
    hostname: worker-2
    volumes: [worker-2:/var/lib/deskhand, ./secrets:/etc/deskhand:ro]

  console:
    <<: *deskhand
    restart: unless-stopped
    command: [console]
    environment:
      <<: *services
      DESKHAND_CONSOLE_LISTEN: 0.0.0.0:7380
      DESKHAND_CONSOLE_URL: http://127.0.0.1:7380
      DESKHAND_CONSOLE_TOKEN: ${DESKHAND_CONSOLE_TOKEN:?run init.js first}
      DESKHAND_TEMPORAL_UI: http://127.0.0.1:8233
    ports: ["127.0.0.1:7380:7380"]
    healthcheck:
      # Any answer will do, since without the token it is a refusal.
      test: [CMD, node, -e, "fetch('http://127.0.0.1:7380/').then(() => process.exit())"]
      interval: 10s
      start_period: 30s

  # Only for `docker compose run`.
  cli:
    <<: *deskhand
    profiles: [cli]
    command: [--help]
    environment: *services
    working_dir: /work
    volumes: [./work:/work]

networks:
  database: { internal: true }

volumes:
  postgres:
  store:
  worker-1:
  worker-2:
