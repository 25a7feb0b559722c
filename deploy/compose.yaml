# Keepwell on one machine, behind TLS. It needs a file `.env` beside this one: see docs/reference/deploy.md.
name: keepwell

x-keepwell: &keepwell
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: .env
  environment:
    KEEPWELL_PUBLIC_URL: https://${DOMAIN:?Set DOMAIN in deploy/.env}
    KEEPWELL_SECRET_KEY: ${KEEPWELL_SECRET_KEY:?Set KEEPWELL_SECRET_KEY in deploy/.env}
    KEEPWELL_DATABASE_URL: postgresql://keepwell:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in deploy/.env}@postgres/keepwell
    KEEPWELL_BROKER_URL: redis://valkey:6379/0
    KEEPWELL_TRUSTED_PROXIES: "1"
    # Only on the project's own network: the port is neither published nor proxied.
    KEEPWELL_METRICS_HOST: 0.0.0.0
    KEEPWELL_METRICS_PORT: "9464"
  volumes:
    - files:/var/lib/keepwell
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  restart: unless-stopped
  depends_on:
    migrate: { condition: service_completed_successfully }
    valkey: { condition: service_healthy }

services:
  migrate:
    <<: *keepwell
    command: [keepwell, migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *keepwell
    command: [keepwell, web, --host, 0.0.0.0]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://localhost:8000/readyz')"]
      start_period: 60s

  worker:
    <<: *keepwell
    command: [keepwell, worker]

  scheduler:
    <<: *keepwell
    command: [keepwell, scheduler]

  postgres:
    image: pgvector/pgvector:pg18
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: keepwell
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql
    shm_size: 1gb # for building vector indexes in parallel
    healthcheck:
      # Over TCP: while it makes the database, the image runs a passing server on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, keepwell]
      interval: 2s
      retries: 30
    restart: unless-stopped

  valkey:
    image: valkey/valkey:9
    # It carries only ids, and a job that it loses is sent again.
    command: [valkey-server, --save, ""]
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 2s
    restart: unless-stopped

  proxy:
    image: caddy:2
    environment:
      DOMAIN: ${DOMAIN}
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    restart: unless-stopped

volumes:
  certificates:
  database:
  files:
