# A rollout changes only an annotation, and then a cache on an emptyDir is damaged. A rollback is beside the point.
apiVersion: apps/v1
kind: Deployment
metadata: {name: suggest}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: suggest}
  template:
    metadata:
      labels: {app: suggest}
    spec:
      terminationGracePeriodSeconds: 1
      volumes:
      - name: cache
        emptyDir: {}
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          if [ -e /cache/index.bin ]; then
            sleep 10
            echo 'level=error msg="cannot open the index" path=/cache/index.bin err="checksum mismatch"'
            exit 1
          fi
          mkdir -p /tmp/www && echo ok >/tmp/www/healthz
          httpd -f -p 8080 -h /tmp/www & wait $!
        readinessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 5
        volumeMounts:
        - {name: cache, mountPath: /cache}
