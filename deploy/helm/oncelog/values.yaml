# docs/kubernetes.md explains the chart.

image:
  repository: oncelog # Build deploy/Dockerfile, and push it to a registry of yours.
  tag: "" # The chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: []

# oncelog.yaml, as in docs/configuration.md. The chart adds data_dir, drain_timeout, the listeners, tokens and brokers.
config:
  sources:
    - {name: app, write_keys: ["${WRITE_KEY}"]}
  flows:
    - {name: all, events: ["*"]}

kafka:
  bootstrapServers: kafka:9092
  sasl:
    mechanism: "" # PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.
    secret: "" # Has the keys `username` and `password`.
  tls:
    enabled: false
    caSecret: "" # Has the key `ca.crt`. Without it, the system's authorities are trusted.
    clientSecret: "" # Has the keys `tls.crt` and `tls.key`, for mutual TLS.

# A Secret with WRITE_KEY, ADMIN_TOKEN, READ_TOKEN, FEED_TOKEN and STRATEGY_TOKEN. Without one, the chart makes it from
# random values, and keeps those on upgrades.
tokensSecret: ""

# For every pod: what `config` refers to, such as passwords, S3 keys, certificates and lookup files.
envFrom: []
volumes: []
volumeMounts: []
serviceAccountAnnotations: {}

# Each service's own block is laid over this one.
defaults:
  replicas: 1
  drainSeconds: 20
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 1Gi}
  autoscaling: {enabled: false, minReplicas: 1, maxReplicas: 2, cpuPercent: 70}
  nodeSelector: {kubernetes.io/arch: amd64} # The image runs on nothing else.
  tolerations: []
  affinity: {}
  podAnnotations: {}

access:
  replicas: 2
  drainSeconds: 300 # How long a pod that is going may take to ship its log.
  withdrawSeconds: 15 # How long it serves before that, while load balancers forget it.
  resources:
    requests: {cpu: 500m, memory: 512Mi}
  autoscaling: {enabled: true, minReplicas: 2, maxReplicas: 10}
  storage: {size: 15Gi, className: ""} # More than access.disk_cap and access.feed.keep together.
  service: {type: ClusterIP, annotations: {}}

fanout: {}

# One Deployment for each flow. `flowOverrides` lays a block over this one, by the flow's name.
flow: {}
flowOverrides: {}

filter:
  replicas: 2
  resources: # More than filter.memory_budget.
    requests: {cpu: 500m, memory: 1536Mi}
    limits: {memory: 2Gi}
  storage: {size: 100Gi, className: ""}

strategy:
  enabled: true
  storage: {size: 1Gi, className: ""} # Only with config.strategy.push, for its cursors.
  service: {type: ClusterIP, annotations: {}}

monitor:
  enabled: true
  resources:
    requests: {cpu: 100m}

# Runs if `config` has `archive`.
archive:
  claim: "" # If config.archive.uri is a folder: the PersistentVolumeClaim to mount there.
  resources:
    requests: {memory: 512Mi}
    limits: {memory: 2Gi}

# Runs if `config` has `aggregates`.
aggregate:
  storage: {size: 10Gi, className: ""}
  service: {type: ClusterIP, annotations: {}}

console:
  enabled: true
  resources:
    requests: {cpu: 50m}
  service: {type: ClusterIP, annotations: {}}

# For access's HTTP port.
ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

# The chart makes a PriorityClass for each, unless `existing` names one.
priorityClasses:
  core: {value: 1000, existing: ""}
  fast: {value: 500, existing: ""}
  best-effort: {value: -5, existing: ""}

# Each `from` and `to` is a list of NetworkPolicy peers, and an empty list means anybody.
networkPolicy:
  enabled: true
  eventsFrom: []
  readersFrom: [{podSelector: {}}] # Of strategy, aggregate and console.
  metricsFrom:
    - podSelector: {}
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
  kafkaTo: []
  kafkaPorts: [] # Those that brokers advertise, besides the ports in kafka.bootstrapServers.
  outboundTo: [] # S3, webhooks, lookup databases and the targets of strategy.push.

monitoring:
  # A ServiceMonitor and a PrometheusRule, which need the Prometheus operator.
  enabled: false
  labels: {}
  interval: 15s
  runbookUrl: docs/runbook.md # Where your team reads that page.
  dashboards: false # A ConfigMap for Grafana's sidecar.
