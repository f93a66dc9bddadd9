{{- range $tier, $class := .Values.priorityClasses }}
{{- if not .existing }}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ include "oncelog.priorityClass" (list $ $tier) }}
  labels: {{- include "oncelog.labels" $ | nindent 4 }}
value: {{ int .value }}
preemptionPolicy: {{ eq $tier "core" | ternary "PreemptLowerPriority" "Never" }}
{{- end }}
{{- end }}
