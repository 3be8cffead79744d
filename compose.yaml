# See docs/deployment.md. Settings come from .env, beside this file.
name: countersign

x-app: &app
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 40s
  env_file: .env
  environment:
    DATABASE_URL: postgres://countersign:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/countersign
    REDIS_URL: redis://redis:6379/0
    # A proxy on the host arrives from Docker's own network, not from 127.0.0.1.
    FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-10.0.0.0/8,172.16.0.0/12,192.168.0.0/16}
  volumes:
    - data:/data # the secret key, translations and the embedding model, which all processes share
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }
  logging: &logging
    driver: local # It rotates, unlike the default.

services:
  migrate:
    <<: *app
    command: [countersign, migrate]
    restart: "no"
    healthcheck: { disable: true }
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *app
    ports:
      - 127.0.0.1:8000:8000 # Loopback only: the server believes the forwarding headers that arrive here.

  worker:
    <<: *app
    command: [celery, -A, config.celery, worker, --pool=threads, --concurrency=8]
    healthcheck:
      test: [CMD-SHELL, 'celery -b "$$REDIS_URL" inspect ping -t 10 -d "celery@$$(hostname)"']
      interval: 60s
      timeout: 30s
      start_period: 60s

  beat:
    <<: *app
    command: [celery, -A, config.celery, beat]
    healthcheck: { disable: true } # It answers no requests. If it exits, it is restarted.

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: countersign
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that first sets the database up answers on its socket too.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, countersign]
      interval: 5s
      start_period: 60s
    logging: *logging

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # It holds nothing that must outlive it.
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
    logging: *logging

volumes:
  data:
  postgres:
