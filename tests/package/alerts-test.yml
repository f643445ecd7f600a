# For `promtool test rules`. Each alert has a series that fires it and one that nearly does.
rule_files: [../../contrib/prometheus/alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'dmon_device_state{instance="a",device="sda",state="stalled"}', values: 0 1+0x30}
      - {series: 'dmon_device_state{instance="a",device="sdb",state="stalled"}', values: 0 0 1 0+0x30}
      - {series: 'dmon_device_state{instance="a",device="sdc",state="ok"}', values: 1+0x30}
      - {series: 'dmon_finding_active{instance="a",device="md0",kind="slow_member"}', values: 1+0x30}
      - {series: 'dmon_finding_active{instance="a",device="sda",kind="stall"}', values: 1+0x30}
      - {series: 'dmon_finding_active{instance="a",device="sdb",kind="writeback"}', values: _x8 1+0x20}
      - {series: 'dmon_finding_active{instance="a",device="sdd",kind="errors"}', values: _x2 1+0x30}
      - {series: 'dmon_finding_active{instance="a",device="sde",kind="full"}', values: _x2 1+0x30}
      - {series: 'dmon_device_health{instance="a",device="nvme0n1",health="warning"}', values: 1+0x30}
      - {series: 'dmon_device_health{instance="a",device="sdb",health="warning"}', values: _x2 1 1 stale}
      - {series: 'dmon_device_health{instance="a",device="sdc",health="ok"}', values: 1+0x30}
      - {series: 'dmon_device_health{instance="a",device="md1",health="checking"}', values: 1+0x30}
      - {series: 'dmon_device_health{instance="a",device="sdd",health="errors"}', values: _x2 1+0x30}
      - {series: 'dmon_findings_total{instance="a"}', values: 0+1x30}
      - {series: 'dmon_findings_total{instance="restarted"}', values: 50+0x10 0 1+0x20}
      - {series: 'dmon_last_sample_timestamp_seconds{instance="a"}', values: 0+60x30}
      - {series: 'dmon_last_sample_timestamp_seconds{instance="dead"}', values: 0+0x30}
    alert_rule_test:
      - {eval_time: 1m, alertname: DmonDeviceStalled}
      - eval_time: 2m
        alertname: DmonDeviceStalled
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, device: sda, state: stalled}
            exp_annotations: {summary: sda on a has requests in flight and completes none}
      - {eval_time: 1m, alertname: DmonDeviceFailing}
      - eval_time: 2m
        alertname: DmonDeviceFailing
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, device: sdd, kind: errors}
            exp_annotations: {summary: "sdd on a fails requests, or is offline or read-only"}
      - {eval_time: 2m, alertname: DmonWritesHeld}
      - eval_time: 3m
        alertname: DmonWritesHeld
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, device: sde, kind: full}
            exp_annotations: {summary: "sde on a is full; 'dmon why' says what to do"}
      - eval_time: 8m
        alertname: DmonDeviceUnwell
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: nvme0n1, health: warning}
            exp_annotations: {summary: "The health of nvme0n1 on a is 'warning'; 'dmon report' has the details"}
      - eval_time: 12m
        alertname: DmonFinding
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: md0, kind: slow_member}
            exp_annotations: {summary: "slow_member on md0 of a; 'dmon report' explains it"}
      - eval_time: 30m
        alertname: DmonFrequentFindings
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a had over 10 episodes of disk trouble in an hour; 'dmon report' lists them"}
      - {eval_time: 9m, alertname: DmonStale}
      - eval_time: 12m
        alertname: DmonStale
        exp_alerts:
          - exp_labels: {severity: warning, instance: dead}
            exp_annotations: {summary: dmon on dead has stopped sampling}

  # 288 samples are a day.
  - interval: 5m
    input_series:
      - {series: 'dmon_probe_p50_seconds{instance="a",target="/worn"}', values: 0.001+0x576 0.004+0x144}
      - {series: 'dmon_probe_p50_seconds{instance="a",target="/noisy"}', values: 0.001+0x576 0.002+0x144}
      - {series: 'dmon_probe_trusted{instance="a",target="/busy"}', values: 0+0x320}
      - {series: 'dmon_probe_trusted{instance="a",target="/worn"}', values: 0+0x100 1+0x72 0+0x150}
      - {series: 'dmon_probe_timestamp_seconds{instance="a",target="/lost"}', values: 0+0x320}
      - {series: 'dmon_probe_timestamp_seconds{instance="a",target="/worn"}', values: 0+0x72 21600+0x250}
    alert_rule_test:
      - {eval_time: 55h, alertname: DmonProbeSlower}
      - eval_time: 57h
        alertname: DmonProbeSlower
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, target: /worn}
            exp_annotations: {summary: Requests to /worn on a take over 3 times as long as last week}
      - eval_time: 26h
        alertname: DmonProbeUntrusted
        exp_alerts:
          - exp_labels: {severity: info, instance: a, target: /busy}
            exp_annotations: {summary: No probe of /busy on a gave a trusted result for a day}
      - eval_time: 26h
        alertname: DmonProbeStale
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, target: /lost}
            exp_annotations: {summary: /lost on a has not been probed for a day}
