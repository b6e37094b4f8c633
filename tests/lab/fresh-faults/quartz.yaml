# A rollout moved the probe to a port that nothing serves; the old pods still do.
apiVersion: apps/v1
kind: Deployment
metadata: {name: feed}
spec:
  selector:
    matchLabels: {app: feed}
  template:
    metadata:
      labels: {app: feed}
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
        readinessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 3
        ports:
        - {containerPort: 8080}
  replicas: 2
