{{- range $workload := include "oncelog.workloads" . | fromJsonArray }}
---
# Names every pod, also one that is starting or going, for Prometheus and for strategy.
apiVersion: v1
kind: Service
metadata: {{- include "oncelog.metadata" (list $ (print .name "-pods")) | nindent 2 }}
    oncelog/scrape: "true"
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "oncelog.podLabels" (list $ .) | nindent 4 }}
  ports: [{name: admin, port: 8090}]
{{- if .service }}
---
apiVersion: v1
kind: Service
metadata: {{- include "oncelog.metadata" (list $ .name) | nindent 2 }}
  annotations: {{ toJson .service.annotations }}
spec:
  type: {{ .service.type }}
  selector: {{- include "oncelog.podLabels" (list $ .) | nindent 4 }}
  ports:
    {{- range $name, $port := .ports }}
    - {name: {{ $name }}, port: {{ $port }}}
    {{- end }}
{{- end }}
{{- end }}
