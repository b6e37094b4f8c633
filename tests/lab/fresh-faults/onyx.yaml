# The server hangs: alive, but no longer ready. A new pod would serve.
apiVersion: apps/v1
kind: Deployment
metadata: {name: sessions}
spec:
  selector:
    matchLabels: {app: sessions}
  template:
    metadata:
      labels: {app: sessions}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          mkdir -p /tmp/www; echo ok >/tmp/www/healthz; httpd -p 8080 -h /tmp/www; echo "listening on :8080"
          trap exit TERM; while [ -e /tmp/www/healthz ]; do sleep 2; done
          while true; do echo "ERROR worker pool exhausted: 32/32 threads blocked, deadlock detected"; sleep 10 & wait; done
        readinessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 3
  replicas: 1
