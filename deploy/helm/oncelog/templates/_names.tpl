{{/* Any text as at most 26 characters of a DNS label, so that a release and a flow fit in one name. */}}
{{- define "oncelog.label" -}}
{{- if regexMatch "^[a-z]([a-z0-9-]{0,24}[a-z0-9])?$" . -}}
{{ . }}
{{- else -}}
{{ regexReplaceAll "^[^a-z]|[^a-z0-9]" . "x" | trunc 19 }}-{{ sha256sum . | trunc 6 }}
{{- end -}}
{{- end }}

{{- define "oncelog.name" -}}
{{ include "oncelog.label" (contains "oncelog" .Release.Name | ternary .Release.Name (print .Release.Name "-oncelog")) }}
{{- end }}

{{- define "oncelog.selector" -}}
app.kubernetes.io/name: oncelog
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "oncelog.labels" -}}
{{ include "oncelog.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes (list ROOT SUFFIX). */}}
{{- define "oncelog.metadata" -}}
{{- $ := first . -}}
name: {{ include "oncelog.name" $ }}-{{ last . }}
namespace: {{ $.Release.Namespace | quote }}
labels: {{- include "oncelog.labels" $ | nindent 2 }}
{{- end }}

{{/* Takes (list ROOT WORKLOAD). */}}
{{- define "oncelog.podLabels" -}}
{{ include "oncelog.selector" (first .) }}
app.kubernetes.io/component: {{ (last .).component }}
oncelog/workload: {{ (last .).name }}
{{- end }}

{{/* Takes (list ROOT TIER). Priority classes belong to the whole cluster, so the name has the namespace in it. */}}
{{- define "oncelog.priorityClass" -}}
{{- $ := first . -}}
{{ (get $.Values.priorityClasses (last .)).existing | default (printf "%s.%s.%s" (last .) (include "oncelog.name" $) $.Release.Namespace) }}
{{- end }}

{{- define "oncelog.tokensSecret" -}}
{{ .Values.tokensSecret | default (print (include "oncelog.name" .) "-tokens") }}
{{- end }}

{{- define "oncelog.job" -}}
{{ .Release.Namespace }}/{{ include "oncelog.name" . }}
{{- end }}
