# Untested: no container engine has run this.
# POSTGRES_PASSWORD=... docker compose -f deploy/compose.yaml up --scale worker=2
x-tollmap: &tollmap
  build: { context: .., dockerfile: deploy/Dockerfile }
  environment:
    TOLLMAP_DB: postgresql://tollmap@db/tollmap
    PGPASSWORD: ${POSTGRES_PASSWORD:?}
  depends_on:
    db: { condition: service_healthy }
  restart: unless-stopped

services:
  db:
    image: postgres:15
    environment:
      POSTGRES_USER: tollmap
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username tollmap
      interval: 5s
    volumes: [db:/var/lib/postgresql/data]
    restart: unless-stopped
  api:
    <<: *tollmap
    command: run --use-workers --host 0.0.0.0
    ports: ["127.0.0.1:8000:8000"]
    volumes: [home:/home/tollmap]
  worker:
    <<: *tollmap
    command: worker

volumes:
  db:
  home:
