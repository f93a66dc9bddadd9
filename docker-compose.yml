# The whole pipeline on one machine: `docker compose up --build`. See docs/install.md.
name: oncelog

x-oncelog: &oncelog
  image: oncelog:0.1.0
  pull_policy: never # access builds it.
  platform: linux/amd64
  restart: unless-stopped
  stop_grace_period: 30s # Longer than drain_timeout.
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # These defaults are public. Set your own in the shell before you open a port beyond loopback.
  environment:
    WRITE_KEY: ${ONCELOG_WRITE_KEY:-wk_test_123}
    ADMIN_TOKEN: ${ONCELOG_ADMIN_TOKEN:-local-admin}
    READ_TOKEN: ${ONCELOG_READ_TOKEN:-local-read}
    FEED_TOKEN: ${ONCELOG_FEED_TOKEN:-local-feed}
    STRATEGY_TOKEN: ${ONCELOG_STRATEGY_TOKEN:-local-strategy}
  # A folder, so that a file which an editor replaces is seen and reloaded.
  volumes: [&config "./deploy/compose/oncelog:/etc/oncelog:ro"]
  depends_on:
    kafka: {condition: service_healthy}
  healthcheck:
    test: [CMD, curl, -fsS, "http://127.0.0.1:8090/readyz"]
    interval: 5s
    start_period: 2m

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    stop_grace_period: 1m
    command: [/etc/oncelog-kafka/run-broker.sh, /etc/oncelog-kafka/server.properties]
    environment:
      CLASSPATH: /opt/kafka/libs/*
      JAVA_TOOL_OPTIONS: -Xmx1g
    volumes: ["./deploy/kafka:/etc/oncelog-kafka:ro", "kafka:/var/lib/kafka/data"]
    ports: ["127.0.0.1:9092:9092"]
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/19092"]
      interval: 5s
      start_period: 2m

  access:
    <<: *oncelog
    build: {context: ., dockerfile: deploy/Dockerfile}
    command: [access]
    volumes: [*config, "access:/var/lib/oncelog"]
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:8081:8081"]

  fanout:
    <<: *oncelog
    command: [fanout]

  flow:
    <<: *oncelog
    command: [flow]
    volumes: [*config, "flow:/var/lib/oncelog"]

  filter:
    <<: *oncelog
    command: [filter]
    volumes: [*config, "filter:/var/lib/oncelog"]

  strategy:
    <<: *oncelog
    command: [strategy]
    cpu_shares: 512
    volumes: [*config, "strategy:/var/lib/oncelog"]
    ports: ["127.0.0.1:8082:8082"]

  monitor:
    <<: *oncelog
    command: [monitor]
    cpu_shares: 128

  archive:
    <<: *oncelog
    command: [archive]
    volumes: [*config, "archive:/srv/archive"]

  aggregate:
    <<: *oncelog
    command: [aggregate]
    volumes: [*config, "aggregate:/var/lib/oncelog"]
    ports: ["127.0.0.1:8092:8090", "127.0.0.1:8093:8091"]

  console:
    <<: *oncelog
    command: [console]
    volumes: [*config, "console:/var/lib/oncelog"]
    ports: ["127.0.0.1:8090:8090", "127.0.0.1:8091:8091"]

  demo:
    <<: *oncelog
    profiles: [demo]
    entrypoint: [/demo/send.sh]
    command: ["http://access:8080"]
    init: true
    volumes: ["./deploy/compose/demo:/demo:ro"]
    depends_on:
      access: {condition: service_healthy}
    healthcheck: {disable: true}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    command: [--config.file=/etc/prometheus/prometheus.yaml, --storage.tsdb.path=/prometheus, "--web.listen-address=0.0.0.0:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 5s
      start_period: 1m

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/pipeline.json
    volumes:
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    depends_on:
      prometheus: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 5s
      start_period: 1m

volumes:
  kafka:
  access:
  flow:
  filter:
  strategy:
  archive:
  aggregate:
  console:
  prometheus:
  grafana:
