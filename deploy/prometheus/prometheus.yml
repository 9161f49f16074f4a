# For compose.yaml. The alerts and the dashboard expect the job to be named physd.
global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: physd
    authorization: {credentials_file: /run/secrets/physd-token}
    static_configs:
      - targets: ["physd:8080"]
