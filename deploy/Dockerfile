# docker build --platform linux/amd64 -f deploy/Dockerfile -t oncelog:0.1.0 .
FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl make
WORKDIR /src
# The toolchain has a layer of its own, which a change to the code leaves alone.
COPY Makefile environment.yml ./
COPY scripts/in-env scripts/install-env scripts/install-datasketches scripts/
RUN make .env/build/.installed
COPY . .
# A new clone's dates would make that layer look out of date.
RUN --mount=type=cache,target=/ccache CCACHE_DIR=/ccache make --assume-old=.env/build/.installed package

FROM debian:12-slim
# Kubernetes needs the user as a number. curl is for health checks. The slim image would leave out the licences.
RUN --mount=from=build,source=/src/dist,target=/dist \
    groupadd --gid 10001 oncelog && \
    useradd --uid 10001 --gid 10001 --home-dir /var/lib/oncelog --shell /usr/sbin/nologin oncelog && \
    apt-get update && \
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      -o 'Dpkg::Options::=--path-include=/usr/share/doc/oncelog*' /dist/oncelog_*.deb curl && \
    rm -rf /var/lib/apt/lists/* && \
    install -d -o oncelog -g oncelog /srv/archive && \
    chmod 755 /etc/oncelog
COPY deploy/image.yaml /etc/oncelog/oncelog.yaml
USER 10001:10001
WORKDIR /etc/oncelog
EXPOSE 8080 8081
ENTRYPOINT ["oncelog"]
CMD ["standalone"]
