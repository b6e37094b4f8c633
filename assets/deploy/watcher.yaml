# Runs `watchstand watch` in the cluster, read-only. Apply assets/rbac/read.yaml first. See docs/unattended.md.
apiVersion: v1
kind: Namespace
metadata:
  name: watchstand
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: watcher
  namespace: watchstand
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: watchstand-watcher-read
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: watchstand-read}
subjects:
- {kind: ServiceAccount, name: watcher, namespace: watchstand}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: watchstand-watcher-read-cluster
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: watchstand-read-cluster}
subjects:
- {kind: ServiceAccount, name: watcher, namespace: watchstand}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: watchstand-watcher-read-custom
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: watchstand-read-custom}
subjects:
- {kind: ServiceAccount, name: watcher, namespace: watchstand}
---
# Bind this to the people whose consoles may read the watcher's redacted changes, which cover every namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: watchstand-history
  namespace: watchstand
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [list]
- apiGroups: [""]
  resources: [pods/portforward]
  verbs: [get, create]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: watcher
  namespace: watchstand
data:
  config.toml: |
    version = 1

    [policy]
    mode = "observe"
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: watcher
  namespace: watchstand
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: watcher
  namespace: watchstand
spec:
  replicas: 1
  # One claim has one writer.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: watchstand}
  template:
    metadata:
      labels: {app.kubernetes.io/name: watchstand}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9096"
    spec:
      serviceAccountName: watcher
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: watchstand
        image: watchstand:0.1.0
        args: [watch, --quiet, --metrics, "0.0.0.0:9096", --serve-changes]
        env:
        - {name: WATCHSTAND_CONFIG, value: /etc/watchstand/config.toml}
        - {name: WATCHSTAND_STATE_DIR, value: /var/lib/watchstand/state}
        envFrom:
        # The secrets of [[notify]] sinks and telemetry sources.
        - secretRef: {name: watcher, optional: true}
        ports:
        - {name: metrics, containerPort: 9096}
        livenessProbe:
          httpGet: {path: /healthz, port: metrics}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: metrics}
          timeoutSeconds: 5
        resources:
          requests: {cpu: 50m, memory: 128Mi}
          limits: {memory: 512Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: config, mountPath: /etc/watchstand, readOnly: true}
        - {name: store, mountPath: /var/lib/watchstand}
      volumes:
      - name: config
        configMap: {name: watcher}
      - name: store
        persistentVolumeClaim: {claimName: watcher}
