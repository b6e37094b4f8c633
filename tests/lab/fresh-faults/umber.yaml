# The Service targets a port name that no container has.
apiVersion: apps/v1
kind: Deployment
metadata: {name: wiki}
spec:
  selector:
    matchLabels: {app: wiki}
  template:
    metadata:
      labels: {app: wiki}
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
        - {name: http, containerPort: 8080}
  replicas: 1
---
apiVersion: v1
kind: Service
metadata: {name: wiki}
spec:
  selector: {app: wiki}
  ports:
  - {port: 80, targetPort: web}
