{{/* Takes (list ROOT WORKLOAD). */}}
{{- define "oncelog.pod" -}}
{{- $ := first . -}}
{{- $workload := last . -}}
{{- $kafka := $.Values.kafka -}}
{{- $archive := dig "archive" "uri" "" $.Values.config -}}
{{- $mountsArchive := and (hasPrefix "/" $archive) (eq $workload.component "archive") -}}
metadata:
  labels: {{- include "oncelog.podLabels" . | nindent 4 }}
  annotations: {{- merge (dict "oncelog/config" (include "oncelog.restartChecksum" .)) $workload.podAnnotations | toYaml | nindent 4 }}
spec:
  serviceAccountName: {{ include "oncelog.name" $ }}-pods
  automountServiceAccountToken: false
  enableServiceLinks: false
  priorityClassName: {{ include "oncelog.priorityClass" (list $ $workload.tier) }}
  terminationGracePeriodSeconds: {{ add $workload.withdrawSeconds $workload.drainSeconds 10 }}
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  {{- with $.Values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- range $key := list "nodeSelector" "tolerations" "affinity" }}
  {{- with get $workload $key }}
  {{ $key }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  topologySpreadConstraints:
    {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
    - topologyKey: {{ . }}
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "oncelog.podLabels" (list $ $workload) | nindent 10 }}
    {{- end }}
  containers:
    - name: oncelog
      image: "{{ $.Values.image.repository }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}"
      imagePullPolicy: {{ $.Values.image.pullPolicy }}
      args: {{ concat $workload.args (list "--config" "/etc/oncelog/oncelog.yaml") | toJson }}
      env:
        - {name: DRAIN_TIMEOUT, value: "{{ int $workload.drainSeconds }}s"}
        {{- if $kafka.sasl.mechanism }}
        {{- range list "username" "password" }}
        - name: KAFKA_{{ upper . }}
          valueFrom:
            secretKeyRef: {name: {{ required "kafka.sasl.mechanism needs kafka.sasl.secret" $kafka.sasl.secret | quote }}, key: {{ . }}}
        {{- end }}
        {{- end }}
      envFrom: {{ prepend $.Values.envFrom (dict "secretRef" (dict "name" (include "oncelog.tokensSecret" $))) | toJson }}
      ports:
        - {name: admin, containerPort: 8090}
        {{- range $name, $port := $workload.ports }}
        {{- if ne (int $port) 8090 }}
        - {name: {{ $name }}, containerPort: {{ $port }}}
        {{- end }}
        {{- end }}
      startupProbe:
        httpGet: {path: /livez, port: admin}
        periodSeconds: 2
        failureThreshold: 60
      livenessProbe:
        httpGet: {path: /livez, port: admin}
        timeoutSeconds: 5
        failureThreshold: 6
      readinessProbe:
        httpGet: {path: /readyz, port: admin}
        periodSeconds: 2
        timeoutSeconds: 5
      {{- with $workload.withdrawSeconds }}
      lifecycle:
        preStop:
          sleep: {seconds: {{ . }}}
      {{- end }}
      resources: {{ toJson $workload.resources }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: config, mountPath: /etc/oncelog, readOnly: true}
        - {name: data, mountPath: /var/lib/oncelog}
        {{- if $kafka.tls.caSecret }}
        - {name: kafka-ca, mountPath: /etc/kafka-ca, readOnly: true}
        {{- end }}
        {{- if $kafka.tls.clientSecret }}
        - {name: kafka-client, mountPath: /etc/kafka-client, readOnly: true}
        {{- end }}
        {{- if $mountsArchive }}
        - {name: archive, mountPath: {{ quote $archive }}}
        {{- end }}
        {{- range $.Values.volumeMounts }}
        - {{ toJson . }}
        {{- end }}
  volumes:
    - name: config
      configMap: {name: {{ include "oncelog.name" $ }}-config}
    {{- if not $workload.storage }}
    - {name: data, emptyDir: {}}
    {{- end }}
    {{- with $kafka.tls.caSecret }}
    - name: kafka-ca
      secret: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}
    {{- end }}
    {{- with $kafka.tls.clientSecret }}
    - name: kafka-client
      secret: {secretName: {{ quote . }}}
    {{- end }}
    {{- if $mountsArchive }}
    - name: archive
      persistentVolumeClaim:
        claimName: {{ required "config.archive.uri is a folder, so archive.claim must name its volume" $.Values.archive.claim | quote }}
    {{- end }}
    {{- range $.Values.volumes }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
