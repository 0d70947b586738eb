# docker build --target cpu --tag accforge:cpu .    the API, the migration and CPU nodes
# docker build --target gpu --tag accforge:gpu .    GPU nodes: adds nvcc and PyCUDA

FROM node:26-trixie-slim AS node
# Not newer than 13.0, because driver 580 cannot load newer PTX.
FROM nvidia/cuda:13.0.3-devel-ubuntu24.04 AS cuda


FROM python:3.15-slim-trixie AS base
# A run compiles its program with g++, and checks it with nm and addr2line. curl is for health checks.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends binutils curl g++ \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home accforge \
    && install -d -o accforge -m 700 /var/lib/accforge \
    && python3 -m venv /opt/accforge
ENV PATH=/opt/accforge/bin:/usr/local/cuda/bin:$PATH ACCFORGE_DATA_DIR=/var/lib/accforge PIP_NO_CACHE_DIR=1
COPY requirements.lock /install/


FROM base AS wheel
COPY --from=node /usr/local /opt/node
ENV PATH=/opt/node/bin:$PATH
WORKDIR /source
COPY frontend/package.json frontend/package-lock.json frontend/
RUN npm --prefix frontend ci --omit=dev
COPY pyproject.toml README.md LICENSE ./
COPY scripts/build_page.py scripts/
COPY examples examples
COPY frontend frontend
COPY migrations migrations
COPY service service
RUN pip wheel --no-deps --wheel-dir /wheel .


# A separate stage, so that a change of the source does not rebuild PyCUDA. Its wheel has no stub libcuda.
FROM base AS pycuda
COPY --from=cuda /usr/local/cuda-13.0 /usr/local/cuda
COPY scripts/install-pycuda /install/
RUN PIP_CONSTRAINT=/install/requirements.lock /install/install-pycuda /opt/accforge \
    && install -D --target-directory=/wheel /root/.cache/accforge/pycuda-*/pycuda-*.whl


FROM base AS application
COPY --from=wheel /wheel /install
RUN pip install --constraint /install/requirements.lock "$(ls /install/*.whl)[postgres]"
USER 10001
WORKDIR /home/accforge
# Builds the runner, which the first run would wait for. A wheel whose page failed to build stops here.
RUN python -c "from accforge.device.build.toolchain import get_runner_path; get_runner_path()" \
    && accforge doctor --require playground --require postgresql-driver


FROM application AS gpu
USER root
COPY --from=cuda /usr/local/cuda-13.0 /usr/local/cuda
COPY --from=pycuda /wheel /install
RUN pip install --constraint /install/requirements.lock /install/pycuda-*.whl
USER 10001
# NVIDIA's Container Toolkit mounts the driver libraries of these capabilities.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
RUN accforge doctor --require nvcc
CMD ["accforge", "worker", "--queues", "gpu"]


# Last, so that it is the default target.
FROM application AS cpu
EXPOSE 8000
CMD ["accforge", "serve", "--host", "0.0.0.0"]
