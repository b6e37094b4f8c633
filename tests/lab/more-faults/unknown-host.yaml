# The program looks up a Service name with a letter missing.
apiVersion: apps/v1
kind: Deployment
metadata: {name: inventory}
spec:
  selector:
    matchLabels: {app: inventory}
  template:
    metadata:
      labels: {app: inventory}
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
metadata: {name: inventory}
spec:
  selector: {app: inventory}
  ports:
  - {port: 80, targetPort: 8080}
---
apiVersion: batch/v1
kind: Job
metadata: {name: notify}
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {app: notify}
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
          timeout 3 wget -q -O /dev/null "$STOCK_URL" || exit 1
        env:
        - {name: STOCK_URL, value: "http://inventry/healthz"}
