# Alerts for oncelog, scraped as the job `oncelog`. rules_test.yaml tests them: promtool test rules rules_test.yaml
groups:
  - name: oncelog-process
    rules:
      - alert: OncelogDown
        expr: up{job="oncelog"} == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"
          runbook_url: docs/runbook.md#oncelogdown
      - alert: OncelogMissing
        expr: absent(up{job="oncelog"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus has no oncelog process to scrape"
          runbook_url: docs/runbook.md#oncelogmissing
      - alert: OncelogConfigRefused
        expr: oncelog_config_valid{job="oncelog"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused its configuration"
          runbook_url: docs/runbook.md#oncelogconfigrefused
      - alert: OncelogUnhealthy
        expr: oncelog_unhealthy_parts{job="oncelog"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A part of {{ $labels.instance }} makes no progress"
          runbook_url: docs/runbook.md#oncelogunhealthy
  - name: oncelog-access
    rules:
      - alert: OncelogRequestsRefused
        expr: |
          sum by (job) (rate(oncelog_access_requests_total{job="oncelog", status=~"429|5..|UNAVAILABLE"}[5m]))
          / sum by (job) (rate(oncelog_access_requests_total{job="oncelog"}[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests are told to retry"
          runbook_url: docs/runbook.md#oncelogrequestsrefused
      - alert: OncelogDiskLogNotShipping
        expr: |
          min_over_time(oncelog_disk_log_unshipped_bytes{job="oncelog"}[3m]) > 0
          unless on (job, instance) increase(oncelog_stage_commits_total{job="oncelog", stage="relay"}[3m]) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has events that it cannot ship"
          runbook_url: docs/runbook.md#oncelogdisklognotshipping
      - alert: OncelogDiskLogFilling
        expr: oncelog_disk_log_unshipped_bytes{job="oncelog"} / oncelog_disk_log_cap_bytes{job="oncelog"} > 0.5
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The disk log of {{ $labels.instance }} is {{ $value | humanizePercentage }} full"
          runbook_url: docs/runbook.md#oncelogdisklogfilling
      - alert: OncelogDiskLogDamaged
        expr: |
          increase(oncelog_disk_log_damaged_bytes_total{job="oncelog"}[1h]) > 0
          or (oncelog_disk_log_damaged_bytes_total{job="oncelog"} > 0 unless oncelog_disk_log_damaged_bytes_total{job="oncelog"} offset 1h)
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} found damage in its disk log"
          runbook_url: docs/runbook.md#oncelogdisklogdamaged
  - name: oncelog-stages
    rules:
      - alert: OncelogTaskHalted
        expr: oncelog_task_halted{job="oncelog"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.task }} has halted"
          runbook_url: docs/runbook.md#oncelogtaskhalted
      - alert: OncelogTaskLagging
        expr: oncelog_task_lag_seconds{job="oncelog"} > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.task }} is {{ $value | humanizeDuration }} behind"
          runbook_url: docs/runbook.md#oncelogtasklagging
      - alert: OncelogRetentionAtRisk
        expr: oncelog_task_lag_seconds{job="oncelog"} > 86400
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.task }} is over a day behind"
          runbook_url: docs/runbook.md#oncelogretentionatrisk
      - alert: OncelogTaskRestarting
        expr: sum by (job, stage, flow) (increase(oncelog_stage_restarts_total{job="oncelog"}[5m])) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Tasks of {{ $labels.stage }} keep restarting"
          runbook_url: docs/runbook.md#oncelogtaskrestarting
      - alert: OncelogFlowNotFiltered
        expr: |
          count by (job, flow) (oncelog_task_watermark_age_seconds{job="oncelog", stage="flow"} > 0)
          unless count by (job, flow) (oncelog_task_watermark_age_seconds{job="oncelog", stage="filter"} > 0)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "No filter runs for {{ $labels.flow }}"
          runbook_url: docs/runbook.md#oncelogflownotfiltered
      - alert: OncelogWatermarkStale
        expr: max by (job, stage, flow) (oncelog_task_watermark_age_seconds{job="oncelog", stage!="archive"}) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The watermark of {{ $labels.stage }} is {{ $value | humanizeDuration }} old"
          runbook_url: docs/runbook.md#oncelogwatermarkstale
      - alert: OncelogLookupTableStale
        expr: oncelog_table_valid{job="oncelog"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.flow }} cannot load {{ $labels.file }}"
          runbook_url: docs/runbook.md#onceloglookuptablestale
  - name: oncelog-promise
    rules:
      - alert: OncelogAuditMismatch
        expr: max by (job) (oncelog_audit_mismatches{job="oncelog"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "The audit does not balance"
          runbook_url: docs/runbook.md#oncelogauditmismatch
      - alert: OncelogAuditIncomplete
        expr: max by (job) (oncelog_audit_incomplete{job="oncelog"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The audit is waiting for a node or a flow"
          runbook_url: docs/runbook.md#oncelogauditincomplete
      - alert: OncelogAuditStale
        expr: |
          time() - max by (job) (oncelog_audit_timestamp_seconds{job="oncelog"}) > 1800
          or count by (job) (up{job="oncelog"}) unless count by (job) (oncelog_audit_timestamp_seconds{job="oncelog"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The audit has not run for a long time"
          runbook_url: docs/runbook.md#oncelogauditstale
      - alert: OncelogDeadLetters
        expr: |
          sum by (job, flow) (rate(oncelog_stage_dead_letters_total{job="oncelog", stage="filter"}[10m])
            or rate(oncelog_webhook_rejected_total{job="oncelog"}[10m]))
          / on (job) group_left sum by (job) (rate(oncelog_stage_events_in_total{job="oncelog", stage="relay"}[10m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of events become dead letters in {{ $labels.flow }}"
          runbook_url: docs/runbook.md#oncelogdeadletters
  - name: oncelog-tiers
    rules:
      - alert: OncelogStrategyFollowsNothing
        expr: oncelog_strategy_nodes{job="oncelog"} == 0
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} follows no access node"
          runbook_url: docs/runbook.md#oncelogstrategyfollowsnothing
      - alert: OncelogStrategyMissesEvents
        expr: sum by (job, reason) (rate(oncelog_strategy_missed_events_total{job="oncelog"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Subscribers miss events: {{ $labels.reason }}"
          runbook_url: docs/runbook.md#oncelogstrategymissesevents
      - alert: OncelogPushBreakerOpen
        expr: oncelog_strategy_push_breaker_open{job="oncelog"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The push to {{ $labels.push }} keeps failing"
          runbook_url: docs/runbook.md#oncelogpushbreakeropen
      - alert: OncelogMonitorSkipping
        expr: sum by (job) (rate(oncelog_monitor_skipped_events_total{job="oncelog"}[5m])) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "The monitor skips events"
          runbook_url: docs/runbook.md#oncelogmonitorskipping
      - alert: OncelogEventRateChanged
        expr: max by (job, source, event, kind) (oncelog_monitor_rate_alert{job="oncelog"}) == 1
        for: 2m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.kind }} in {{ $labels.event }} from {{ $labels.source }}"
          runbook_url: docs/runbook.md#oncelogeventratechanged
  - name: oncelog-outputs
    rules:
      - alert: OncelogArchiveBehind
        expr: max by (job) (oncelog_task_watermark_age_seconds{job="oncelog", stage="archive"}) > 1800
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The archive is {{ $value | humanizeDuration }} behind"
          runbook_url: docs/runbook.md#oncelogarchivebehind
      - alert: OncelogWebhookFailing
        expr: max by (job, flow) (oncelog_webhook_failing{job="oncelog"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The webhook of {{ $labels.flow }} keeps failing"
          runbook_url: docs/runbook.md#oncelogwebhookfailing
