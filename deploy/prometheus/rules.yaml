# Alerts on Tidings' health, from its /metrics. The scrape job must be named `tidings`.
groups:
  - name: tidings
    rules:
      - alert: TidingsDown
        expr: up{job="tidings"} == 0 or tidings_healthy == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: Tidings does not answer or has stopped on an error }
      - alert: TidingsDiskFull
        expr: tidings_disk_full == 1
        labels: { severity: critical }
        annotations: { summary: Ingest is paused until space is freed }
      - alert: TidingsDamaged
        expr: tidings_damaged == 1
        labels: { severity: critical }
        annotations: { summary: A segment is damaged or missing; run tidings check }
      - alert: TidingsTopicRejected
        expr: tidings_rejected_topics > 0
        for: 5m
        labels: { severity: critical }
        annotations: { summary: Every message of a topic is rejected }
      - alert: TidingsMissedMessages
        expr: increase(tidings_kafka_missed_total[1h]) > 0
        labels: { severity: critical }
        annotations: { summary: Kafka deleted messages before they were read }
      - alert: TidingsKafkaAway
        expr: tidings_kafka_up == 0
        for: 5m
        labels: { severity: critical }
        annotations: { summary: A broker or a topic cannot be read }
      - alert: TidingsFallingBehind
        expr: >-
          sum without (partition) (tidings_kafka_lag) > 10000
          and sum without (partition) (deriv(tidings_kafka_lag[10m])) >= 0
        for: 10m
        labels: { severity: warning }
        annotations: { summary: The lag is large and is not shrinking }
      - alert: TidingsRejecting
        expr: >-
          sum without (outcome) (rate(tidings_records_total{outcome="rejected"}[15m]))
          > 0.01 * sum without (outcome) (rate(tidings_records_total[15m]))
        for: 15m
        labels: { severity: warning }
        annotations: { summary: Over 1% of records go to the rejected folder }
      - alert: TidingsFutureTimes
        expr: tidings_future_times == 1
        for: 5m
        labels: { severity: warning }
        annotations: { summary: Live stories are dated hours ahead; check --input-tz }
      - alert: TidingsRedisAway
        expr: tidings_redis_up == 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: Rows in Redis are not being updated }
      - alert: TidingsWatchesBehind
        expr: tidings_watches_failed > 0 or tidings_watch_behind_seconds > 60
        for: 5m
        labels: { severity: warning }
        annotations: { summary: A watch has failed or trails the index }
      - alert: TidingsAlertsDropped
        expr: increase(tidings_webhook_dropped_total[1h]) > 0
        labels: { severity: warning }
        annotations: { summary: Alerts could not be delivered to a webhook }
      - alert: TidingsAlertsWaiting
        expr: tidings_webhook_oldest_seconds > 900
        labels: { severity: warning }
        annotations: { summary: Alerts are waiting for a webhook that does not take them }
      - alert: TidingsWatchesMisrouted
        expr: tidings_watches_misrouted > 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: A watch notifies a webhook that the monitor lacks }
      - alert: TidingsFeedFailing
        expr: tidings_feed_up == 0
        for: 3h
        labels: { severity: warning }
        annotations: { summary: A polled feed keeps failing; tidings health says why }
