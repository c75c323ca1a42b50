{{- $name := include "penstock.name" . }}
{{- $host := printf "$(POD_NAME).%s" (include "penstock.domain" .) }}
{{- $startsAsRoot := or .Values.shm.enabled .Values.rdma.enabled }}
{{- $resources := deepCopy (.Values.resources | default dict) }}
{{- $threadsByRequest := and (not (empty (dig "requests" "cpu" "" $resources))) (empty (dig "limits" "cpu" "" $resources)) }}
{{- if .Values.rdma.enabled }}
{{- $resources = merge $resources (dict "limits" (dict .Values.rdma.resource 1)) }}
{{- end }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- include "penstock.labels" . | nindent 4 }}
spec:
  serviceName: {{ $name }}-brokers
  replicas: {{ .Values.replicas }}
  # The first start waits for every voter.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "penstock.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "penstock.labels" . | nindent 8 }}
      annotations:
        checksum/settings: {{ include "penstock.properties" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      automountServiceAccountToken: false
      # A service named penstock would set variables that look like settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
      securityContext:
        seccompProfile: {type: RuntimeDefault}
        {{- if $startsAsRoot }}
        # The entry point takes over the folders, and goes on as user 10001.
        runAsUser: 0
        runAsGroup: 0
        {{- else }}
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        {{- end }}
      containers:
        - name: broker
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: PENSTOCK_NODE_ID
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}
            - name: PENSTOCK_ADVERTISED_LISTENERS
              value: {{ .Values.protocol }}://{{ $host }}:9092
            - name: PENSTOCK_CONTROLLER_LISTENER
              value: {{ $host }}:9093
            {{- if $threadsByRequest }}
            # With no limit, the JVM would count all of the node's cores.
            - name: CORES
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
            {{- end }}
            - name: PENSTOCK_OPTS
              value: {{ print (ternary "-XX:ActiveProcessorCount=$(CORES) " "" $threadsByRequest) .Values.jvmOptions | quote }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: kafka, containerPort: 9092}
            - {name: metadata, containerPort: 9093}
            - {name: metrics, containerPort: 9404}
          # /health also answers while logs are recovered or voters are missing, which no restart helps.
          startupProbe:
            httpGet: {path: /health, port: metrics}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /health, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          # Updates and evictions go on once a pod is ready, so that must wait for its replicas.
          readinessProbe:
            httpGet: {path: /caught-up, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          resources: {{- toYaml $resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              {{- if $startsAsRoot }}
              # A pod can't raise RLIMIT_MEMLOCK, and IPC_LOCK lifts it.
              add: [CHOWN, SETGID, SETUID{{ if .Values.rdma.enabled }}, IPC_LOCK{{ end }}]
              {{- end }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/penstock}
            - {name: settings, mountPath: /etc/penstock, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.shm.enabled }}
            - {name: sockets, mountPath: /run/penstock}
            {{- end }}
            {{- range $index, $secret := .Values.secrets }}
            - {name: secret-{{ $index }}, mountPath: /etc/penstock-secrets/{{ $secret }}, readOnly: true}
            {{- end }}
      volumes:
        - name: settings
          configMap: {name: {{ $name }}}
        - name: tmp
          emptyDir: {}
        {{- if .Values.shm.enabled }}
        - name: sockets
          hostPath: {path: {{ include "penstock.socketPath" . | quote }}, type: DirectoryOrCreate}
        {{- end }}
        {{- range $index, $secret := .Values.secrets }}
        - name: secret-{{ $index }}
          secret: {secretName: {{ $secret | quote }}}
        {{- end }}
      {{- if .Values.onePerNode }}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {{- include "penstock.selector" . | nindent 18 }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "penstock.selector" . | nindent 14 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ . | quote }}
        {{- end }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . | quote }}
      {{- end }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storage.className }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.storage.size | quote }}
