apiVersion: 1

providers:
  - name: assay
    folder: Assay
    type: file
    options:
      path: /etc/grafana/dashboards
