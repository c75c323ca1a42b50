{{/* Short enough for the labels that a StatefulSet makes from it. */}}
{{- define "penstock.name" -}}
{{- ternary .Release.Name (printf "%s-penstock" .Release.Name) (contains "penstock" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{- define "penstock.selector" -}}
app.kubernetes.io/name: penstock
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "penstock.labels" -}}
{{ include "penstock.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* What follows a pod's name in its address. In full, so that the pod finds its own in /etc/hosts. */}}
{{- define "penstock.domain" -}}
{{ include "penstock.name" . }}-brokers.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}
{{- end }}

{{- define "penstock.socketPath" -}}
{{ .Values.shm.hostPath | default (printf "/run/penstock/%s/%s" .Release.Namespace (include "penstock.name" .)) }}
{{- end }}

{{/* The settings that all brokers share. They don't depend on `replicas`, so growing restarts nobody. */}}
{{- define "penstock.properties" -}}
{{- if gt (int .Values.voters) (int .Values.replicas) }}
{{- fail "voters must not exceed replicas" }}
{{- end }}
{{- $voters := list }}
{{- range until (int .Values.voters) }}
{{- $voters = append $voters (printf "%d@%s-%d.%s:9093" . (include "penstock.name" $) . (include "penstock.domain" $)) }}
{{- end }}
{{- $own := dict "listeners" (printf "%s://:9092" .Values.protocol) "controller.quorum.voters" (join "," $voters) "log.dirs" "/var/lib/penstock/data" "metrics.listener" "0.0.0.0:9404" }}
{{- if .Values.shm.enabled }}
{{- $_ := set $own "shm.socket.dir" "/run/penstock" }}
{{- end }}
{{- range $key, $value := $own }}
{{ $key }}={{ $value }}
{{- end }}
{{- range $key, $value := .Values.settings }}
{{- if or (hasKey $own $key) (has $key (list "node.id" "broker.id" "log.dir" "advertised.listeners" "controller.listener")) }}
{{- fail (printf "the chart sets %s itself; remove it from settings" $key) }}
{{- end }}
{{- if kindIs "string" $value }}
{{ $key }}={{ $value | replace "\\" "\\\\" | replace "\n" "\\n" | replace "#" "\\#" }}
{{- else }}
{{- /* Printed plainly, a large number would get an exponent. */}}
{{ $key }}={{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}
