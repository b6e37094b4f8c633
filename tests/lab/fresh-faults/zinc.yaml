# The database refuses the password.
apiVersion: apps/v1
kind: Deployment
metadata: {name: pg}
spec:
  selector:
    matchLabels: {app: pg}
  template:
    metadata:
      labels: {app: pg}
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
          trap exit TERM; httpd -f -p 5432 -h /tmp/www & wait
  replicas: 1
---
apiVersion: v1
kind: Service
metadata: {name: pg}
spec:
  selector: {app: pg}
  ports:
  - {port: 5432, targetPort: 5432}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: crm}
spec:
  selector:
    matchLabels: {app: crm}
  template:
    metadata:
      labels: {app: crm}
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
          connecting to postgres://crm:Tr0ub4dor-and-3@pg:5432/crm
          pq: password authentication failed for user "crm"
          END
          sleep 6; exit 1
  replicas: 1
