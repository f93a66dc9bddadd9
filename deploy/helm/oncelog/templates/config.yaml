apiVersion: v1
kind: ConfigMap
metadata: {{- include "oncelog.metadata" (list . "config") | nindent 2 }}
data:
  oncelog.yaml: | {{- include "oncelog.config" . | nindent 4 }}
