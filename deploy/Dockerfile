# One image for Prefect's server and worker, and for Dask's scheduler and workers.
# From the top of the repository: docker build --file deploy/Dockerfile --tag patrec .
FROM python:3.11-slim-bookworm

RUN apt-get update && apt-get install -y --no-install-recommends djvulibre-bin && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/patrec
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY patrec_dask patrec_dask
COPY flows flows
RUN python -m venv venv && venv/bin/pip install --no-cache-dir --constraint constraints.txt '.[s3]'
COPY deploy/prefect.yaml deploy/prefect.yaml

ENV PATH=/opt/patrec/venv/bin:$PATH
ENV DO_NOT_TRACK=1 PREFECT_SERVER_ANALYTICS_ENABLED=false PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false
ENV PREFECT_HOME=/tmp/prefect PREFECT_SERVER_UI_STATIC_DIRECTORY=/tmp/prefect/ui NUMBA_CACHE_DIR=/tmp/numba HOME=/tmp
# A task that waits on a worker would be blamed with one that kills it. Dask's plain pages show file names.
ENV DASK_DISTRIBUTED__SCHEDULER__WORKER_SATURATION=1.0 DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL=60s
ENV DASK_DISTRIBUTED__WORKER__HTTP__ROUTES=[] DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES="['distributed.http.health','distributed.http.statics']"
# Dask would keep its last thousand messages, with the arguments of all the tasks in them.
ENV DASK_DISTRIBUTED__ADMIN__LOW_LEVEL_LOG_LENGTH=0

USER 1000
CMD ["patrec", "--help"]
