rule_files: [rules.yaml]
tests:
  - name: a monitor that is catching up on a backlog raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="tidings"}', values: 1x40 }
      - { series: 'tidings_kafka_lag{partition="0"}', values: 900000-10000x40 }
      - { series: 'tidings_records_total{outcome="added"}', values: 0+10000x40 }
      - { series: 'tidings_records_total{outcome="rejected"}', values: 0+10x40 }
      - { series: tidings_kafka_missed_total, values: 7x40 }
      - { series: tidings_damaged, values: 0x40 }
      - { series: tidings_rejected_topics, values: 0x40 }
      - { series: tidings_future_times, values: 0x40 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 40m, exp_samples: [] }

  - name: each trouble raises its alert
    interval: 1m
    input_series:
      - { series: 'up{job="tidings"}', values: 0x40 }
      - { series: tidings_disk_full, values: 1x40 }
      - { series: tidings_damaged, values: 1x40 }
      - { series: tidings_rejected_topics, values: 2x40 }
      - { series: tidings_future_times, values: 1x40 }
      - { series: tidings_kafka_missed_total, values: 0x20 40x20 }
      - { series: tidings_kafka_up, values: 0x40 }
      - { series: 'tidings_kafka_lag{partition="0"}', values: 0+1000x40 }
      - { series: 'tidings_records_total{outcome="added"}', values: 0+100x40 }
      - { series: 'tidings_records_total{outcome="rejected"}', values: 0+10x40 }
      - { series: tidings_redis_up, values: 0x40 }
      - { series: tidings_watches_failed, values: 1x40 }
      - { series: tidings_webhook_dropped_total, values: 0+1x40 }
      - { series: 'tidings_webhook_oldest_seconds{webhook="desk"}', values: 0+60x40 }
      - { series: tidings_watches_misrouted, values: 1x40 }
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 40m
        exp_samples: [{ labels: "{}", value: 14 }]
