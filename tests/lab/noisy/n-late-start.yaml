# The database came up late. Its client logged traces until then, and says little since.
apiVersion: apps/v1
kind: Deployment
metadata: {name: db}
spec:
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: db
        image: localhost:5000/software:1
        command:
        - bash
        - -c
        - |
          sleep 25; exec start-postgres
        env:
        - {name: PGDATA, value: /tmp/pg}
        - {name: APP_PASSWORD, value: lab-only-one}
        readinessProbe:
          tcpSocket: {port: 5432}
          periodSeconds: 5
          timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata: {name: db}
spec:
  selector: {app: db}
  ports:
  - {port: 5432}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: reports}
spec:
  selector:
    matchLabels: {app: reports}
  template:
    metadata:
      labels: {app: reports}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: reports
        image: localhost:5000/software:1
        command:
        - python3
        - -c
        - |
          import os, time, logging, psycopg2
          logging.basicConfig(level="INFO", format="%(asctime)s %(levelname)s %(message)s")
          while True:
              try:
                  db = psycopg2.connect(os.environ["DATABASE_URL"]); db.autocommit = True; break
              except psycopg2.OperationalError:
                  logging.exception("cannot connect to the database, retrying"); time.sleep(2)
          logging.info("ready"); time.sleep(10**6)
        env:
        - {name: DATABASE_URL, value: 'postgres://app:lab-only-one@db:5432/shop'}
