# The readiness probe asks for a path that the server does not have.
apiVersion: apps/v1
kind: Deployment
metadata: {name: docs}
spec:
  selector:
    matchLabels: {app: docs}
  template:
    metadata:
      labels: {app: docs}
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
        readinessProbe:
          httpGet: {path: /ready, port: 8080}
          periodSeconds: 5
