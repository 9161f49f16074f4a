{{- if .Values.loadTest.enabled }}
{{- $name := include "physd.name" . }}
{{- $self := list . "load-test" }}
{{- $test := .Values.loadTest }}
{{- $recording := $test.recording | default dict }}
{{- $file := $test.scene | empty | ternary "/usr/share/physd/scenes/ragdolls.json" "/etc/scene/scene.json" }}
{{- if or $recording.claim $recording.path }}
{{- if or $test.scene (not $recording.claim) (not $recording.path) }}
{{- fail "loadTest.recording needs both its claim and its path, and no loadTest.scene" }}
{{- end }}
{{- $file = print "/etc/recording/" $recording.path }}
{{- end }}
{{- with $test.scene }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-load
  labels: {{- include "physd.labels" $self | nindent 4 }}
binaryData:
  scene.json: {{ b64enc . }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed or run again, so each revision has its own.
  name: {{ $name }}-load-{{ .Release.Revision }}
  labels: {{- include "physd.labels" $self | nindent 4 }}
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {{- include "physd.selector" $self | nindent 8 }}
    spec:
      {{- include "physd.pod" . | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: physctl
          image: {{ include "physd.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          # At installation the Job starts beside the fleet, so it waits for an answer.
          command:
            - sh
            - -c
            - timeout {{ .Values.daemon.startSeconds }} sh -c 'until physctl health; do sleep 2; done' && exec physctl load "$@"
            - physctl
          args:
            - {{ quote $file }}
            - --worlds={{ int $test.worlds }}
            - --duration={{ $test.duration }}
            {{- range $test.args }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: PHYSD_SERVER, value: "{{ $name }}:50051"}
            - name: PHYSD_TOKEN
              valueFrom:
                secretKeyRef: {name: {{ include "physd.tokenSecret" . | quote }}, key: write}
            {{- if .Values.tls.secret }}
            - {name: PHYSD_CA, value: /run/physd/tls/ca.crt}
            {{- end }}
            {{- if .Values.tls.mutual }}
            - {name: PHYSD_CERT, value: /run/physd/tls/tls.crt}
            - {name: PHYSD_KEY, value: /run/physd/tls/tls.key}
            {{- end }}
          resources: {{ toJson $test.resources }}
          {{- include "physd.containerSecurity" . | nindent 10 }}
          volumeMounts:
            {{- if $test.scene }}
            - {name: scene, mountPath: /etc/scene, readOnly: true}
            {{- end }}
            {{- if $recording.claim }}
            - {name: recording, mountPath: /etc/recording, readOnly: true}
            {{- end }}
            {{- include "physd.tlsMount" . | nindent 12 }}
      volumes:
        {{- if $test.scene }}
        - name: scene
          configMap: {name: {{ $name }}-load}
        {{- end }}
        {{- with $recording.claim }}
        - name: recording
          persistentVolumeClaim: {claimName: {{ quote . }}, readOnly: true}
        {{- end }}
        {{- include "physd.tlsVolume" . | nindent 8 }}
{{- end }}
