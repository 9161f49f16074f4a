{{- range $component := list "daemon" "proxy" }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "physd.name" $ }}-{{ $component }}
  labels: {{- include "physd.labels" (list $ $component) | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "physd.selector" (list $ $component) | nindent 6 }}
{{- end }}
