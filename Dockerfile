FROM python:3.11-slim AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/countersign \
    && /opt/countersign/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.11-slim
# gettext is for `countersign translate`.
RUN apt-get update \
    && apt-get install -y --no-install-recommends gettext \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --home-dir /data --shell /usr/sbin/nologin countersign \
    && install -d -o countersign -g countersign -m 700 /data
COPY --from=build /opt/countersign /opt/countersign
ENV PATH=/opt/countersign/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    COUNTERSIGN_HOME=/data \
    COUNTERSIGN_MODEL_CACHE=/data/models
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
CMD ["countersign", "serve", "--host", "0.0.0.0"]
