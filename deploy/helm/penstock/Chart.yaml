apiVersion: v2
name: penstock
description: A Kafka-compatible log broker whose own clients use shared memory or RDMA
type: application
version: 0.1.0
appVersion: 0.1.0
# For the label that gives a pod its index.
kubeVersion: ">=1.28.0-0"
