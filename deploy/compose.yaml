# Tidings with Kafka, Redis and Grafana on one machine. Ports are open on loopback only.
#   export TIDINGS_TOKEN=$(openssl rand -hex 16)
#   docker compose --file deploy/compose.yaml up --build
name: tidings

services:
  tidings:
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [run, --brokers, "kafka:19092", --topic, news]
    environment:
      TIDINGS_REDIS: redis://redis:6379
      TIDINGS_TOKEN: ${TIDINGS_TOKEN:?choose a token for the API and for Grafana's admin}
    ports: ["127.0.0.1:8420:8420"]
    volumes: ["stories:/var/lib/tidings"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 1m
    restart: unless-stopped
    depends_on:
      topic: { condition: service_completed_successfully }
      redis: { condition: service_started }

  kafka:
    image: apache/kafka:4.0.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    restart: unless-stopped

  # Creates the topic. kafka-topics.sh waits up to a minute for the broker to start.
  topic:
    image: apache/kafka:4.0.0
    command: >-
      /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
      --create --if-not-exists --topic news --partitions 4
    depends_on: [kafka]

  # Tidings fills an empty Redis again, so it keeps nothing on disk.
  redis:
    image: redis:8
    command: [redis-server, --save, ""]
    ports: ["127.0.0.1:6379:6379"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:11.6.0
    environment:
      GF_INSTALL_PLUGINS: redis-datasource
      GF_SECURITY_ADMIN_PASSWORD: ${TIDINGS_TOKEN}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/tidings.json
      REDIS_URL: redis://redis:6379
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
    restart: unless-stopped
    depends_on: [redis]

volumes:
  stories:
  kafka:
