{{- if not .Values.tokens.secret }}
{{- $name := include "physd.tokenSecret" . }}
{{- $kept := lookup "v1" "Secret" .Release.Namespace $name | dig "data" dict }}
{{- $write := get $kept "write" | b64dec | default (randAlphaNum 40) }}
{{- $read := get $kept "read" | b64dec | default (randAlphaNum 40) }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "physd.labels" (list . "daemon") | nindent 4 }}
data:
  write: {{ b64enc $write }}
  read: {{ b64enc $read }}
  tokens: {{ printf "%s write\n%s read\n" $write $read | b64enc }}
{{- end }}
