# Needs POSTGRES_PASSWORD and REDIS_PASSWORD, in .env beside this file. See docs/deployment.md.
x-tagsite: &tagsite
  build:
    context: .
    args:
      TORCH_INDEX: ${TORCH_INDEX:-}
  restart: unless-stopped
  init: true
  stop_grace_period: ${STOP_GRACE:-1h}  # a worker finishes its run first; the others stop at once
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgres://tagsite:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/tagsite
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    TAGSITE_LOG_FORMAT: json
  volumes:
    - home:/data
  depends_on:
    web: {condition: service_healthy}  # which has migrated the database

x-check: &check
  interval: 20s
  timeout: 10s
  start_period: 60s

services:
  web:
    <<: *tagsite
    command: [tagsite, web, --host=0.0.0.0, --port=8000]
    ports:
      - 127.0.0.1:${PORT:-8000}:8000
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      <<: *check
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/health/ready')"]

  worker:
    <<: *tagsite
    command: [tagsite, worker, "--queues=${WORKER_QUEUES:-default,gpu}"]
    healthcheck:
      <<: *check
      test: [CMD, tagsite, is_listening, default]

  # Set WORKER_QUEUES=default too, so that neural runs come only here.
  gpu-worker:
    <<: *tagsite
    profiles: [gpu]
    command: [tagsite, worker, --queues=gpu]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
    healthcheck:
      <<: *check
      test: [CMD, tagsite, is_listening, gpu]

  scheduler:
    <<: *tagsite
    command: [tagsite, scheduler]
    healthcheck:
      <<: *check
      test: [CMD, tagsite, is_listening, schedule]

  postgres:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: tagsite
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *check
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tagsite]

  # It keeps nothing: a lost message is sent again from the database.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      <<: *check
      test: [CMD, redis-cli, -e, ping]

volumes:
  home:
  postgres:
