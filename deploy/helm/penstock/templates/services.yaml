# For bootstrap.servers.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "penstock.name" . }}
  labels: {{- include "penstock.labels" . | nindent 4 }}
spec:
  selector: {{- include "penstock.selector" . | nindent 4 }}
  ports:
    - {name: kafka, port: 9092, targetPort: kafka}
---
# Gives each broker its name.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "penstock.name" . }}-brokers
  labels: {{- include "penstock.labels" . | nindent 4 }}
spec:
  clusterIP: None
  # No broker is ready until the voters have found each other.
  publishNotReadyAddresses: true
  selector: {{- include "penstock.selector" . | nindent 4 }}
  ports:
    - {name: kafka, port: 9092, targetPort: kafka}
    - {name: metadata, port: 9093, targetPort: metadata}
    - {name: metrics, port: 9404, targetPort: metrics}
