# The server listens on loopback only.
apiVersion: apps/v1
kind: Deployment
metadata: {name: console}
spec:
  selector:
    matchLabels: {app: console}
  template:
    metadata:
      labels: {app: console}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          echo " * Running on http://127.0.0.1:5000"
          mkdir -p /tmp/www && echo ok >/tmp/www/healthz
          trap exit TERM; httpd -f -p 127.0.0.1:5000 -h /tmp/www & wait
        readinessProbe:
          httpGet: {path: /healthz, port: 5000}
          periodSeconds: 3
        ports:
        - {containerPort: 5000}
  replicas: 1
