{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $kafkaPorts := $policy.kafkaPorts | toStrings }}
{{- range splitList "," .Values.kafka.bootstrapServers }}
{{- $kafkaPorts = append $kafkaPorts (splitList ":" . | last) }}
{{- end }}
{{- range $workload := include "oncelog.workloads" . | fromJsonArray }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "oncelog.metadata" (list $ .name) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "oncelog.podLabels" (list $ .) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: {{ toJson $policy.metricsFrom }}
      ports: [{port: 8090}]
    {{- with .ports }}
    - from: {{ get $policy $workload.clients | toJson }}
      ports:
        {{- range . }}
        - port: {{ . }}
        {{- end }}
    {{- end }}
    {{- if eq .component "access" }}
    - from:
        - podSelector:
            matchLabels: {{- include "oncelog.podLabels" (list $ (dict "component" "strategy" "name" "strategy")) | nindent 14 }}
      ports: [{port: 8081}]
    {{- end }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- if eq .component "strategy" }}
    - to:
        - podSelector:
            matchLabels: {{- include "oncelog.podLabels" (list $ (dict "component" "access" "name" "access")) | nindent 14 }}
      ports: [{port: 8081}]
    {{- else }}
    - to: {{ toJson $policy.kafkaTo }}
      ports:
        {{- range uniq $kafkaPorts }}
        - port: {{ . }}
        {{- end }}
    {{- end }}
    {{- if .outbound }}
    - to: {{ toJson $policy.outboundTo }}
    {{- end }}
{{- end }}
{{- end }}
