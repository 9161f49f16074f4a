# docs/deployment.md says how to install, scale and upgrade.

# Built from the project's Dockerfile. The tag defaults to the chart's appVersion.
image:
  repository: physd
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
clusterDomain: cluster.local

tokens:
  # A Secret of your own, with the keys `tokens` (the daemons' token file) and
  # `write` (a token of that file, for the load test). By default the chart makes
  # one, with a random `write` and `read` token that upgrades keep. A change takes
  # effect with no restart.
  secret: ""

tls:
  # A Secret with tls.crt, tls.key and ca.crt, as cert-manager makes. It turns on
  # TLS for the proxy and the daemons, which share the certificate. That must hold
  # the name of the proxy's Service, and any name by which clients reach it.
  # A renewal takes effect with no restart.
  secret: ""
  # Clients need a certificate from ca.crt. The proxy and the load test show the
  # one above, so it must allow client authentication too.
  mutual: false

daemon:
  # One for each shard. Drain the last shard before you lower this.
  replicas: 3
  # An upgrade restarts only the shards from this one up.
  partition: 0
  # More flags for `physd serve`, such as --max-worlds=500.
  args: []
  # Host names by which browsers reach the proxy's web port, besides the Service's.
  allowHosts: []
  # The CPU request, rounded up, is the number of threads that step worlds. There
  # is no CPU limit, because a throttled daemon misses ticks in all its worlds.
  resources:
    requests: {cpu: 2, memory: 2Gi}
    limits: {memory: 2Gi}
  # For the data folder. Kubernetes lets neither change once installed.
  storage:
    size: 10Gi
    className: ""
  # The time allowed for recovering the worlds, and for storing them.
  startSeconds: 600
  stopSeconds: 120
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

proxy:
  replicas: 2
  image: docker.io/library/haproxy:2.6
  service:
    type: ClusterIP
    annotations: {}
  resources:
    requests: {cpu: 500m, memory: 256Mi}
    limits: {memory: 1Gi}
  # How long a stopping proxy keeps its streams. After that, clients resume them
  # through another.
  stopSeconds: 30
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

# A Job that runs `physctl load` through the proxy, once for each revision that has
# it enabled.
loadTest:
  enabled: false
  # The text of a JSON scene: --set-file loadTest.scene=FILE. By default, ragdolls.
  scene: ""
  # In place of a scene, a file of `physctl record` to replay: the name of a
  # PersistentVolumeClaim that holds it, and its path there. It needs a few times
  # its size in memory.
  recording: {claim: "", path: ""}
  worlds: 30
  duration: 60s
  # More flags for `physctl load`, such as thresholds, or --max-outage=60s to pass
  # through a rolling restart.
  args: []
  resources:
    requests: {cpu: 1, memory: 256Mi}
    limits: {memory: 1Gi}
