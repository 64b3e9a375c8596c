# From the repository's root:
#   docker build -f infra/Dockerfile --target cpu -t tsheg:0.3.0.dev0 .
#   docker build -f infra/Dockerfile --target gpu -t tsheg:0.3.0.dev0-gpu .
FROM python:3.11-slim-bookworm AS wheels
WORKDIR /source
COPY . .
# The kernels are compiled here. On another kind of processor, a container compiles them again.
RUN pip wheel --no-cache-dir --wheel-dir /wheels ".[cluster]"

FROM python:3.11-slim-bookworm AS base
# KubeRay's health probes call wget.
RUN apt-get update && apt-get install -y --no-install-recommends wget && rm -rf /var/lib/apt/lists/*
RUN --mount=from=wheels,source=/wheels,target=/wheels pip install --no-cache-dir --no-index /wheels/*.whl
COPY infra/retry-passing /usr/local/bin/
RUN useradd --create-home --uid 1000 tsheg
ENV NUMBA_CACHE_DIR=/home/tsheg/.cache/numba RAY_USAGE_STATS_ENABLED=0
WORKDIR /home/tsheg
CMD ["tsheg", "--help"]

FROM base AS gpu
# torch's wheel brings its own CUDA libraries; the node supplies the driver.
RUN pip install --no-cache-dir "torch>=2.13" "ray[train]" && python -c "import torch; assert torch.backends.cuda.is_built()"
# The default for --gpus. So a container that was given no GPU, or the wrong driver, stops and says so.
ENV TSHEG_GPUS=1
USER 1000

FROM base AS cpu
USER 1000
