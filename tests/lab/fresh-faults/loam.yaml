# A sidecar fails while the application is well.
apiVersion: apps/v1
kind: Deployment
metadata: {name: store}
spec:
  selector:
    matchLabels: {app: store}
  template:
    metadata:
      labels: {app: store}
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
      - name: shipper
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          cat >&2 <<'END'
          Error: unknown flag: --tail-file
          Usage:
            shipper [flags]

          Flags:
            -h, --help   help for shipper
          END
          sleep 6; exit 2
        args: [shipper, --tail-file=/logs/app.log]
  replicas: 1
