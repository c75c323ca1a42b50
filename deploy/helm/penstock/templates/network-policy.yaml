{{- if .Values.networkPolicy }}
# Whoever reaches the metadata port in plain text can change the cluster.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "penstock.name" . }}
  labels: {{- include "penstock.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "penstock.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 9092
        - port: 9404
        {{- if .Values.rdma.enabled }}
        - {port: 4791, protocol: UDP}
        {{- end }}
    - ports:
        - port: 9093
      from:
        - podSelector:
            matchLabels: {{- include "penstock.selector" . | nindent 14 }}
{{- end }}
