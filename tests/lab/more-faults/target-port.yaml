# The Service sends traffic to a port that its pods do not have.
apiVersion: apps/v1
kind: Deployment
metadata: {name: basket}
spec:
  selector:
    matchLabels: {app: basket}
  template:
    metadata:
      labels: {app: basket}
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
        ports:
        - {containerPort: 8080}
        readinessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 5
---
apiVersion: v1
kind: Service
metadata: {name: basket}
spec:
  selector: {app: basket}
  ports:
  - {port: 80, targetPort: 8000}
