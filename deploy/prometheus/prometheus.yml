# For a Prometheus on the node's own machine, with metrics_listen = "127.0.0.1:9740".
global:
  scrape_interval: 1m
rule_files: [alerts.yml]
scrape_configs:
  - job_name: deepseed
    static_configs:
      - targets: ["127.0.0.1:9740"]
