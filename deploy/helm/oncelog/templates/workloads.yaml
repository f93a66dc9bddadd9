{{- range $workload := include "oncelog.workloads" . | fromJsonArray }}
{{- $pair := list $ $workload }}
{{- $kind := empty .storage | ternary "Deployment" "StatefulSet" }}
---
apiVersion: apps/v1
kind: {{ $kind }}
metadata: {{- include "oncelog.metadata" (list $ .name) | nindent 2 }}
spec:
  {{- if not .autoscaling.enabled }}
  replicas: {{ .replicas }}
  {{- end }}
  # A new pod is given as long to enter the load balancers as an old one to leave them.
  minReadySeconds: {{ .withdrawSeconds | default 0 }}
  {{- if .claim }}
  strategy: {type: Recreate} # The volume may attach to one node at a time.
  {{- end }}
  selector:
    matchLabels: {{- include "oncelog.podLabels" $pair | nindent 6 }}
  template: {{- include "oncelog.pod" $pair | nindent 4 }}
  {{- with .storage }}
  serviceName: {{ include "oncelog.name" $ }}-{{ $workload.name }}-pods
  # A volume may hold events that its pod could not ship in time.
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: {{ .size }}}
        {{- with .className }}
        storageClassName: {{ quote . }}
        {{- end }}
  {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "oncelog.metadata" (list $ .name) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "oncelog.podLabels" $pair | nindent 6 }}
{{- if .autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "oncelog.metadata" (list $ .name) | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: {{ $kind }}, name: {{ include "oncelog.name" $ }}-{{ .name }}}
  minReplicas: {{ .autoscaling.minReplicas }}
  maxReplicas: {{ .autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ .autoscaling.cpuPercent }}}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 900
      policies: [{type: Pods, value: 1, periodSeconds: 600}]
{{- end }}
{{- end }}
