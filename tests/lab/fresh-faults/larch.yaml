# A mounted ConfigMap holds a bad setting.
apiVersion: apps/v1
kind: Deployment
metadata: {name: proxy}
spec:
  selector:
    matchLabels: {app: proxy}
  template:
    metadata:
      labels: {app: proxy}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          cat >&2 <<'END'
          2026/03/01 03:00:00 [emerg] 1#1: unknown directive "worker_proceses" in /etc/nginx/nginx.conf:1
          END
          sleep 6; exit 1
        volumeMounts:
        - {name: conf, mountPath: /etc/nginx}
      volumes:
      - name: conf
        configMap: {name: proxy-conf}
  replicas: 1
---
apiVersion: v1
kind: ConfigMap
metadata: {name: proxy-conf}
data: {nginx.conf: worker_proceses 2;}
