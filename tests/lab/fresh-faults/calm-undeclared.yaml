# The pod serves a port that it does not declare.
apiVersion: apps/v1
kind: Deployment
metadata: {name: legacy}
spec:
  selector:
    matchLabels: {app: legacy}
  template:
    metadata:
      labels: {app: legacy}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          mkdir -p /tmp/www && echo ok >/tmp/www/healthz
          trap exit TERM; httpd -f -p 9000 -h /tmp/www & wait
        ports:
        - {name: metrics, containerPort: 9102}
        readinessProbe:
          httpGet: {path: /healthz, port: 9000}
          periodSeconds: 3
  replicas: 1
---
apiVersion: v1
kind: Service
metadata: {name: legacy}
spec:
  selector: {app: legacy}
  ports:
  - {port: 80, targetPort: 9000}
