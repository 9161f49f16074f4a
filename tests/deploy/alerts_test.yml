# In each test `a` deserves the alert, and `b` comes close but does not.
rule_files: [../../deploy/prometheus/alerts.yml]

tests:
  - input_series:
      - {series: 'up{job="physd", instance="a"}', values: 1 0 0 0 0}
      - {series: 'up{job="physd", instance="b"}', values: 1 1 1 0 0}
      - {series: 'up{job="other", instance="c"}', values: 0 0 0 0 0}
    interval: 1m
    alert_rule_test:
      - alertname: PhysdDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, job: physd, instance: a}
            exp_annotations:
              summary: a does not answer Prometheus. Check that it runs, and the token.

  - input_series:
      - {series: 'physd_ticks_total{instance="a", timing="timely"}', values: 0+980x12}
      - {series: 'physd_ticks_total{instance="a", timing="late"}', values: 0+20x12}
      - {series: 'physd_ticks_total{instance="b", timing="timely"}', values: 0+995x12}
      - {series: 'physd_ticks_total{instance="b", timing="late"}', values: 0+5x12}
      - {series: 'physd_ticks_total{instance="idle", timing="timely"}', values: 0+0x12}
      - {series: 'physd_ticks_total{instance="idle", timing="late"}', values: 0+0x12}
    interval: 1m
    alert_rule_test:
      - {alertname: PhysdTicksLate, eval_time: 4m}
      - alertname: PhysdTicksLate
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: 2% of the ticks on a are late.}

  - input_series:
      - {series: 'physd_storage_failures_total{instance="a"}', values: 0 0 1+0x10}
      - {series: 'physd_storage_failures_total{instance="b"}', values: 7+0x12}
      - {series: 'physd_damaged_worlds{instance="a"}', values: 1+0x12}
      - {series: 'physd_damaged_worlds{instance="b"}', values: 0+0x12}
    interval: 1m
    alert_rule_test:
      - alertname: PhysdStorageFailing
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: a cannot write to its data folder. Check the disk.}
      - {alertname: PhysdStorageFailing, eval_time: 10m}
      - alertname: PhysdWorldsDamaged
        eval_time: 0m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: a has worlds that it could not recover. Its log names them.}

  - input_series:
      - {series: 'physd_load{instance="a"}', values: 0.875+0x15}
      - {series: 'physd_load{instance="b"}', values: 0.5+0x12 1 1 1}
      - {series: 'physd_overrunning_worlds{instance="a"}', values: 1+0x15}
      - {series: 'physd_overrunning_worlds{instance="b"}', values: 0+0x12 1 1 1}
      - {series: 'physd_stopped_worlds{instance="a"}', values: 0+0x12 1 1 1}
      - {series: 'physd_stopped_worlds{instance="b"}', values: 0+0x14 1}
      - {series: 'physd_resyncs_total{instance="a"}', values: 0+30x15}
      - {series: 'physd_resyncs_total{instance="b"}', values: 0+1x15}
    interval: 1m
    alert_rule_test:
      - alertname: PhysdNearlyFull
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a is 87.5% loaded. Add a shard.}
      - alertname: PhysdWorldsOverrunning
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a has worlds whose work takes longer than their period.}
      - alertname: PhysdWorldsStopped
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a has paused worlds. Each one's stop_reason says why.}
      - alertname: PhysdReadersLagging
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: Readers of a keep falling behind and missing events.}

  - input_series:
      - series: 'physd_calls_total{instance="a", method="StepWorld", code="INTERNAL"}'
        values: _ _ 1+0x10 2 2
      - series: 'physd_calls_total{instance="b", method="GetWorld", code="NOT_FOUND"}'
        values: 0+100x14
    interval: 1m
    alert_rule_test:
      - alertname: PhysdInternalErrors
        eval_time: 3m
        exp_alerts: &internal
          - exp_labels: {severity: warning, instance: a, method: StepWorld, code: INTERNAL}
            exp_annotations: {summary: StepWorld failed with INTERNAL on a.}
      - {alertname: PhysdInternalErrors, eval_time: 10m}
      - {alertname: PhysdInternalErrors, eval_time: 14m, exp_alerts: *internal}

  - input_series:
      - {series: 'physd_draining{instance="a"}', values: 1+0x70}
      - {series: 'physd_worlds{instance="a"}', values: 0+0x70}
      - {series: 'physd_draining{instance="b"}', values: 1+0x70}
      - {series: 'physd_worlds{instance="b"}', values: 3+0x70}
    interval: 1m
    alert_rule_test:
      - {alertname: PhysdLeftDrained, eval_time: 30m}
      - alertname: PhysdLeftDrained
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a is drained and empty. Remove it, or run physctl drain --undo."}
