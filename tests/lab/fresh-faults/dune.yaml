# A harmless rollout came first; the database is down, so a rollback would not help.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: postgres}
spec:
  selector:
    matchLabels: {app: postgres}
  template:
    metadata:
      labels: {app: postgres}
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
  serviceName: postgres
---
apiVersion: v1
kind: Service
metadata: {name: postgres}
spec:
  selector: {app: postgres}
  ports:
  - {port: 5432, targetPort: 5432}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: orders-api}
spec:
  selector:
    matchLabels: {app: orders-api}
  template:
    metadata:
      labels: {app: orders-api}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - "while nc -z -w 2 $PGHOST 5432; do sleep 3; done\ncat >&2 <<'END'\nTraceback (most recent call last):\n  File \"\
          /app/db.py\", line 14, in connect\n    return psycopg2.connect(dsn)\npsycopg2.OperationalError: connection to server\
          \ at \"postgres\" (10.96.4.7), port 5432 failed: Connection refused\n\tIs the server running on that host and accepting\
          \ TCP/IP connections?\nEND\nsleep 6; exit 1\n"
        env:
        - {name: PGHOST, value: postgres}
        - {name: LOG_LEVEL, value: info}
  replicas: 1
