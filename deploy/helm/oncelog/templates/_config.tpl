{{- define "oncelog.kafkaClient" -}}
{{- with .Values.kafka -}}
bootstrap.servers: {{ .bootstrapServers | quote }}
{{- if .sasl.mechanism }}
security.protocol: {{ .tls.enabled | ternary "SASL_SSL" "SASL_PLAINTEXT" }}
sasl.mechanism: {{ .sasl.mechanism }}
sasl.username: ${KAFKA_USERNAME}
sasl.password: ${KAFKA_PASSWORD}
{{- else if .tls.enabled }}
security.protocol: SSL
{{- end }}
{{- if and (or .tls.caSecret .tls.clientSecret) (not .tls.enabled) }}
{{- fail "kafka.tls names a Secret, so set kafka.tls.enabled too" }}
{{- end }}
{{- if and .sasl.secret (not .sasl.mechanism) }}
{{- fail "kafka.sasl.secret needs kafka.sasl.mechanism" }}
{{- end }}
{{- if .tls.caSecret }}
ssl.ca.location: /etc/kafka-ca/ca.crt
{{- end }}
{{- if .tls.clientSecret }}
ssl.certificate.location: /etc/kafka-client/tls.crt
ssl.key.location: /etc/kafka-client/tls.key
{{- end }}
{{- end }}
{{- end }}

{{- define "oncelog.baseConfig" -}}
data_dir: /var/lib/oncelog
drain_timeout: ${DRAIN_TIMEOUT}
kafka:
  client: {{- include "oncelog.kafkaClient" . | nindent 4 }}
access:
  http: "0.0.0.0:8080"
  grpc: "0.0.0.0:8081"
  {{- if .Values.strategy.enabled }}
  feed: {token: "${FEED_TOKEN}"}
  {{- end }}
admin:
  http: "0.0.0.0:8090"
  grpc: "0.0.0.0:8091"
  token: ${ADMIN_TOKEN}
  read_token: ${READ_TOKEN}
{{- if .Values.strategy.enabled }}
strategy:
  grpc: "0.0.0.0:8082"
  follow:
    nodes: ["{{ include "oncelog.name" . }}-access-pods:8081"]
  tokens:
    - {name: default, token: "${STRATEGY_TOKEN}"}
{{- end }}
{{- end }}

{{- define "oncelog.config" -}}
{{ mergeOverwrite (include "oncelog.baseConfig" . | fromYaml) (deepCopy .Values.config) | toYaml }}
{{- end }}

{{/* Takes (list ROOT WORKLOAD). Changes when a setting does that the workload cannot reload. */}}
{{- define "oncelog.restartChecksum" -}}
{{- $config := include "oncelog.config" (first .) | fromYaml -}}
{{- $component := (last .).component -}}
{{- $fixed := omit $config "sources" "flows" "monitor" "aggregates" "strategy" -}}
{{- range $owner := list "access" "filter" "archive" "console" -}}
  {{- if ne $owner $component }}{{ $fixed = omit $fixed $owner }}{{ end -}}
{{- end -}}
{{- if eq $component "strategy" -}}
  {{- $_ := set $fixed "strategy" (omit $config.strategy "follow" "tokens" "push") -}}
{{- else if eq $component "filter" -}}
  {{- /* It divides its memory among the partitions as it starts. */ -}}
  {{- range $config.flows }}{{ $_ := set $fixed (print "flow." .name) .partitions }}{{ end -}}
{{- end -}}
{{ toJson $fixed | sha256sum }}
{{- end }}
