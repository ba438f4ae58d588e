# A team's Prefect and MLflow on PostgreSQL, and one worker. See docs/clusters.md.
name: larp

x-larp: &larp
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  restart: unless-stopped

x-patience: &patience
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 2m

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: larp
      POSTGRES_PASSWORD: &database-password ${LARP_DATABASE_PASSWORD:?choose a password}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      <<: *patience
      # Over TCP, since the server that runs databases.sql answers on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, larp]

  prefect:
    <<: *larp
    command: prefect server start --host 0.0.0.0 --port 4200
    environment:
      PGPASSWORD: *database-password
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://larp@postgres:5432/prefect
      # Whoever can call this API can run a command on the worker.
      PREFECT_SERVER_API_AUTH_STRING: &prefect-login larp:${LARP_PREFECT_PASSWORD:?choose a password}
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /state/ui
      PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE: "200"
      PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_READ_BATCH_SIZE: "200"
    ports:
      - 127.0.0.1:4200:4200
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:4200/api/health').raise_for_status()"]

  mlflow:
    <<: *larp
    command: >-
      mlflow server --host 0.0.0.0 --port 5000 --workers 1
      --backend-store-uri postgresql+psycopg2://larp@postgres:5432/mlflow
      --artifacts-destination /state/artifacts
      --allowed-hosts mlflow:5000,localhost:5000,127.0.0.1:5000
    environment:
      PGPASSWORD: *database-password
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    ports:
      - 127.0.0.1:5000:5000
    volumes:
      - mlflow:/state
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:5000/health').raise_for_status()"]

  worker:
    <<: *larp
    command: prefect worker start --type process --pool larp --limit 1 --with-healthcheck
    environment:
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_UI_URL: http://127.0.0.1:4200
      PREFECT_API_AUTH_STRING: *prefect-login
      PREFECT_WORKER_WEBSERVER_HOST: 127.0.0.1
      PREFECT_WORKER_WEBSERVER_PORT: "8080"
      MLFLOW_TRACKING_URI: http://mlflow:5000
      LARP_DATA: /work
    volumes:
      - worker:/state
      - type: bind
        source: ${LARP_WORK:?name the folder with your data and settings}
        target: /work
        bind: { create_host_path: false } # Docker would make it root's, and no run could write there
    depends_on:
      prefect: { condition: service_healthy }
      mlflow: { condition: service_healthy }
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8080/health').raise_for_status()"]

volumes:
  postgres:
  mlflow:
  worker:
