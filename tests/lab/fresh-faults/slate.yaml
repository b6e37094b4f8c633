# The startup probe allows less time than the start takes.
apiVersion: apps/v1
kind: Deployment
metadata: {name: ranker}
spec:
  selector:
    matchLabels: {app: ranker}
  template:
    metadata:
      labels: {app: ranker}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          trap exit TERM; echo "loading model (takes about 90s)"; sleep 90 & wait
          mkdir -p /tmp/www && echo ok >/tmp/www/healthz
          trap exit TERM; httpd -f -p 8080 -h /tmp/www & wait
        startupProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 3
          failureThreshold: 3
  replicas: 1
