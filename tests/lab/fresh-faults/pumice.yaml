# The readiness path is wrong.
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
          trap exit TERM; httpd -f -p 3000 -h /tmp/www & wait
        readinessProbe:
          httpGet: {path: /ready, port: 3000}
          periodSeconds: 3
  replicas: 1
