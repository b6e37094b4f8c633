# Errors in the log of a healthy server.
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          echo "ERROR connection refused to cache:6379, retrying"; echo "panic: recovered"
          mkdir -p /tmp/www && echo ok >/tmp/www/healthz
          trap exit TERM; httpd -f -p 8080 -h /tmp/www & wait
        readinessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 3
  replicas: 1
---
apiVersion: v1
kind: Service
metadata: {name: api}
spec:
  selector: {app: api}
  ports:
  - {port: 80, targetPort: 8080}
