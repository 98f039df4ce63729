# Prefect, PostgreSQL and a worker. See docs/deploying.md for the variables.
name: sensiflow

x-sensiflow: &sensiflow
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    args:
      EXTRAS: ${EXTRAS:-postgres}
      PACKAGES: ${PACKAGES:-}
  init: true
  restart: unless-stopped

x-client: &client
  PREFECT_API_URL: http://prefect:4200/api
  PREFECT_API_AUTH_STRING: admin:${PREFECT_PASSWORD:?choose a password for Prefect}

x-monitors: &monitors
  - ${MONITORS:-.}:/monitors:ro

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: sensiflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password of letters and digits for PostgreSQL}
      POSTGRES_DB: prefect  # Sensiflow makes its own database at its first run
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sensiflow, --dbname, prefect]
      interval: 5s
      retries: 20

  prefect:
    <<: *sensiflow
    command: [prefect, server, start, --host, 0.0.0.0]
    environment:
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://sensiflow:${POSTGRES_PASSWORD:?}@postgres/prefect
      PREFECT_SERVER_API_AUTH_STRING: admin:${PREFECT_PASSWORD:?}
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
    ports:
      - 127.0.0.1:4200:4200
    depends_on:
      postgres:
        condition: service_healthy
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 5s
      retries: 40

  # Makes the work pool and the deployments, and ends.
  deploy:
    <<: *sensiflow
    restart: "no"
    command:
      - sh
      - -c
      - >-
        sensiflow serve --check /monitors/sensiflow.toml &&
        prefect work-pool create sensiflow --type process --overwrite &&
        prefect --no-prompt deploy --all --prefect-file /monitors/prefect.yaml
    environment: *client
    volumes: *monitors
    depends_on:
      prefect:
        condition: service_healthy

  worker:
    <<: *sensiflow
    command: [prefect, worker, start, --pool, sensiflow, --limit, "2"]
    environment:
      <<: *client
      SENSIFLOW_DB: postgresql://sensiflow:${POSTGRES_PASSWORD:?}@postgres/sensiflow
      ALERT_URL: ${ALERT_URL:?give the Apprise URL that alerts go to}
    volumes: *monitors
    depends_on:
      deploy:
        condition: service_completed_successfully

volumes:
  postgres:
