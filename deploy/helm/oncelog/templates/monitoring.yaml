{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "oncelog.metadata" (list . "pods") | nindent 2 }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "oncelog.selector" . | nindent 6 }}
      oncelog/scrape: "true"
  endpoints:
    - port: admin
      interval: {{ $monitoring.interval }}
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ include "oncelog.job" . | quote }}}
        - {action: replace, targetLabel: component, sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]}
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_name]}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "oncelog.metadata" (list . "alerts") | nindent 2 }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- .Files.Get "rules.yaml"
    | replace `job="oncelog"` (printf "job=%q" (include "oncelog.job" .))
    | replace "docs/runbook.md" $monitoring.runbookUrl
    | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboards }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "oncelog.metadata" (list . "dashboards") | nindent 2 }}
    grafana_dashboard: "1"
data:
  {{- range $path, $text := .Files.Glob "dashboards/*.json" }}
  oncelog-{{ base $path }}: {{ toString $text | toJson }}
  {{- end }}
{{- end }}
