# Untried. Put SECRET_KEY and POSTGRES_PASSWORD (letters and digits) in a file .env beside this one, then:
#   docker compose up --detach
#   docker compose exec web sluiceway createsuperuser
name: sluiceway

x-sluiceway: &sluiceway
  build: {context: ../../.., dockerfile: examples/deploy/compose/Dockerfile}
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://sluiceway:${POSTGRES_PASSWORD:?}@postgres/sluiceway
    REDIS_URL: redis://redis:6379/0
    SECRET_KEY: ${SECRET_KEY:?}
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_started}

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: sluiceway
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=localhost, --username=sluiceway]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

  migrate:
    <<: *sluiceway
    command: [sluiceway, migrate, --no-input]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *sluiceway
    command: [gunicorn, sluiceway.config.wsgi, --bind=0.0.0.0:8000, --workers=2, --threads=8]
    ports: ["127.0.0.1:8000:8000"]

  dispatcher:
    <<: *sluiceway
    command: [sluiceway, dispatcher]
    deploy: {replicas: 2}

  workers:
    <<: *sluiceway
    command: [sluiceway, workers]
    deploy: {replicas: 2}
    stop_grace_period: 90s # Longer than SLUICEWAY_DRAIN_TIMEOUT.
    depends_on: # So that they stop first, and their last results are recorded.
      dispatcher: {condition: service_started}

volumes:
  database:
