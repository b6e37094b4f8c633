# A corrupt cache on an emptyDir of a StatefulSet; a new pod starts clean.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: tiles}
spec:
  selector:
    matchLabels: {app: tiles}
  template:
    metadata:
      labels: {app: tiles}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          if [ -e /var/cache/tiles/index.bin ]; then
          cat >&2 <<'END'
          thread 'main' panicked at src/cache.rs:88:41:
          called `Result::unwrap()` on an `Err` value: BadMagic { path: "/var/cache/tiles/index.bin" }
          note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
          END
          sleep 6; exit 101
          fi
          mkdir -p /tmp/www && echo ok >/tmp/www/healthz
          trap exit TERM; httpd -f -p 8080 -h /tmp/www & wait
        volumeMounts:
        - {name: cache, mountPath: /var/cache/tiles}
        readinessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 3
      volumes:
      - name: cache
        emptyDir: {}
  replicas: 1
  serviceName: tiles
