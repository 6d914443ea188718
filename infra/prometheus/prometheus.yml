global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: assay
    # Discovery comes last, because scripts/cluster puts its own addresses in place of the rest of this file.
    dns_sd_configs:
      - names: [api, orchestrator, approval, llm-gateway, sandbox-pool, planning, cleaning, eda, modeling, interpretation, analyst, library]
        type: A
        port: 8421
        refresh_interval: 10s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: service
