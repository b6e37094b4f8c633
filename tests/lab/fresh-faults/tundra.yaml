# The Service targets a port on which the healthy pods do not listen.
apiVersion: apps/v1
kind: Deployment
metadata: {name: ledger}
spec:
  selector:
    matchLabels: {app: ledger}
  template:
    metadata:
      labels: {app: ledger}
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
          trap exit TERM; httpd -f -p 8080 -h /tmp/www & wait
        ports:
        - {containerPort: 8080}
        readinessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 3
  replicas: 1
---
apiVersion: v1
kind: Service
metadata: {name: ledger}
spec:
  selector: {app: ledger}
  ports:
  - {port: 80, targetPort: 8081}
