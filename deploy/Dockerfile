# From the repository's root: docker build --file deploy/Dockerfile --tag keepwell .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml requirements.lock README.md ./
COPY apps apps
COPY platform platform
COPY templates templates
RUN python -m venv /opt/keepwell/venv \
    && /opt/keepwell/venv/bin/pip install --no-cache-dir --constraint requirements.lock '.[s3]'
RUN KEEPWELL_CACHE_DIR=/opt/keepwell/cache /opt/keepwell/venv/bin/keepwell models fetch \
    && chmod -R a+rX /opt/keepwell/cache

FROM python:3.11-slim
RUN useradd --uid 10001 --no-create-home --home-dir /var/lib/keepwell keepwell \
    && install --directory --owner keepwell --group keepwell --mode 700 /var/lib/keepwell
COPY --from=build /opt/keepwell /opt/keepwell
# glibc otherwise keeps a heap for each thread, and gives little of any back.
ENV MALLOC_ARENA_MAX=2 \
    PATH=/opt/keepwell/venv/bin:$PATH \
    KEEPWELL_CACHE_DIR=/opt/keepwell/cache \
    KEEPWELL_DATA_DIR=/var/lib/keepwell \
    KEEPWELL_LOG_FORMAT=json
USER 10001
EXPOSE 8000
CMD ["keepwell", "web", "--host", "0.0.0.0"]
