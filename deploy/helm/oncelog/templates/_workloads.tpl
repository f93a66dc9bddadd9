{{/*
The list of workloads, as JSON. Each is its block of the values over `defaults`, and:
  name, component, args   what it is called, and runs
  tier                    its key in priorityClasses
  ports, clients          what it serves, and the key in networkPolicy of who may connect
  outbound                whether it calls anything but Kafka
*/}}
{{- define "oncelog.workloads" -}}
{{- $config := .Values.config -}}
{{- $adminPorts := dict "http" 8090 "grpc" 8091 -}}
{{- $list := list
  (dict "component" "access" "ports" (dict "http" 8080 "grpc" 8081) "clients" "eventsFrom")
  (dict "component" "fanout")
  (dict "component" "filter") -}}

{{- $overrides := deepCopy .Values.flowOverrides -}}
{{- range $config.flows -}}
  {{- $own := dict "component" "flow" "name" (print "flow-" (include "oncelog.label" .name)) "args" (list "flow" "--only" .name) "outbound" true -}}
  {{- $list = append $list (merge $own (get $overrides .name | default dict)) -}}
  {{- $overrides = omit $overrides .name -}}
{{- end -}}
{{- if $overrides }}{{ fail (printf "flowOverrides names %v, which config.flows does not have" (keys $overrides)) }}{{ end -}}

{{- if .Values.strategy.enabled -}}
  {{- $list = append $list (dict "component" "strategy" "tier" "fast" "ports" (dict "grpc" 8082) "outbound" true) -}}
{{- end -}}
{{- if .Values.monitor.enabled }}{{ $list = append $list (dict "component" "monitor" "tier" "best-effort") }}{{ end -}}
{{- if $config.archive }}{{ $list = append $list (dict "component" "archive" "outbound" true) }}{{ end -}}
{{- if $config.aggregates }}{{ $list = append $list (dict "component" "aggregate" "ports" $adminPorts) }}{{ end -}}
{{- if .Values.console.enabled -}}
  {{- $list = append $list (dict "component" "console" "tier" "best-effort" "ports" $adminPorts) -}}
{{- end -}}

{{- $workloads := list -}}
{{- range $list -}}
  {{- $usual := dict "name" .component "args" (list .component) "tier" "core" "clients" "readersFrom" -}}
  {{- $workload := mergeOverwrite $usual (deepCopy $.Values.defaults) (deepCopy (get $.Values .component)) . -}}
  {{- if eq .component "strategy" -}}
    {{- if not (dig "strategy" "push" nil $config) -}}
      {{- $workload = omit $workload "storage" -}}
    {{- else if or $workload.autoscaling.enabled (gt (int $workload.replicas) 1) -}}
      {{- fail "every copy of strategy would push each event: with config.strategy.push, run one" -}}
    {{- end -}}
  {{- end -}}
  {{- $workloads = append $workloads $workload -}}
{{- end -}}
{{ toJson $workloads }}
{{- end }}
