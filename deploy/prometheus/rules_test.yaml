# Each alert is silent at 10 minutes, while all is well, and fires once its series have turned bad.
rule_files: [rules.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="oncelog", instance="a"}', values: 1x10 0x10}
    alert_rule_test:
      - {alertname: OncelogDown, eval_time: 10m}
      - alertname: OncelogDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: critical, instance: a}
            exp_annotations: {summary: "a does not answer", runbook_url: "docs/runbook.md#oncelogdown"}
  - interval: 1m
    input_series:
      - {series: 'up{job="oncelog", instance="a"}', values: 1x10 stale}
    alert_rule_test:
      - {alertname: OncelogMissing, eval_time: 10m}
      - alertname: OncelogMissing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: critical}
            exp_annotations: {summary: "Prometheus has no oncelog process to scrape", runbook_url: "docs/runbook.md#oncelogmissing"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_config_valid{job="oncelog", instance="a"}', values: 1x10 0x10}
    alert_rule_test:
      - {alertname: OncelogConfigRefused, eval_time: 10m}
      - alertname: OncelogConfigRefused
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: warning, instance: a}
            exp_annotations: {summary: "a refused its configuration", runbook_url: "docs/runbook.md#oncelogconfigrefused"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_unhealthy_parts{job="oncelog", instance="a"}', values: 0x10 2x10}
    alert_rule_test:
      - {alertname: OncelogUnhealthy, eval_time: 13m}
      - alertname: OncelogUnhealthy
        eval_time: 18m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: warning, instance: a}
            exp_annotations: {summary: "A part of a makes no progress", runbook_url: "docs/runbook.md#oncelogunhealthy"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_access_requests_total{job="oncelog", status="200"}', values: 0+300x30}
      - {series: 'oncelog_access_requests_total{job="oncelog", status="429"}', values: 0x10 100+100x19}
    alert_rule_test:
      - {alertname: OncelogRequestsRefused, eval_time: 10m}
      - alertname: OncelogRequestsRefused
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: critical}
            exp_annotations: {summary: "25% of requests are told to retry", runbook_url: "docs/runbook.md#oncelogrequestsrefused"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_disk_log_unshipped_bytes{job="oncelog", instance="a"}', values: 500x30}
      - {series: 'oncelog_stage_commits_total{job="oncelog", instance="a", stage="relay"}', values: 0+100x10 1000x20}
    alert_rule_test:
      - {alertname: OncelogDiskLogNotShipping, eval_time: 10m}
      - alertname: OncelogDiskLogNotShipping
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: critical, instance: a}
            exp_annotations: {summary: "a has events that it cannot ship", runbook_url: "docs/runbook.md#oncelogdisklognotshipping"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_disk_log_unshipped_bytes{job="oncelog", instance="a"}', values: 40x10 75x10}
      - {series: 'oncelog_disk_log_cap_bytes{job="oncelog", instance="a"}', values: 100x21}
    alert_rule_test:
      - {alertname: OncelogDiskLogFilling, eval_time: 10m}
      - alertname: OncelogDiskLogFilling
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: critical, instance: a}
            exp_annotations: {summary: "The disk log of a is 75% full", runbook_url: "docs/runbook.md#oncelogdisklogfilling"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_disk_log_damaged_bytes_total{job="oncelog", instance="a"}', values: _x11 4096x10}
    alert_rule_test:
      - {alertname: OncelogDiskLogDamaged, eval_time: 10m}
      - alertname: OncelogDiskLogDamaged
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: critical, instance: a}
            exp_annotations: {summary: "a found damage in its disk log", runbook_url: "docs/runbook.md#oncelogdisklogdamaged"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_task_halted{job="oncelog", task="filter.all.0"}', values: 0x10 1x10}
    alert_rule_test:
      - {alertname: OncelogTaskHalted, eval_time: 10m}
      - alertname: OncelogTaskHalted
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: critical, task: filter.all.0}
            exp_annotations: {summary: "filter.all.0 has halted", runbook_url: "docs/runbook.md#oncelogtaskhalted"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_task_lag_seconds{job="oncelog", task="filter.all.0"}', values: 1x10 600x20}
    alert_rule_test:
      - {alertname: OncelogTaskLagging, eval_time: 10m}
      - alertname: OncelogTaskLagging
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: warning, task: filter.all.0}
            exp_annotations: {summary: "filter.all.0 is 10m 0s behind", runbook_url: "docs/runbook.md#oncelogtasklagging"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_task_lag_seconds{job="oncelog", task="filter.all.0"}', values: 80000x10 90000x20}
    alert_rule_test:
      - {alertname: OncelogRetentionAtRisk, eval_time: 10m}
      - alertname: OncelogRetentionAtRisk
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: critical, task: filter.all.0}
            exp_annotations: {summary: "filter.all.0 is over a day behind", runbook_url: "docs/runbook.md#oncelogretentionatrisk"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_stage_restarts_total{job="oncelog", stage="filter", flow="all"}', values: 0x10 10+10x20}
    alert_rule_test:
      - {alertname: OncelogTaskRestarting, eval_time: 10m}
      - alertname: OncelogTaskRestarting
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: warning, stage: filter, flow: all}
            exp_annotations: {summary: "Tasks of filter keep restarting", runbook_url: "docs/runbook.md#oncelogtaskrestarting"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_task_watermark_age_seconds{job="oncelog", stage="flow", flow="all"}', values: 5x31}
      - {series: 'oncelog_task_watermark_age_seconds{job="oncelog", stage="filter", flow="all"}', values: 5x10 0x20}
    alert_rule_test:
      - {alertname: OncelogFlowNotFiltered, eval_time: 10m}
      - alertname: OncelogFlowNotFiltered
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: critical, flow: all}
            exp_annotations: {summary: "No filter runs for all", runbook_url: "docs/runbook.md#oncelogflownotfiltered"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_task_watermark_age_seconds{job="oncelog", stage="flow", flow="all"}', values: 5x10 900x20}
    alert_rule_test:
      - {alertname: OncelogWatermarkStale, eval_time: 10m}
      - alertname: OncelogWatermarkStale
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: warning, stage: flow, flow: all}
            exp_annotations: {summary: "The watermark of flow is 15m 0s old", runbook_url: "docs/runbook.md#oncelogwatermarkstale"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_table_valid{job="oncelog", flow="clean", file="shops.csv"}', values: 1x10 0x20}
    alert_rule_test:
      - {alertname: OncelogLookupTableStale, eval_time: 10m}
      - alertname: OncelogLookupTableStale
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: warning, flow: clean, file: shops.csv}
            exp_annotations: {summary: "clean cannot load shops.csv", runbook_url: "docs/runbook.md#onceloglookuptablestale"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_audit_mismatches{job="oncelog", instance="a"}', values: 0x10 2x10}
    alert_rule_test:
      - {alertname: OncelogAuditMismatch, eval_time: 10m}
      - alertname: OncelogAuditMismatch
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: critical}
            exp_annotations: {summary: "The audit does not balance", runbook_url: "docs/runbook.md#oncelogauditmismatch"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_audit_incomplete{job="oncelog", instance="a"}', values: 0x10 1x20}
    alert_rule_test:
      - {alertname: OncelogAuditIncomplete, eval_time: 10m}
      - alertname: OncelogAuditIncomplete
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: warning}
            exp_annotations: {summary: "The audit is waiting for a node or a flow", runbook_url: "docs/runbook.md#oncelogauditincomplete"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_audit_timestamp_seconds{job="oncelog", instance="a"}', values: 0+60x10 600x60}
    alert_rule_test:
      - {alertname: OncelogAuditStale, eval_time: 10m}
      - alertname: OncelogAuditStale
        eval_time: 1h
        exp_alerts:
          - exp_labels: {job: oncelog, severity: warning}
            exp_annotations: {summary: "The audit has not run for a long time", runbook_url: "docs/runbook.md#oncelogauditstale"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_stage_dead_letters_total{job="oncelog", stage="filter", flow="all"}', values: 0x10 30+30x30}
      - {series: 'oncelog_webhook_rejected_total{job="oncelog", flow="all"}', values: 0x10 20+20x30}
      - {series: 'oncelog_stage_events_in_total{job="oncelog", stage="relay"}', values: 0+1000x41}
    alert_rule_test:
      - {alertname: OncelogDeadLetters, eval_time: 10m}
      - alertname: OncelogDeadLetters
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: warning, flow: all}
            exp_annotations: {summary: "5% of events become dead letters in all", runbook_url: "docs/runbook.md#oncelogdeadletters"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_strategy_nodes{job="oncelog", instance="a"}', values: 2x10 0x10}
    alert_rule_test:
      - {alertname: OncelogStrategyFollowsNothing, eval_time: 10m}
      - alertname: OncelogStrategyFollowsNothing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: warning, instance: a}
            exp_annotations: {summary: "a follows no access node", runbook_url: "docs/runbook.md#oncelogstrategyfollowsnothing"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_strategy_missed_events_total{job="oncelog", reason="slow"}', values: 0x10 10+10x20}
    alert_rule_test:
      - {alertname: OncelogStrategyMissesEvents, eval_time: 10m}
      - alertname: OncelogStrategyMissesEvents
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: warning, reason: slow}
            exp_annotations: {summary: "Subscribers miss events: slow", runbook_url: "docs/runbook.md#oncelogstrategymissesevents"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_strategy_push_breaker_open{job="oncelog", push="ranker"}', values: 0x10 1x10}
    alert_rule_test:
      - {alertname: OncelogPushBreakerOpen, eval_time: 10m}
      - alertname: OncelogPushBreakerOpen
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: warning, push: ranker}
            exp_annotations: {summary: "The push to ranker keeps failing", runbook_url: "docs/runbook.md#oncelogpushbreakeropen"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_monitor_skipped_events_total{job="oncelog", instance="a"}', values: 0x10 10+10x30}
    alert_rule_test:
      - {alertname: OncelogMonitorSkipping, eval_time: 10m}
      - alertname: OncelogMonitorSkipping
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: info}
            exp_annotations: {summary: "The monitor skips events", runbook_url: "docs/runbook.md#oncelogmonitorskipping"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_monitor_rate_alert{job="oncelog", source="shop", event="Paid", kind="drop"}', values: 0x10 1x10}
    alert_rule_test:
      - {alertname: OncelogEventRateChanged, eval_time: 10m}
      - alertname: OncelogEventRateChanged
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: info, source: shop, event: Paid, kind: drop}
            exp_annotations: {summary: "drop in Paid from shop", runbook_url: "docs/runbook.md#oncelogeventratechanged"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_task_watermark_age_seconds{job="oncelog", stage="archive"}', values: 30x10 2400x20}
    alert_rule_test:
      - {alertname: OncelogArchiveBehind, eval_time: 10m}
      - alertname: OncelogArchiveBehind
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: warning}
            exp_annotations: {summary: "The archive is 40m 0s behind", runbook_url: "docs/runbook.md#oncelogarchivebehind"}
  - interval: 1m
    input_series:
      - {series: 'oncelog_webhook_failing{job="oncelog", flow="crm"}', values: 0x10 1x20}
    alert_rule_test:
      - {alertname: OncelogWebhookFailing, eval_time: 10m}
      - alertname: OncelogWebhookFailing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: oncelog, severity: warning, flow: crm}
            exp_annotations: {summary: "The webhook of crm keeps failing", runbook_url: "docs/runbook.md#oncelogwebhookfailing"}
