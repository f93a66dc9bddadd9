# The Prometheus of docker-compose.yml.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [rules.yaml]

scrape_configs:
  - job_name: oncelog
    static_configs:
      - {targets: ["access:8090"], labels: {component: access}}
      - {targets: ["fanout:8090"], labels: {component: fanout}}
      - {targets: ["flow:8090"], labels: {component: flow}}
      - {targets: ["filter:8090"], labels: {component: filter}}
      - {targets: ["strategy:8090"], labels: {component: strategy}}
      - {targets: ["monitor:8090"], labels: {component: monitor}}
      - {targets: ["archive:8090"], labels: {component: archive}}
      - {targets: ["aggregate:8090"], labels: {component: aggregate}}
      - {targets: ["console:8090"], labels: {component: console}}
