# physd, physctl and the viewer. See docs/deployment.md.
#
#   docker build -t physd .

# Any Debian 12.
ARG BASE=docker.io/library/debian:12-slim

FROM ${BASE} AS viewer
WORKDIR /source
COPY scripts/install-packages scripts/build-web scripts/gather-notices scripts/
RUN scripts/install-packages ca-certificates npm
COPY proto proto
COPY examples/scenes examples/scenes
COPY clients clients
RUN scripts/build-web

FROM ${BASE} AS package
WORKDIR /source
COPY . .
RUN scripts/install-packages dpkg-dev file && scripts/build installable
COPY --from=viewer /source/build/share build/share
# The package knows which libraries the programs need.
RUN cd build && cpack

FROM ${BASE}
# Not a bind mount, whose changes buildah's cache does not notice.
COPY --from=package /source/build/packages/physd_*.deb /packages/
RUN apt-get -qq update \
    && DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends \
        ca-certificates /packages/physd_*.deb \
    && apt-get clean && rm -r /packages /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /var/lib/physd --shell /usr/sbin/nologin physd \
    && install -d -o physd -g physd -m 700 /var/lib/physd

# All addresses, of IPv6 too. The daemon does not start on them without a token or a
# client authority.
ENV PHYSD_LISTEN=0.0.0.0:50051 PHYSD_HTTP=0.0.0.0:8080 PHYSD_DATA_DIR=/var/lib/physd
USER 10001:10001
VOLUME /var/lib/physd
EXPOSE 50051 8080
# The start period is for recovering durable worlds.
HEALTHCHECK --interval=5s --timeout=5s --start-period=10m CMD ["physctl", "health"]
CMD ["physd", "serve"]
