# A JSON log rejects a value in a mounted ConfigMap. A new pod would read the same file.
apiVersion: v1
kind: ConfigMap
metadata: {name: limits}
data: {limits.yaml: "burst: lots"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: limiter}
spec:
  selector:
    matchLabels: {app: limiter}
  template:
    metadata:
      labels: {app: limiter}
    spec:
      terminationGracePeriodSeconds: 1
      volumes:
      - name: limits
        configMap: {name: limits}
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          sleep 10
          cat <<'LOG'
          {"level":"info","msg":"starting"}
          {"level":"fatal","msg":"cannot load /etc/limiter/limits.yaml","error":"line 1: cannot unmarshal lots into int"}
          LOG
          exit 1
        readinessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 5
        volumeMounts:
        - {name: limits, mountPath: /etc/limiter}
