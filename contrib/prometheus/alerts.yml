# Alerts on dmon's metrics. Name this file under rule_files in prometheus.yml.
groups:
  - name: dmon
    rules:
      - alert: DmonDeviceStalled
        expr: dmon_device_state{state="stalled"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has requests in flight and completes none"

      - alert: DmonDeviceFailing
        expr: dmon_finding_active{kind="errors"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} fails requests, or is offline or read-only"

      - alert: DmonWritesHeld
        expr: dmon_finding_active{kind=~"full|blocked"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is {{ $labels.kind }}; 'dmon why' says what to do"

      # Bad health that fails no request yet: a worn drive, a lost member or path, wrong parity.
      - alert: DmonDeviceUnwell
        expr: >-
          dmon_device_health{health!~"ok|checking|rebuilding"} == 1
          unless ignoring(health, kind) dmon_finding_active{kind=~"errors|full|blocked"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The health of {{ $labels.device }} on {{ $labels.instance }} is '{{ $labels.health }}'; 'dmon report' has the details"

      # Every other kind of trouble. Limits, such as a busy disk, are in no metric of findings.
      - alert: DmonFinding
        expr: dmon_finding_active{kind!~"stall|errors|full|blocked|degraded"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} on {{ $labels.device }} of {{ $labels.instance }}; 'dmon report' explains it"

      # Episodes that are too short for the alerts above.
      - alert: DmonFrequentFindings
        expr: increase(dmon_findings_total[1h]) > 10
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} had over 10 episodes of disk trouble in an hour; 'dmon report' lists them"

      # node_exporter serves the last file for ever, so a dead dmon would look like a healthy disk.
      - alert: DmonStale
        expr: timestamp(dmon_last_sample_timestamp_seconds) - dmon_last_sample_timestamp_seconds > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "dmon on {{ $labels.instance }} has stopped sampling"

      # The baseline ends a day ago, so that the slow results are no part of it.
      - alert: DmonProbeSlower
        expr: dmon_probe_p50_seconds > 3 * quantile_over_time(0.5, dmon_probe_p50_seconds[7d] offset 1d)
        for: 8h
        labels: {severity: warning}
        annotations:
          summary: "Requests to {{ $labels.target }} on {{ $labels.instance }} take over 3 times as long as last week"

      - alert: DmonProbeUntrusted
        expr: dmon_probe_trusted == 0
        for: 1d
        labels: {severity: info}
        annotations:
          summary: "No probe of {{ $labels.target }} on {{ $labels.instance }} gave a trusted result for a day"

      - alert: DmonProbeStale
        expr: timestamp(dmon_probe_timestamp_seconds) - dmon_probe_timestamp_seconds > 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.target }} on {{ $labels.instance }} has not been probed for a day"
