{{/* Short enough for every suffix, and for a StatefulSet's revision label. */}}
{{- define "physd.name" -}}
{{- $name := contains "physd" .Release.Name | ternary .Release.Name (printf "%s-physd" .Release.Name) -}}
{{- $name | trunc 44 | trimSuffix "-" -}}
{{- end -}}

{{- define "physd.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end -}}

{{- define "physd.tokenSecret" -}}
{{ .Values.tokens.secret | default (printf "%s-tokens" (include "physd.name" .)) }}
{{- end -}}

{{/* The next three take a list of the root context and a component's name. */}}
{{- define "physd.selector" -}}
app.kubernetes.io/name: physd
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "physd.labels" -}}
{{- $root := first . -}}
{{ include "physd.selector" . }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
helm.sh/chart: {{ $root.Chart.Name }}-{{ $root.Chart.Version }}
{{- end -}}

{{- define "physd.placement" -}}
{{- $values := get (first .).Values (last .) -}}
nodeSelector: {{ toJson $values.nodeSelector }}
tolerations: {{ toJson $values.tolerations }}
topologySpreadConstraints:
  - topologyKey: kubernetes.io/hostname
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "physd.selector" . | nindent 8 }}
{{- end -}}

{{- define "physd.pod" -}}
# Service links would be variables named PHYSD_*, which are flags.
enableServiceLinks: false
automountServiceAccountToken: false
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- end -}}

{{- define "physd.containerSecurity" -}}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
{{- end -}}

{{- define "physd.tlsMount" -}}
{{- if .Values.tls.secret -}}
- {name: tls, mountPath: /run/physd/tls, readOnly: true}
{{- end -}}
{{- end -}}

{{- define "physd.tlsVolume" -}}
{{- if .Values.tls.secret -}}
- name: tls
  secret: {secretName: {{ .Values.tls.secret | quote }}, defaultMode: 0440}
{{- else if .Values.tls.mutual -}}
{{- fail "tls.mutual needs tls.secret" -}}
{{- end -}}
{{- end -}}
