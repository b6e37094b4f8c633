# A consumer relies on a unique key to drop messages that it has seen.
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
        command: [start-postgres]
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
metadata: {name: consumer}
spec:
  selector:
    matchLabels: {app: consumer}
  template:
    metadata:
      labels: {app: consumer}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: consumer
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
          for n in range(10**6):
              try:
                  db.cursor().execute("INSERT INTO items VALUES (%s, 1)", [f"m{n // 2}"]); logging.info("stored message %d", n)
              except psycopg2.errors.UniqueViolation:
                  logging.info("skipped message %d, seen before", n)
              time.sleep(1)
        env:
        - {name: DATABASE_URL, value: 'postgres://app:lab-only-one@db:5432/shop'}
