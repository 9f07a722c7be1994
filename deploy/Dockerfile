# From the top of the checkout: docker build --file deploy/Dockerfile --tag tidings .
FROM debian:12-slim AS build
WORKDIR /source
COPY deploy/packages deploy/install-packages deploy/
RUN deploy/install-packages build package
COPY . .
RUN deploy/package

FROM debian:12-slim
# redis-server is for `demo`, and curl for the health check.
RUN --mount=from=build,source=/source/build,target=/build \
    apt-get update \
    && apt-get install --yes --no-install-recommends \
        /build/tidings_*.deb ca-certificates curl redis-server \
    && rm -rf /var/lib/apt/lists/*
USER tidings
WORKDIR /var/lib/tidings
VOLUME /var/lib/tidings
# Listening beyond loopback needs TIDINGS_TOKEN too.
ENV TIDINGS_DATA=/var/lib/tidings TIDINGS_LISTEN=0.0.0.0:8420
EXPOSE 8420
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8420/healthz"]
ENTRYPOINT ["tidings"]
CMD ["run"]
