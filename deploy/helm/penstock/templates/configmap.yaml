apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "penstock.name" . }}
  labels: {{- include "penstock.labels" . | nindent 4 }}
data:
  broker.properties: | {{- include "penstock.properties" . | trim | nindent 4 }}
