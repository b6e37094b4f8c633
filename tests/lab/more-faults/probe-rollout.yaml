# A rollout points the liveness probe of a StatefulSet at the wrong port.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: cache}
spec:
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          echo "listening on 0.0.0.0:8080"
          mkdir -p /tmp/www && echo ok >/tmp/www/healthz
          exec httpd -f -p 8080 -h /tmp/www
        livenessProbe:
          tcpSocket: {port: 8080}
          periodSeconds: 5
