{{- $name := include "physd.name" . }}
{{- $self := list . "proxy" }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "physd.labels" $self | nindent 4 }}
  annotations: {{ toJson .Values.proxy.service.annotations }}
spec:
  type: {{ .Values.proxy.service.type }}
  selector: {{- include "physd.selector" $self | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: web, port: 8080, targetPort: web}
---
# A running proxy reloads when `shards` changes, and keeps its streams.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-proxy
  labels: {{- include "physd.labels" $self | nindent 4 }}
data:
  {{- (.Files.Glob "proxy/*").AsConfig | nindent 2 }}
  shards: |
    {{- range until (int .Values.daemon.replicas) }}
    {{ $name }}-{{ . }}.{{ $name }}-shards.{{ $.Release.Namespace }}.svc.{{ $.Values.clusterDomain }} 50051 8080
    {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-proxy
  labels: {{- include "physd.labels" $self | nindent 4 }}
spec:
  replicas: {{ .Values.proxy.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {{- include "physd.selector" $self | nindent 6 }}
  template:
    metadata:
      labels: {{- include "physd.selector" $self | nindent 8 }}
      {{- $checksum := dict "checksum/run" (.Files.Get "proxy/run" | sha256sum) }}
      annotations: {{ merge $checksum .Values.proxy.podAnnotations | toJson }}
    spec:
      {{- include "physd.pod" . | nindent 6 }}
      {{- include "physd.placement" $self | nindent 6 }}
      terminationGracePeriodSeconds: {{ add .Values.proxy.stopSeconds 5 }}
      containers:
        - name: haproxy
          image: {{ .Values.proxy.image | quote }}
          command: [bash, /etc/proxy/run, /etc/proxy/shards]
          env:
            - {name: PROXY_LISTEN, value: ":50051"}
            - {name: PROXY_HTTP, value: ":8080"}
            - {name: PROXY_STATUS, value: ":8404"}
            {{- if .Values.tls.secret }}
            - {name: PROXY_CERT, value: /run/physd/tls/tls.crt}
            - {name: PROXY_DAEMON_CA, value: /run/physd/tls/ca.crt}
            - {name: PROXY_DAEMON_NAME, value: {{ $name }}}
            {{- end }}
            {{- if .Values.tls.mutual }}
            - {name: PROXY_CLIENT_CA, value: /run/physd/tls/ca.crt}
            - {name: PROXY_DAEMON_CERT, value: /run/physd/tls/tls.crt}
            {{- end }}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: web, containerPort: 8080}
            - {name: status, containerPort: 8404}
          readinessProbe:
            httpGet: {path: /healthz, port: status}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: status}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # New connections keep coming until every node has heard of the stop.
            preStop:
              exec: {command: [sleep, "5"]}
          resources: {{ toJson .Values.proxy.resources }}
          {{- include "physd.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - {name: configuration, mountPath: /etc/proxy, readOnly: true}
            - {name: scratch, mountPath: /tmp}
            {{- include "physd.tlsMount" . | nindent 12 }}
      volumes:
        - name: configuration
          configMap: {name: {{ $name }}-proxy}
        - name: scratch
          emptyDir: {sizeLimit: 16Mi}
        {{- include "physd.tlsVolume" . | nindent 8 }}
