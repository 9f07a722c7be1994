apiVersion: 1
providers:
  - name: Tidings
    type: file
    options: { path: /etc/grafana/provisioning/dashboards }
