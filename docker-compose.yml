# A cluster on one machine. docs/operators/deployment.md has the steps:
#
#   (umask 077; echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env)
#   docker compose build
#   docker compose run --rm migrate accforge keys create admin --run --monitor
#   docker compose up --wait
name: accforge

x-environment: &environment
  ACCFORGE_DATABASE_URL: postgresql://accforge@postgres:5432/accforge
  # Not in the URL, where some characters would need escapes.
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a database password and put it in .env}
  ACCFORGE_LOG_FORMAT: ${ACCFORGE_LOG_FORMAT:-json}

x-node-environment: &node-environment
  <<: *environment
  ACCFORGE_MONITOR_HOST: 0.0.0.0
  ACCFORGE_MONITOR_PORT: "9100"

x-logging: &logging
  driver: local # It rotates.

x-accforge: &accforge
  image: accforge:cpu
  pull_policy: never
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: *logging

x-service: &service
  <<: *accforge
  restart: unless-stopped
  stop_grace_period: 60s
  depends_on:
    migrate:
      condition: service_completed_successfully

x-probe: &probe
  interval: 5s
  timeout: 5s
  retries: 3
  start_period: 60s

x-node: &node
  <<: *service
  healthcheck:
    <<: *probe
    test: curl --fail-with-body --silent --show-error --noproxy '*' http://127.0.0.1:$$ACCFORGE_MONITOR_PORT/readyz

services:
  postgres:
    image: postgres:19-trixie
    restart: unless-stopped
    logging: *logging
    shm_size: 256m
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: accforge
      POSTGRES_DB: accforge
      POSTGRES_PASSWORD: *password
    volumes:
      # At this path, the image exits with an error if the volume has data of another major version.
      # docs/operators/deployment.md has the upgrade.
      - database:/var/lib/postgresql
    healthcheck:
      <<: *probe
      # Over TCP: while the image makes the database, a temporary server answers on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=accforge, --dbname=accforge]

  migrate:
    <<: *accforge
    build: { context: ., target: cpu }
    command: [accforge, migrate]
    environment: *environment
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *service
    command: [accforge, serve, --workers, "0"]
    environment:
      <<: *environment
      ACCFORGE_HOST: 0.0.0.0
      ACCFORGE_PORT: "8000"
      ACCFORGE_REQUIRE_KEYS: "true"
    ports:
      - ${PUBLISH:-127.0.0.1:8000}:8000
    healthcheck:
      <<: *probe
      test: curl --fail-with-body --silent --show-error --noproxy '*' http://127.0.0.1:$$ACCFORGE_PORT/readyz

  cpu-worker:
    <<: *node
    command: [accforge, worker, --queues, cpu]
    environment:
      <<: *node-environment
      ACCFORGE_WORKERS: ${WORKERS_PER_NODE:-2}
    deploy:
      replicas: ${CPU_NODES:-2}

  gpu-worker:
    <<: *node
    profiles: [gpu]
    image: accforge:gpu
    build: { context: ., target: gpu }
    command: [accforge, worker, --queues, gpu]
    environment:
      <<: *node-environment
      ACCFORGE_WORKERS: "1"
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }

volumes:
  database:
