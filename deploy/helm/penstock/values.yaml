image:
  # Build deploy/Containerfile, and push it where the cluster can pull it.
  repository: penstock
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Brokers, with ids from 0. Drain a broker before you lower this.
replicas: 3
# How many of them, from the first, found the cluster and vote.
voters: 3

# The protocol of port 9092. Any other than PLAINTEXT needs `settings` and `secrets` to match.
protocol: PLAINTEXT
# Broker settings, such as log.retention.hours: 24.
settings: {}
# Names of Secrets. Each is mounted at /etc/penstock-secrets/NAME.
secrets: []
jvmOptions: ""
# More variables, as in a container's `env`.
env: []

# The page cache counts against the memory limit, and serves every read: be generous.
# There is no CPU limit, since a throttled broker answers late. Threads follow the request.
resources:
  requests:
    cpu: 2
    memory: 4Gi
  limits:
    memory: 4Gi

storage:
  size: 100Gi
  # Empty means the cluster's default class.
  className: ""

# Lets pods on a broker's node use shm, by mounting the same folder of the node at /run/penstock.
shm:
  enabled: false
  # Empty means /run/penstock/NAMESPACE/NAME.
  hostPath: ""

# Asks a device plugin for a card, and lets the broker lock memory.
rdma:
  enabled: false
  resource: rdma/hca_shared_devices_a

# A clean stop hands over the partitions and puts every record on disk.
terminationGracePeriodSeconds: 300

# Keeps the metadata port to the brokers.
networkPolicy: true
# Two brokers on one node fail together. Turn this off only to try the chart on fewer nodes.
onePerNode: true

clusterDomain: cluster.local
podAnnotations: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""
