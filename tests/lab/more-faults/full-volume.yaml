# Each start writes more than the in-memory volume holds. A new pod would fill it again.
apiVersion: apps/v1
kind: Deployment
metadata: {name: spooler}
spec:
  selector:
    matchLabels: {app: spooler}
  template:
    metadata:
      labels: {app: spooler}
    spec:
      terminationGracePeriodSeconds: 1
      volumes:
      - name: spool
        emptyDir: {medium: Memory, sizeLimit: 1Mi}
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          sleep 10
          cp /bin/busybox /spool/a && cp /bin/busybox /spool/b || exit 1
          mkdir -p /tmp/www && echo ok >/tmp/www/healthz
          exec httpd -f -p 8080 -h /tmp/www
        readinessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 5
        volumeMounts:
        - {name: spool, mountPath: /spool}
