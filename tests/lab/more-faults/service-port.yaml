# The program calls a healthy Service on a port that it does not have.
apiVersion: apps/v1
kind: Deployment
metadata: {name: redis}
spec:
  selector:
    matchLabels: {app: redis}
  template:
    metadata:
      labels: {app: redis}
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
          exec httpd -f -p 8080 -h /tmp/www
---
apiVersion: v1
kind: Service
metadata: {name: redis}
spec:
  selector: {app: redis}
  ports:
  - {port: 6379, targetPort: 8080}
---
apiVersion: batch/v1
kind: Job
metadata: {name: warm}
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {app: warm}
    spec:
      terminationGracePeriodSeconds: 1
      restartPolicy: Never
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          echo "Error: connect ETIMEDOUT $REDIS_ADDR"
          echo "    at TCPConnectWrap.afterConnect [as oncomplete] (node:net:1555:16)"
          exit 1
        env:
        - {name: REDIS_ADDR, value: "redis:6380"}
