# From the project's root:  docker build -f deploy/Dockerfile -t sensiflow .
FROM python:3.11-slim

# LightGBM and XGBoost need OpenMP.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

ARG EXTRAS=postgres
# The model's libraries, in the versions that it was saved with, such as "scikit-learn==1.6.1 lightgbm==4.6.0".
ARG PACKAGES=""

COPY pyproject.toml README.md LICENSE /build/
COPY src /build/src
COPY cli /build/cli
COPY flows /build/flows
COPY tasks /build/tasks
RUN pip install --no-cache-dir "/build[${EXTRAS}]" ${PACKAGES} \
    && rm -rf /build \
    && useradd --create-home --uid 1000 sensiflow

ENV DO_NOT_TRACK=1 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    MLFLOW_DISABLE_TELEMETRY=true \
    SENSIFLOW_CONFIG=/monitors/sensiflow.toml
USER sensiflow
WORKDIR /home/sensiflow
CMD ["sensiflow", "serve", "/monitors/sensiflow.toml"]
