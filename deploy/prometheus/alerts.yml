# A critical alert means that players notice, or that stored worlds are at risk.
groups:
  - name: physd
    rules:
      - alert: PhysdDown
        expr: up{job=~"physd|physd-proxy"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer Prometheus. Check that it runs, and the token."

      - alert: PhysdTicksLate
        expr: >
          sum without (timing) (rate(physd_ticks_total{timing="late"}[5m]))
          / sum without (timing) (rate(physd_ticks_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the ticks on {{ $labels.instance }} are late."

      - alert: PhysdStorageFailing
        expr: increase(physd_storage_failures_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write to its data folder. Check the disk."

      - alert: PhysdWorldsDamaged
        expr: physd_damaged_worlds > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has worlds that it could not recover. Its log names them."

      # New worlds are refused from 0.8, by default.
      - alert: PhysdNearlyFull
        expr: avg_over_time(physd_load[5m]) > 0.7
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is {{ $value | humanizePercentage }} loaded. Add a shard."

      - alert: PhysdWorldsOverrunning
        expr: physd_overrunning_worlds > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has worlds whose work takes longer than their period."

      - alert: PhysdWorldsStopped
        expr: physd_stopped_worlds > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has paused worlds. Each one's stop_reason says why."

      - alert: PhysdReadersLagging
        expr: rate(physd_resyncs_total[5m]) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Readers of {{ $labels.instance }} keep falling behind and missing events."

      # A series begins with its first call, which increase() alone would miss.
      - alert: PhysdInternalErrors
        expr: >
          increase(physd_calls_total{code=~"INTERNAL|UNKNOWN|DATA_LOSS"}[5m]) > 0
          or (physd_calls_total{code=~"INTERNAL|UNKNOWN|DATA_LOSS"} unless physd_calls_total offset 5m)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.method }} failed with {{ $labels.code }} on {{ $labels.instance }}."

      - alert: PhysdLeftDrained
        expr: physd_draining == 1 and physd_worlds == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is drained and empty. Remove it, or run physctl drain --undo."
