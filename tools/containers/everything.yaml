# Turns on what the chart's defaults leave off. The cluster of tools/container-checks runs with these.
resources:
  requests: {cpu: 3500m, memory: 1Gi}
  limits: {memory: 1Gi}
shm: {enabled: true}
rdma: {enabled: true}
protocol: SSL
settings:
  listener.security.protocol.map: CONTROLLER:SSL
  ssl.keystore.type: PEM
  ssl.keystore.location: /etc/penstock-secrets/tls/tls-combined.pem
  ssl.truststore.type: PEM
  ssl.truststore.location: /etc/penstock-secrets/tls/tls.crt
  rdma.on.tls.listeners: true
  log.segment.bytes: 16777216
  log.cleaner.min.cleanable.ratio: 0.25
  auto.create.topics.enable: false
  broker.rack: 'a\b #1'
secrets: [tls]
jvmOptions: -XX:TieredStopAtLevel=1
env: [{name: PENSTOCK_AGENT_SPIN_US, value: "0"}]
image: {pullSecrets: [registry]}
storage: {className: local}
podAnnotations: {k8s.v1.cni.cncf.io/networks: roce}
nodeSelector: {disk: nvme}
tolerations: [{key: dedicated, operator: Exists}]
priorityClassName: system-cluster-critical
