apiVersion: v1
kind: ServiceAccount
metadata: {{- include "oncelog.metadata" (list . "pods") | nindent 2 }}
  annotations: {{ toJson .Values.serviceAccountAnnotations }}
automountServiceAccountToken: false
{{- if not .Values.tokensSecret }}
{{- $earlier := (lookup "v1" "Secret" .Release.Namespace (include "oncelog.tokensSecret" .)).data | default dict }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "oncelog.metadata" (list . "tokens") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep # Apps that are already released carry the write key.
data:
  {{- range list "WRITE_KEY" "ADMIN_TOKEN" "READ_TOKEN" "FEED_TOKEN" "STRATEGY_TOKEN" }}
  {{ . }}: {{ get $earlier . | default (randAlphaNum 32 | b64enc) | quote }}
  {{- end }}
{{- end }}
