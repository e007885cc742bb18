apiVersion: apps/v1
kind: Deployment
metadata: {{- include "plimsoll.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      # On the host's network, a new replica may need an old one's node.
      maxSurge: {{ ternary 0 1 .Values.hostNetwork }}
      maxUnavailable: {{ ternary 1 0 .Values.hostNetwork }}
  selector:
    matchLabels: {{- include "plimsoll.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "plimsoll.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "plimsoll.name" . }}
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds 10 }}
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key := list "imagePullSecrets" "hostNetwork" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if not .Values.affinity }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "plimsoll.selector" . | nindent 20 }}
      {{- end }}
      containers:
        - name: operator
          image: {{ printf "%s:%v" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - operator
            - --namespace={{ .Release.Namespace }}
            - --name={{ include "plimsoll.name" . }}
            - --identity=$(POD_NAME)
            - --listen={{ .Values.listenAddress }}:{{ .Values.ports.webhook }}
            - --metrics-listen={{ .Values.listenAddress }}:{{ .Values.ports.metrics }}
            - --exclude-namespaces={{ join "," .Values.excludedNamespaces }}
            - --resizes-per-minute={{ int .Values.resizesPerMinute }}
            - --certificate-lifetime={{ .Values.certificateLifetime }}
            {{- with .Values.certificateSecret }}
            - --certificate-secret={{ . }}
            {{- end }}
            - --drain={{ .Values.drainSeconds }}s
            - --log-level={{ .Values.logLevel }}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          ports:
            - name: webhook
              containerPort: {{ .Values.ports.webhook }}
            - name: metrics
              containerPort: {{ .Values.ports.metrics }}
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            timeoutSeconds: 5
          resources: {{- include "plimsoll.resources" . | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
