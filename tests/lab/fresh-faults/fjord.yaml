# Two callers fail on a dependency that has its own incident.
apiVersion: apps/v1
kind: Deployment
metadata: {name: identity}
spec:
  selector:
    matchLabels: {app: identity}
  template:
    metadata:
      labels: {app: identity}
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
          trap exit TERM; httpd -f -p 8443 -h /tmp/www & wait
        volumeMounts:
        - {name: keys, mountPath: /keys}
      volumes:
      - name: keys
        secret: {secretName: signing-keys}
  replicas: 1
---
apiVersion: v1
kind: Service
metadata: {name: identity}
spec:
  selector: {app: identity}
  ports:
  - {port: 8443, targetPort: 8443}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: portal}
spec:
  selector:
    matchLabels: {app: portal}
  template:
    metadata:
      labels: {app: portal}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          cat >&2 <<'END'
          {"level":"fatal","ts":1767000000.1,"msg":"cannot fetch JWKS","error":"Get \"https://identity.fjord.svc.cluster.local:8443/jwks\": dial tcp 10.96.9.9:8443: connect: connection refused"}
          END
          sleep 6; exit 1
  replicas: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: admin}
spec:
  selector:
    matchLabels: {app: admin}
  template:
    metadata:
      labels: {app: admin}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          cat >&2 <<'END'
          level=error msg="upstream unavailable" upstream=identity:8443 err="connection refused"
          END
          sleep 6; exit 1
  replicas: 1
