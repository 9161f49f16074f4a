# Scrapes the chart's pods in the namespace physd. Prometheus needs to be allowed to
# watch them, and to have the `read` key of the chart's token Secret as a file.
global:
  scrape_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: physd
    authorization: {credentials_file: /run/secrets/physd-token}
    kubernetes_sd_configs:
      - role: pod
        namespaces: {names: [physd]}
        selectors:
          - {role: pod, label: "app.kubernetes.io/name=physd,app.kubernetes.io/component=daemon"}
    relabel_configs:
      - {source_labels: [__meta_kubernetes_pod_container_port_name], regex: web, action: keep}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: instance}

  - job_name: physd-proxy
    kubernetes_sd_configs:
      - role: pod
        namespaces: {names: [physd]}
        selectors:
          - {role: pod, label: "app.kubernetes.io/name=physd,app.kubernetes.io/component=proxy"}
    relabel_configs:
      - {source_labels: [__meta_kubernetes_pod_container_port_name], regex: status, action: keep}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: instance}
