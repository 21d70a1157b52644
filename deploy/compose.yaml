# Prefect on PostgreSQL, a worker of its pool, and a Dask cluster. See docs/cluster.md.
# The passwords come from the environment, and the keys from the folder in PATREC_KEYS.
name: patrec

x-image: &image
  image: patrec
  build: { context: .., dockerfile: deploy/Dockerfile }
  restart: unless-stopped

x-tls: &tls
  DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION: "True"
  DASK_DISTRIBUTED__COMM__TLS__CA_FILE: /run/secrets/dask.crt
  DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__CERT: /run/secrets/dask.pem
  DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT: /run/secrets/dask.pem
  DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT: /run/secrets/dask.pem

x-dask: &dask
  <<: *image
  user: ${PATREC_USER:-1000}
  environment: *tls
  secrets: [dask.crt, dask.pem]
  volumes:
    - ${PATREC_ARCHIVE:?the folder of scans}:/archive:ro
    - ${PATREC_OUT:?the folder for the results}:/out

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?any long random text}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck: { test: [CMD, pg_isready, -U, prefect], interval: 5s }

  prefect:
    <<: *image
    command: prefect server start --host 0.0.0.0
    depends_on: { database: { condition: service_healthy } }
    environment:
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://prefect:${POSTGRES_PASSWORD}@database/prefect
      PREFECT_SERVER_API_AUTH_STRING: patrec:${PREFECT_PASSWORD:?any long random text}
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
    ports: [127.0.0.1:4200:4200]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 5s
      start_period: 2m

  pool:
    <<: *dask
    command: prefect worker start --pool patrec --type process
    depends_on: { prefect: { condition: service_healthy } }
    environment:
      <<: *tls
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_API_AUTH_STRING: patrec:${PREFECT_PASSWORD}
      PATREC_ARCHIVE: /archive
      PATREC_OUT: /out
      PATREC_SCHEDULER: tls://scheduler:8786

  scheduler:
    <<: *dask
    command: dask scheduler --protocol tls --port 8786 --dashboard-address :8787
    ports: [127.0.0.1:8787:8787]

  workers:
    <<: *dask
    command: dask worker tls://scheduler:8786 --nworkers ${PATREC_WORKERS:-4} --nthreads 1 --no-dashboard
    depends_on: [scheduler]

secrets:
  dask.crt: { file: "${PATREC_KEYS:?the folder with dask.crt and dask.pem}/dask.crt" }
  dask.pem: { file: "${PATREC_KEYS}/dask.pem" }

volumes:
  database:
