# Needs the redis-datasource plugin, and REDIS_URL in Grafana's environment.
apiVersion: 1
datasources:
  - name: Tidings
    uid: tidings-redis
    type: redis-datasource
    access: proxy
    url: $REDIS_URL
    jsonData: { client: standalone }
